"""How the hot loops are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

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
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


class _FirstCompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("deroman."):
            self.given = True
            print("deroman: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompileNotice())
