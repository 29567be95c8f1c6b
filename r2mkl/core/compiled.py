"""The decorator of every compiled loop.

Compiling is most of a first fit, and numba compiles each NumPy function that a loop calls, too:
`np.zeros` takes as long as a small loop, and assigning an array to a slice twenty times as long. So
the caller allocates and does the array arithmetic, and a loop works on single values.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from r2mkl.core import compiling
from r2mkl.core.code_digest import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

compiling.watch()


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba's `options`, without the GIL, and keep the machine code on disk."""
    options |= {"nogil": True, "no_cfunc_wrapper": True}  # no loop is passed as a C callback

    def decorate(function: Function) -> Function:
        # numba notices edits only to the function's own file, and not to the compiled functions
        # that it imports. It files code under this name, so the name has to change with them.
        function.__qualname__ += f"_{source_digest(function.__module__)[:8]}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither the install folder nor the user's cache is writable
            return numba.njit(**options)(function)

    return decorate
