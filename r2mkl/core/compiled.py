"""The decorator of every compiled loop."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from r2mkl.core.code_digest import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba's `options`, without the GIL, and keep the machine code on disk."""

    def decorate(function: Function) -> Function:
        # numba notices edits only to the function's own file, and not to the compiled functions
        # that it imports. It files code under this name, so the name has to change with them.
        function.__qualname__ += f"_{source_digest(function.__module__)[:8]}"
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the install folder nor the user's cache is writable
            return numba.njit(nogil=True, **options)(function)

    return decorate
