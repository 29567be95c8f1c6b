"""What a fit costs, from the shape of the table."""

from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_budget
from r2mkl.models.auto_mkl import members
from r2mkl.models.auto_mkl.ensemble import MAX_FOLD_ROWS

_EVALUATIONS = 14
# In flops of matrix products, for each pair of rows:
_PER_COLUMN = 8
_PER_PAIR = 600
_PER_ROW_OF_BLOCK = 6


def auto_mkl_cost(n_rows: int, n_columns: int) -> Cost:
    """Estimate learning every member's kernel on blocks of rows, and then solving on all."""
    n_learning, block = min(n_rows, members.MAX_LEARNING_ROWS), min(n_rows, members.BLOCK_ROWS)
    n_passes = 1 if members.is_wide(n_rows, n_columns) else 2 * _EVALUATIONS
    per_pair = n_passes * _PER_COLUMN * n_columns
    per_pair += _EVALUATIONS * (_PER_PAIR + _PER_ROW_OF_BLOCK * block)
    if n_rows <= members.MAX_EXACT_ROWS:
        n_solved, reach, kept = n_rows, n_rows, 0
    else:
        n_solved = n_rows + min(n_rows, MAX_FOLD_ROWS)
        reach = members.REGION_ROWS + members.N_LANDMARKS
        kept = n_rows * members.N_LANDMARKS
    solving = n_solved * reach * (_PER_COLUMN * n_columns + _PER_PAIR + reach)
    per_member = 4 * (4 * reach**2 + kept + 5 * n_learning * block + 4 * n_rows * n_columns)
    n_members = len(members.KERNELS)
    return Cost(
        flops=float(n_members * (n_learning * block * per_pair + solving)),
        memory=float(min(n_members, thread_budget()) * per_member + 24 * n_rows * n_columns),
    )
