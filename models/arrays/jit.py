"""How the hot loops are compiled, and how their machine code is kept between processes."""

import hashlib
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

wide = cast(Callable[[Any], int], np.int64)
"""In a kernel, a small integer as a signed 64-bit one: `int` would keep its narrow type."""
index = cast(Callable[[Any], int], np.uint64)
"""In a hot loop, an index that is never negative: numba checks the sign of all others."""

# Kernels allocate nothing: without reference counts they compile and run much faster.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_subkernels: set[int] = set()


def kernel(function: Function, **options: Any) -> Function:
    """Compile a loop that Python calls, keeping the machine code for later processes."""
    if numba.config.DISABLE_JIT:  # hashes rely on integers wrapping around
        return np.errstate(all="ignore")(function)
    # numba names a cache file after its function, and watches only that function's own source.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # no folder to keep it in is writable
        return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def vector_kernel(function: Function) -> Function:
    """A kernel that may add numbers in another order, which lets it add several at once."""
    return kernel(function, fastmath={"reassoc", "contract"})


def subkernel(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python can still call it, slowly."""
    _subkernels.add(id(function))
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@cache
def _fingerprint(module: str) -> str:
    """A digest of all that a module's kernels can have compiled in, from any file."""
    names = vars(sys.modules[module])
    parts: list[object] = [numba.config.BOUNDSCHECK, _OPTIONS, Path(names["__file__"]).read_bytes()]
    for value in names.values():
        if isinstance(value, int | float):
            parts.append(value)
        elif isinstance(value, type):
            parts.append(getattr(value, "_fields", None))
        elif id(value) in _subkernels and value.__module__ != module:
            parts.append(_fingerprint(value.__module__))
    return hashlib.blake2b(repr(parts).encode(), digest_size=4).hexdigest()


def record_type(fields: list[tuple[str, type]], align: bool = True) -> np.dtype[Any]:
    """A structured type whose fields are attributes, with or without compiling."""
    return np.dtype((np.record, np.dtype(fields, align=align)))


def count_bits(value: int) -> int:
    return int(value).bit_count()


@intrinsic
def _popcount(context, value):  # type: ignore[no-untyped-def]
    return value(value), lambda _context, builder, _signature, values: builder.ctpop(values[0])


overload(count_bits, inline="always")(lambda value: lambda value: _popcount(value))


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Says why there is a wait, and runs `actions`, when the first kernel is not in the cache."""

    def __init__(self) -> None:
        self.actions: list[Callable[[], None]] = []
        self._has_come = False

    def on_start(self, started: Any) -> None:
        if not self._has_come and started.data["dispatcher"].__module__.startswith("deroman."):
            self._has_come = True
            logging.getLogger(__name__).info("Compiling for this machine; later runs skip this.")
            for action in self.actions:
                action()

    def on_end(self, ended: Any) -> None:
        pass


first_compilation = _FirstCompilation()
event.register("numba:compile", first_compilation)
