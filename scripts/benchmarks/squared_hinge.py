"""A one-vs-all linear SVM problem, its solvers, and a judge of their solutions in float64.

A solution is the weights, of shape (n_features, n_classes), and the intercepts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from joblib import cpu_count
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from r2mkl import LinearSVMClassifier
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.lazy import read_tiles
from scripts.benchmarks.measure import Run, best_run

GOAL = 1e-4  # above the optimum, as a share of it
COLUMNS = ("Solver", "Above the optimum", "Time", "Memory", "Times ours")
Solution = tuple[Floats, Floats]


@dataclass
class Problem:
    X: Floats
    y: Ints
    C: float

    @cached_property
    def signs(self) -> Floats:
        return np.where(self.y[:, None] == np.unique(self.y), 1.0, -1.0)

    def objective(self, W: Floats, b: Floats) -> float:
        W = W.astype(float)
        scores = np.concatenate([tile.astype(float) @ W for _, tile in read_tiles(self.X)]) + b
        return (W**2).sum() / 2 + self.C * (np.maximum(0, 1 - self.signs * scores) ** 2).sum()

    def optimum_by_lbfgs(self) -> float:
        """Solve with SciPy, in whitened coordinates."""
        X, n_classes = self.X.astype(float), self.signs.shape[1]
        variances, axes = np.linalg.eigh(np.cov(X.T))
        whiten = axes / np.sqrt(variances + 1 / (self.C * len(X)))

        def value_and_gradient(flat: Floats) -> tuple[float, Floats]:
            V = flat.reshape(-1, n_classes)
            W = whiten @ V[:-1]
            slack = np.maximum(0, 1 - self.signs * (X @ W + V[-1]))
            pull = -2 * self.C * self.signs * slack
            gradient = np.vstack([whiten.T @ (W + X.T @ pull), pull.sum(axis=0)])
            return (W**2).sum() / 2 + self.C * (slack**2).sum(), gradient.ravel()

        start = np.zeros(n_classes * (len(whiten) + 1))
        return minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-12).fun

    def ours(self, tol: float) -> Solution:
        model = LinearSVMClassifier(C=self.C, tol=tol).fit(self.X, self.y)
        return model.coef_.T, model.intercept_

    def cyanure(self, passes: int, solver: str = "qning-miso") -> Solution:
        from cyanure.estimators import Classifier

        # Its loss is a mean with a factor 1/2. Its own stopping rule is cautious, so it is off.
        model = Classifier(
            loss="sqhinge", penalty="l2", lambda_1=1 / (2 * self.C * len(self.y)), solver=solver,
            fit_intercept=True, max_iter=passes, duality_gap_interval=passes,
            n_threads=cpu_count(), verbose=False,
        ).fit(self.X, self.y)  # fmt: skip
        return model.coef_, model.intercept_

    def liblinear(self, tol: float) -> Solution:
        # It penalises the intercept; scaled by 10, that changes the objective by under 1e-5.
        model = LinearSVC(C=self.C, dual=False, tol=tol, intercept_scaling=10, max_iter=10_000)
        model.fit(self.X, self.y)
        return model.coef_.T, model.intercept_


@dataclass(frozen=True)
class Attempt:
    label: str
    excess: float
    run: Run

    def cells(self, ours: "Attempt") -> tuple[str, ...]:
        ratio = f"{self.run.seconds / ours.run.seconds:.3g}"
        bound = "over " if self.excess > GOAL else ""
        return self.label, f"{self.excess:.1e}", *self.run.cells, bound + ratio


def least_effort(
    problem: Problem,
    optimum: float,
    label: str,
    solve: Callable[[float], Solution],
    efforts: Sequence[float],
    give_up_after: float = np.inf,
    patience: float = 3.0,
) -> Attempt:
    """Return the first effort that reaches the goal, or fails after `give_up_after` seconds."""
    for effort in efforts:
        run = best_run(partial(solve, effort), patience)
        excess = problem.objective(*run.result) / optimum - 1
        if excess <= GOAL or run.seconds > give_up_after:
            break
    return Attempt(label.format(effort), excess, run)
