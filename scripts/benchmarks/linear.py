"""Linear SVM and R2SVM.

CIFAR-10 at 50 codes: 45,000 x 400, ten classes, C = 0.22. Each linear solver gets the least effort
that brings the objective within 1e-4 of the optimum, which SciPy's L-BFGS finds in float64.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from r2mkl import R2SVMClassifier
from r2mkl.experiment.workers.resources import gemm_rate
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import GROWTH_COLUMNS, Run, best_run, growth_cells
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.squared_hinge import COLUMNS, GOAL, Problem, least_effort

PEERS = ("cyanure", "scikit-learn")
LAMBDA = 1e-4  # in lambda/2 |w|^2 + the mean loss
N_LAYERS = 60
LOOSE = 1e-3  # the `tol` at which a layer is as near its optimum as Cyanure's fit is
STACKS = {
    "defaults": {},
    f"`tol={LOOSE:g}`": {"tol": LOOSE},
    f"`tol={LOOSE:g}`, `keep_projections`": {"tol": LOOSE, "keep_projections": True},
}


def run() -> Iterator[str | Target]:
    X, y = cifar.features()
    problem = Problem(X, y, C=1 / (LAMBDA * len(y)))
    for settings in STACKS.values():  # loads compiled code
        R2SVMClassifier(3, C=problem.C, **settings).fit(X, y)
    attempt = partial(least_effort, problem, problem.optimum_by_lbfgs())
    liblinear = attempt("`LinearSVC`, primal, `tol={:g}`", problem.liblinear, [3e-3, 1e-3])
    ours = attempt("r2mkl, `tol={:g}`", problem.ours, [1e-2, 3e-3, 1e-3, 3e-4, 1e-4])
    defaults = attempt("r2mkl, defaults", problem.ours, [1e-4])
    passes = [20, 25, 30, 40, 55, 80]
    qning = attempt("Cyanure, QNing-MISO, {} passes", problem.cyanure, passes)
    by_catalyst = partial(problem.cyanure, solver="catalyst-miso")
    catalyst = attempt("Cyanure, Catalyst-MISO, {} passes", by_catalyst, passes, qning.run.seconds)
    if ours.excess > GOAL:
        raise RuntimeError(f"our solver ended {ours.excess:.1e} above the optimum")
    cyanure = min(each.run.seconds for each in (qning, catalyst) if each.excess <= GOAL)
    yield table(
        COLUMNS, [each.cells(ours) for each in (ours, defaults, qning, catalyst, liblinear)]
    )
    yield Target("linear SVM, 45,000 x 400", "{:.0f}x Cyanure", 30, cyanure / ours.run.seconds)
    yield from _stacks(problem, cyanure)


def _stacks(problem: Problem, cyanure: float) -> Iterator[str | Target]:
    rows, runs = [], {}
    for label, settings in STACKS.items():
        runs[label] = run = _fit_stack(problem, **settings)
        model, fits = run.result, run.seconds / cyanure
        work, aim = f"60-layer R2SVM, {label}", None if settings else 2
        yield Target(work, "{:.1f} Cyanure fits", 2.5, fits, ceiling=True, aim=aim)
        excess = _excess_of_top_layer(model, problem)
        rows.append((label, f"{excess:.1e}", model.n_iter_.sum(), *run.cells, f"{fits:.1f}"))
    columns = "Top layer above its optimum", "Iterations", "Time", "Memory", "Cyanure fits"
    yield table(("R2SVM, 60 layers", *columns), rows)
    flops = 2 * problem.X.size * problem.signs.shape[1] * sum(range(N_LAYERS))
    yield (
        "The paper draws a whole new projection for each layer. Those products alone take\n"
        f"{flops / gemm_rate(4000):.1f} s at the rate of a large matrix product."
    )
    n_tenth = len(problem.y) // 10
    tenth = _fit_stack(Problem(problem.X[:n_tenth], problem.y[:n_tenth], problem.C))
    yield table(
        (f"{n_tenth:,} → {len(problem.y):,} rows", *GROWTH_COLUMNS),
        [("R2SVM, 60 layers, defaults", *growth_cells(tenth, runs["defaults"]))],
    )


def _fit_stack(problem: Problem, **settings: Any) -> Run:
    model = R2SVMClassifier(N_LAYERS, C=problem.C, random_state=0, **settings)
    return best_run(partial(model.fit, problem.X, problem.y), patience=0)


def _excess_of_top_layer(model: R2SVMClassifier, problem: Problem) -> float:
    """Make the top layer's input by the formula, and solve on it again with a tight tolerance."""
    scores = list(model.staged_decision_function(problem.X))[:-1]
    matrices = [
        model.wiring_.matrix(depth, layer.coef) for depth, layer in enumerate(model.layers_, 1)
    ][:-1]
    W = np.vstack(matrices) if model.keep_projections else matrices[-1]
    inputs = expit(problem.X + np.hstack(scores) @ W).astype(np.float32)
    top, layer = Problem(inputs, problem.y, problem.C), model.layers_[-1]
    return top.objective(layer.coef.T, layer.intercept) / top.objective(*top.ours(1e-7)) - 1
