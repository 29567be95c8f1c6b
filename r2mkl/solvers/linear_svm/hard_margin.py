"""Separable problems whose C is so large that their slacks are below float32's rounding.

The rounding errors would be most of the objective. Such a problem is solved with a smaller C, and
the solution is stretched until no row has any slack. The optimum does not fall as C grows, so that
of the smaller C bounds the error.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from r2mkl.core.types import Array, Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import to_host
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings, Sizes

_ROUNDING = 1e-6  # of a slack, where scores are below about 10
_RESOLVED_SLACK = 1e-5


def is_hard(objective: Floats, sizes: Sizes, settings: Settings) -> Array:
    """Return which problems have such a C, given the objectives at any weights."""
    return objective < _ROUNDING * settings.C * sizes.mean_weight


def with_hard_margins(
    solve: Callable[[Blocks[LabelledRows], Sizes, Settings], LinearFit],
    blocks: Blocks[LabelledRows],
    sizes: Sizes,
    settings: Settings,
) -> LinearFit:
    """Call `solve`, which may stop on a problem once it `is_hard`, and finish those problems."""
    fit = solve(blocks, sizes, settings)
    if settings.loss == "hinge":  # its margins have an allowance for rounding
        return fit
    for k in np.flatnonzero(is_hard(fit.objective, sizes, settings)):
        alone = blocks.map(partial(LabelledRows.problem, index=int(k)))
        objective, softer = fit.objective[k : k + 1], settings
        while is_hard(objective, sizes, softer):
            C = float(objective[0]) / (_RESOLVED_SLACK * sizes.mean_weight)
            softer = replace(settings, C=C, tol=settings.tol / 2, guess=None)
            soft = solve(alone, replace(sizes, n_problems=1), softer)
            objective = soft.objective
        own = _stretched(soft, alone, softer)
        fit.coef[k], fit.intercept[k] = own.coef[0], own.intercept[0]
        fit.objective[k] = own.objective[0]
        n_iter = max(fit.n_iter, own.n_iter)
        fit = replace(fit, n_iter=n_iter, converged=fit.converged and own.converged)
    return fit


def _stretched(soft: LinearFit, blocks: Blocks[LabelledRows], settings: Settings) -> LinearFit:
    margins = blocks.gather(partial(_margins, soft)).astype(float)
    rounding = _ROUNDING * max(2, margins.max() / 10)
    stretch = 1 / max(min(margins.min(), 1) - rounding, 0.5)
    coef = stretch * soft.coef
    objective = np.sum(coef * settings.ridged(coef), axis=1) / 2
    is_close = objective[0] <= (1 + settings.tol) * soft.objective[0]
    return LinearFit(
        coef=coef,
        intercept=stretch * soft.intercept,
        objective=objective,
        n_iter=soft.n_iter,
        converged=bool(soft.converged and is_close),
    )


def _margins(fit: LinearFit, rows: LabelledRows) -> Floats:
    """Return y f(x) of the rows that carry weight."""
    return to_host(rows.signs[0] * fit.scores(rows.X)[:, 0])[to_host(rows.weights) > 0]
