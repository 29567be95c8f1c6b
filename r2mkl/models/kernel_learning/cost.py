"""What kernel learning costs, from the shapes of its terms."""

from collections.abc import Iterable

from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_budget
from r2mkl.kernels.learning.families import KernelFamily, Product
from r2mkl.kernels.learning.objective import MIN_ROWS_FOR_WORKING_SET
from r2mkl.kernels.settings import Kernel
from r2mkl.kernels.terms.training import STORED_BYTES
from r2mkl.models.labels import n_binary_problems

_STEPS = 50
# In flops for each entry of an n x n matrix:
_FULL_TERM = 15  # at each step
_SMO = 500  # at each step
_BUILDING = 500  # a full term, beside its columns' share
_CHI2_COLUMN, _OTHER_COLUMN = 30, 3
_SUPPORT_CLASSES = 7  # one class against the rest works on about as many rows as these hold


def learning_cost(
    kernels: Iterable[tuple[Kernel, int]],
    family: KernelFamily,
    shape: tuple[int, ...],
    n_classes: int,
) -> Cost:
    """Estimate one descent for each class. `kernels` holds each one with its number of columns."""
    n_rows, n_columns = shape
    n_factors = n_full = building = 0
    for kernel, width in kernels:
        is_linear = kernel == "linear" or (kernel == "rbf" and isinstance(family, Product))
        if is_linear and width <= n_rows:
            n_factors += width
        elif width == 1 and not str(kernel).startswith("precomputed"):
            n_factors += family.column_rank
        else:
            n_full += 1
            building += _BUILDING + width * (_CHI2_COLUMN if kernel == "chi2" else _OTHER_COLUMN)
    n_problems = n_binary_problems(n_classes)
    share = min(_SUPPORT_CLASSES / n_classes, 1) if n_rows >= MIN_ROWS_FOR_WORKING_SET else 1
    descents = _STEPS * n_problems * share * (n_factors + _FULL_TERM * n_full + _SMO)
    n_matrices = 5 * min(n_problems, thread_budget())
    working = 4 * n_rows * (n_matrices * n_rows + 3 * n_factors + 2 * n_columns)
    stored = min(4 * n_rows**2 * n_full, STORED_BYTES)
    return Cost(n_rows**2 * (building + descents), working + stored)
