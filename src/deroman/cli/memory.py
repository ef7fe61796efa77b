"""Keeps a process that works in threads from hoarding the memory that it has freed."""

import ctypes
import platform

import pyarrow as pa

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """By default Arrow has a heap of its own, and glibc gives each thread another."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        pa.set_memory_pool(pa.system_memory_pool())
