"""The choice of a solver for linear SVMs, by the kind and shape of the rows."""

from dataclasses import replace

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.solvers.linear_svm.conjugate_gradient import solve_primal
from r2mkl.solvers.linear_svm.coordinate_descent import solve_dual
from r2mkl.solvers.linear_svm.dual_ascent import solve_dense_dual
from r2mkl.solvers.linear_svm.hard_margin import with_hard_margins
from r2mkl.solvers.linear_svm.preconditioner import has_small_covariance
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings, Sizes
from r2mkl.solvers.linear_svm.row_span import RowSpan
from r2mkl.solvers.spectrum import has_small_span

_MAX_DUAL_PASSES = 150  # by then the primal solver would usually have finished


@thread_team()
def solve_linear_svm(blocks: Blocks[LabelledRows], settings: Settings) -> LinearFit:
    """Iterate until every objective is judged to be within a share `tol` of its optimum."""
    return with_hard_margins(_solve_by_shape, blocks, Sizes.of(blocks), settings)


def _solve_by_shape(blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings) -> LinearFit:
    if sizes.is_sparse:
        if has_small_covariance(sizes):
            return solve_primal(blocks, sizes, settings)
        assert isinstance(blocks, LocalBlocks)
        (rows,) = blocks.blocks
        return _solve_wide_sparse(rows, settings)
    if has_small_span(sizes.n_rows, sizes.width) and RowSpan.bytes_for(sizes) <= settings.memory:
        span = RowSpan(blocks, settings)
        return span.restored(solve_primal(span.blocks, Sizes.of(span.blocks), span.settings))
    return _finished(solve_dense_dual(blocks, sizes, settings), blocks, sizes, settings)


def _solve_wide_sparse(rows: LabelledRows, settings: Settings) -> LinearFit:
    """Solve each problem by itself, since each has its own support vectors."""
    coef = np.empty((len(rows.signs), rows.X.shape[1]))

    def solve(k: int) -> LinearFit:
        fit = _solve_dual_or_primal(rows.problem(k), settings)
        coef[k] = fit.coef[0]
        return replace(fit, coef=coef)

    with thread_team() as team:
        fits = team.map(solve, range(len(coef)))
    return LinearFit(
        coef=coef,
        intercept=np.concatenate([fit.intercept for fit in fits]),
        objective=np.concatenate([fit.objective for fit in fits]),
        n_iter=max(fit.n_iter for fit in fits),
        converged=all(fit.converged for fit in fits),
    )


def _solve_dual_or_primal(rows: LabelledRows, settings: Settings) -> LinearFit:
    """The dual solver is the quicker one, unless a few columns make all rows nearly parallel."""
    brief = replace(settings, max_iter=min(settings.max_iter, _MAX_DUAL_PASSES))
    attempt = solve_dual(rows, brief) if settings.ridges is None else None
    blocks = LocalBlocks([rows])
    return _finished(attempt, blocks, Sizes.of(blocks), settings)


def _finished(
    attempt: LinearFit | None, blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings
) -> LinearFit:
    """Return a dual solver's attempt if it converged, or give the primal one what is left."""
    if attempt is None:
        return solve_primal(blocks, sizes, settings)
    if attempt.converged or attempt.n_iter == settings.max_iter:
        return attempt
    rest = replace(settings, max_iter=settings.max_iter - attempt.n_iter)
    fit = solve_primal(blocks, sizes, rest)
    return replace(fit, n_iter=attempt.n_iter + fit.n_iter)
