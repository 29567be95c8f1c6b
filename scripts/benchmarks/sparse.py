"""Sparse input.

Two classes and C = 1. Each solver gets the least effort that brings its objective within 1e-4 of
the optimum, which SciPy's L-BFGS finds in float64, and `LinearSVC` gets the quicker of its two
solvers. It penalises the intercept, as ours does with `intercept_scaling=1`. The generated rows
have 50 values at random places and unit length, and their labels come from a noisy linear rule.
Memory is the peak beside the input.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from r2mkl import LinearSVMClassifier
from r2mkl.core.folders import data_folder
from r2mkl.core.types import Floats
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.squared_hinge import COLUMNS, GOAL, Solution, least_effort

PEERS = ("scikit-learn",)
GENERATED = 500_000, 1_000_000
VALUES_PER_ROW = 50
OURS, DUAL, PRIMAL = [1e-3, 3e-4, 1e-4], [0.3, 0.1, 0.03, 0.01], [0.03, 1e-2, 1e-3, 1e-4, 1e-5]


@dataclass(frozen=True)
class SparseProblem:
    """A binary problem with C = 1, whose objective includes the intercept if it is `penalised`."""

    X: csr_array
    signs: Floats
    penalised: bool = True

    def objective(self, w: Floats, b: Floats) -> float:
        return self._value_and_gradient(np.append(w, b))[0]

    def optimum(self) -> float:
        start, options = np.zeros(self.X.shape[1] + 1), {"maxcor": 5, "maxiter": 10_000}
        solve = {"jac": True, "method": "L-BFGS-B", "tol": 1e-10, "options": options}
        return minimize(self._value_and_gradient, start, **solve).fun

    def _value_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        w, b = point[:-1], point[-1]
        slack = np.maximum(0, 1 - self.signs * (self.X @ w + b))
        pull, ridged = -2 * self.signs * slack, np.append(w, b * self.penalised)
        return point @ ridged / 2 + slack @ slack, ridged + np.append(pull @ self.X, pull.sum())

    def ours(self, tol: float) -> Solution:
        scaling = 1.0 if self.penalised else None
        return self._solved(LinearSVMClassifier(C=1.0, tol=tol, intercept_scaling=scaling))

    def dual(self, tol: float) -> Solution:
        return self._solved(LinearSVC(dual=True, tol=tol, random_state=0))

    def primal(self, tol: float) -> Solution:
        return self._solved(LinearSVC(dual=False, tol=tol))

    def _solved(self, model: Any) -> Solution:
        model.fit(self.X, self.signs)
        return model.coef_[0], model.intercept_


def run() -> Iterator[str | Target]:
    for name, problem in _problems():
        for warm_up in problem, replace(problem, penalised=False):  # loads the compiled loops
            replace(warm_up, X=problem.X[::20], signs=problem.signs[::20]).ours(0.1)
        yield from _compare(name, problem)


def _compare(name: str, problem: SparseProblem) -> Iterator[str | Target]:
    free, optimum = replace(problem, penalised=False), problem.optimum()
    ours = least_effort(free, free.optimum(), "r2mkl, `tol={:g}`", free.ours, OURS, patience=1)
    others = [
        least_effort(problem, optimum, label, solve, efforts, patience=1)
        for label, solve, efforts in [
            ("r2mkl, `intercept_scaling=1`, `tol={:g}`", problem.ours, OURS),
            ("`LinearSVC`, dual, `tol={:g}`", problem.dual, DUAL),
            ("`LinearSVC`, primal, `tol={:g}`", problem.primal, PRIMAL),
        ]
    ]
    if ours.excess > GOAL:
        raise RuntimeError(f"our solver ended {ours.excess:.1e} above the optimum")
    X = problem.X
    size = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    yield f"{name}: {X.shape[0]:,} x {X.shape[1]:,}, which takes {size / 1e6:,.0f} MB."
    yield table(COLUMNS, [each.cells(ours) for each in (ours, *others)])
    peer = min(each.run.seconds for each in others[1:] if each.excess <= GOAL)
    yield Target(f"sparse linear SVM, {name}", "{:.1f}x `LinearSVC`", 3, peer / ours.run.seconds)


def _problems() -> Iterator[tuple[str, SparseProblem]]:
    yield "a9a", _read("a9a_train")
    counts = _read("basehock")
    yield "basehock", counts
    yield "basehock as tf-idf", replace(counts, X=TfidfTransformer().fit_transform(counts.X))
    yield "generated", _generated(*GENERATED)


def _read(name: str) -> SparseProblem:
    X, y = load_svmlight_file(data_folder() / "benchmark" / "sparse" / f"{name}.svm.gz")
    # `LinearSVC` refuses 64-bit indices.
    X = csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    return SparseProblem(X, np.where(y == y.max(), 1.0, -1.0))


def _generated(n_rows: int, width: int) -> SparseProblem:
    rng, n_values = np.random.default_rng(0), n_rows * VALUES_PER_ROW
    starts = np.arange(0, n_values + 1, VALUES_PER_ROW, dtype=np.int32)
    columns = rng.integers(width, size=n_values, dtype=np.int32)
    X = csr_array((rng.random(n_values), columns, starts), shape=(n_rows, width))
    X.sum_duplicates()
    X = normalize(X, copy=False)
    scores = X @ rng.normal(size=width) + 0.3 * rng.normal(size=n_rows)
    return SparseProblem(X, np.sign(scores))
