"""How the hot loops are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

wide = cast(Callable[[Any], int], np.int64)
"""In a kernel, a small integer as a signed 64-bit one: `int` would keep its narrow type."""

# Kernels allocate nothing: without reference counts they compile and run much faster.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a loop that Python calls, keeping the machine code for later processes."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # no folder to keep it in is writable
        return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def vector_kernel(function: Function) -> Function:
    """A kernel that may add numbers in another order, which lets it add several at once."""
    return kernel(function, fastmath={"reassoc", "contract"})


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Says why there is a wait, and runs `actions`, when the first kernel is not in the cache."""

    def __init__(self) -> None:
        self.actions: list[Callable[[], None]] = []
        self._has_come = False

    def on_start(self, started: Any) -> None:
        if not self._has_come and started.data["dispatcher"].__module__.startswith("deroman."):
            self._has_come = True
            print("deroman: compiling for this machine; later runs skip this.", file=sys.stderr)
            for action in self.actions:
                action()

    def on_end(self, ended: Any) -> None:
        pass


first_compilation = _FirstCompilation()
event.register("numba:compile", first_compilation)
