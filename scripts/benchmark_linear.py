"""Time the linear SVM against Cyanure and scikit-learn on CIFAR-10 at 50 codes.

Every solver must bring the summed one-vs-all objective within 1e-4 of the optimum, which SciPy's
L-BFGS finds in float64. Each gets the least effort that is good enough, and its best solver's
time counts. Needs `pip install cyanure`.
"""

import time
import warnings
from functools import partial

import numpy as np
from cyanure.estimators import Classifier
from joblib import cpu_count
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from r2mkl import LinearSVMClassifier, PatchCoder, Standardizer
from r2mkl.datasets.cifar10 import cifar10

TARGET = 1e-4
LAMBDA = 1e-4  # in lambda/2 |w|^2 + the mean loss, so C = 1 / (lambda n)


class Problem:
    def __init__(self):
        data = cifar10()
        codes = PatchCoder(n_codes=50, random_state=0).fit_transform(data.X[~data.is_test])
        self.X = Standardizer().fit_transform(codes)
        self.X64 = self.X.astype(float)
        self.y = np.unique(data.y[~data.is_test], return_inverse=True)[1]
        self.signs = np.where(self.y[:, None] == np.arange(10), 1.0, -1.0)
        self.C = 1 / (LAMBDA * len(self.y))
        self.optimum = self._solve_exactly()

    def objective(self, W, b):
        """Return the value and its gradients, for W of shape (n_features, n_classes)."""
        slack = np.maximum(0, 1 - self.signs * (self.X64 @ W + b))
        pull = -2 * self.C * self.signs * slack
        return (W**2).sum() / 2 + self.C * (slack**2).sum(), W + self.X64.T @ pull, pull.sum(axis=0)

    def excess(self, W, b):
        return self.objective(W.astype(float), b)[0] / self.optimum - 1

    def _solve_exactly(self):
        variances, axes = np.linalg.eigh(np.cov(self.X64.T))
        whiten = axes / np.sqrt(variances + LAMBDA)

        def in_white_space(flat):
            V = flat.reshape(-1, 10)
            value, by_weights, by_intercepts = self.objective(whiten @ V[:-1], V[-1])
            return value, np.vstack([whiten.T @ by_weights, by_intercepts]).ravel()

        start = np.zeros(10 * (len(whiten) + 1))
        return minimize(in_white_space, start, jac=True, method="L-BFGS-B", tol=1e-12).fun


def ours(problem, tol):
    model = LinearSVMClassifier(C=problem.C, tol=tol).fit(problem.X, problem.y)
    return model.coef_.T, model.intercept_


def cyanure(problem, passes, solver):
    # Its loss has a factor 1/2, so half the penalty gives the same minimiser. Its own stopping
    # rule is cautious and costs time, so it is off.
    model = Classifier(
        loss="sqhinge", penalty="l2", lambda_1=LAMBDA / 2, fit_intercept=True, solver=solver,
        max_iter=passes, duality_gap_interval=passes, n_threads=cpu_count(), verbose=False,
    ).fit(problem.X, problem.y)  # fmt: skip
    return model.coef_, model.intercept_


def liblinear(problem, tol):
    # It penalises the intercept; scaled by 10, that changes the objective by under 1e-5.
    model = LinearSVC(C=problem.C, dual=False, tol=tol, intercept_scaling=10, max_iter=10_000)
    model.fit(problem.X64, problem.y)
    return model.coef_.T, model.intercept_


def fastest(problem, name, fit, efforts, repeats, patience=np.inf):
    """Return the best time at the first effort that reaches the target, within `patience`."""
    for effort in efforts:
        times = []
        while len(times) < repeats:
            time.sleep(0.3)  # BLAS threads spin for a while after a product
            start = time.perf_counter()
            solution = fit(problem, effort)
            times.append(time.perf_counter() - start)
            if (excess := problem.excess(*solution)) > TARGET:
                break
        print(f"| {name} | {effort:g} | {excess:.1e} | {min(times):.2f} |", flush=True)
        if excess <= TARGET:
            return min(times)
        if min(times) > patience:
            break
    return np.inf


def main():
    warnings.simplefilter("ignore")
    problem = Problem()
    print(f"{problem.X.shape[0]:,} x {problem.X.shape[1]}, {cpu_count()} cores\n")
    print("| Solver | Tolerance or passes | Above the optimum | Seconds |\n|:--|--:|--:|--:|")
    default = fastest(problem, "r2mkl, defaults", ours, [1e-4], repeats=9)
    own = fastest(problem, "r2mkl", ours, [1e-2, 3e-3, 1e-3, 3e-4, 1e-4], repeats=9)
    best_cyanure = np.inf
    for solver in ("qning-miso", "catalyst-miso"):
        fit, passes = partial(cyanure, solver=solver), [20, 25, 30, 35, 40, 55, 80, 160]
        seconds = fastest(problem, f"Cyanure {solver}", fit, passes, 2, patience=best_cyanure)
        best_cyanure = min(best_cyanure, seconds)
    best_liblinear = fastest(problem, "LinearSVC primal", liblinear, [3e-2, 1e-2, 3e-3, 1e-3], 1)
    print()
    for name, seconds in (("Cyanure", best_cyanure), ("LinearSVC", best_liblinear)):
        print(f"Against {name}: {seconds / own:.0f}x, and {seconds / default:.0f}x with defaults")


if __name__ == "__main__":
    main()
