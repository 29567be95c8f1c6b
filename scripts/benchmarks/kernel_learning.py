"""Kernel learning.

Musk's 333 x 166 training rows, with C = 10. The slides' algorithm is projected gradient with Armijo
steps over LIBSVM. It starts from our weights, and stops as soon as it is near enough to our
optimum; so does ours, or it runs to its own end. MKLpy is given its 166 kernels by SciPy, which is
quicker than its own functions.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from r2mkl import GMKLClassifier, MKLClassifier
from r2mkl.core.types import Floats, Ints
from r2mkl.datasets.published.uci import musk
from scripts.benchmarks.many_kernels import N_KERNELS, N_ROWS, WARM_UP, generate
from scripts.benchmarks.measure import GROWTH_COLUMNS, best_run, growth_cells, seconds_text
from scripts.benchmarks.page import Target, table

PEERS = ("MKLpy", "scikit-learn")
C = 10.0


def run() -> Iterator[str | Target]:
    X, y = musk_training_rows()
    yield from against_slides(X, y)
    yield against_mklpy(X, y)
    yield on_many_kernels()


def musk_training_rows() -> tuple[Floats, Ints]:
    data = musk()
    X, _, y, _ = train_test_split(data.X, data.y, test_size=0.3, stratify=data.y, random_state=0)
    return scale(X), np.where(y == "musk", 1, -1)


def libsvm_objective(
    X: Floats, y: Ints, sigma: float, d: Floats
) -> tuple[float, Callable[[], Floats]]:
    """Return T(d) and its gradient, by matrix products on the live columns and support rows."""
    scaled = X[:, d > 0] * np.sqrt(d[d > 0])
    gram = scaled @ scaled.T
    K = np.exp(2 * gram - gram.diagonal() - gram.diagonal()[:, None])
    svm = SVC(kernel="precomputed", C=C).fit(K, y)
    a, rows = svm.dual_coef_[0], svm.support_
    A = np.outer(a, a) * K[np.ix_(rows, rows)]

    def gradient() -> Floats:
        return sigma + A.sum(axis=1) @ X[rows] ** 2 - np.sum(X[rows] * (A @ X[rows]), axis=0)

    return sigma * d.sum() + np.abs(a).sum() - A.sum() / 2, gradient


def slides_algorithm(X: Floats, y: Ints, sigma: float, goal: float, max_iter: int = 2000) -> float:
    """Projected gradient with Armijo steps over LIBSVM, from our start, until T(d) <= `goal`."""
    d, length = np.full(X.shape[1], 1 / X.shape[1]), 1.0
    value, gradient = libsvm_objective(X, y, sigma, d)
    for _ in range(max_iter):
        slope = gradient()
        for _ in range(20):
            trial = np.maximum(d - length * slope, 0)
            trial_value, gradient = libsvm_objective(X, y, sigma, trial)
            if trial_value <= value - 0.09 * slope @ (d - trial):
                break
            length *= 0.3
        d, value, length = trial, trial_value, length * 2.1
        if value <= goal:
            break
    return value


def against_slides(X: Floats, y: Ints) -> Iterator[str | Target]:
    """The peer stops the moment it is near enough; ours does so too, or runs to its end."""
    rows, targets, timed = [], [], partial(best_run, patience=2)
    for sigma in (1.0, 10.0):
        model = GMKLClassifier(C=C, sigma=sigma).fit(X, y)
        full = timed(partial(model.fit, X, y))
        optimum, _ = libsvm_objective(X, y, sigma, model.kernel_weights_[0])
        for slack in (0.005, 0.001):
            goal = (1 + slack) * optimum
            n_steps = int(np.flatnonzero(model.objective_history_[0] <= goal)[0])
            ours = timed(partial(GMKLClassifier(C=C, sigma=sigma, max_iter=n_steps).fit, X, y))
            theirs = timed(partial(slides_algorithm, X, y, sigma, goal))
            peer = seconds_text(theirs.seconds) + ("" if theirs.result <= goal else ", not reached")
            own = [
                f"{seconds_text(each.seconds)} ({theirs.seconds / each.seconds:.0f}x)"
                for each in (ours, full)
            ]
            rows.append((f"{sigma:g}", f"{slack:.1%}", peer, *own))
            if slack == 0.005:
                work = f"GMKL on Musk, `sigma={sigma:g}`, both stopped within {slack:.1%}"
                lead = theirs.seconds / ours.seconds
                targets.append(Target(work, "{:.0f}x the slides'", 25, lead, aim=40))
    columns = "Within", "Slides' algorithm", "Ours, to the same goal", "Ours, to convergence"
    yield table(("GMKL's `sigma`", *columns), rows)
    yield from targets


def fit_mklpy(learner: Any, X: Floats, y: Ints) -> Floats:
    import torch

    columns = X.T[:, :, None]
    kernels = [torch.from_numpy(-cdist(x, x, "sqeuclidean")).exp_() for x in columns]
    return learner.fit(kernels, torch.from_numpy(y)).solution.weights.numpy()


def against_mklpy(X: Floats, y: Ints) -> str:
    from MKLpy.algorithms import CKA, AverageMKL, EasyMKL

    rows, timed = [], partial(best_run, patience=1)
    for method, learners in {
        "uniform": [AverageMKL(SVC(C=C))],
        "easy": [EasyMKL(SVC(C=C), lam=0.1, solver=name) for name in ("libsvm", "cvxopt")],
        "signed_alignment": [CKA(SVC(C=C))],
    }.items():
        model = MKLClassifier(C=C, method=method).fit(X, y)
        ours = timed(partial(model.fit, X, y))
        runs = [timed(partial(fit_mklpy, learner, X, y)) for learner in learners]
        theirs = min(runs, key=lambda run: run.seconds)
        norm = np.linalg.norm
        error = norm(model.kernel_weights_[0] - theirs.result) / norm(theirs.result)
        times = map(seconds_text, (ours.seconds, theirs.seconds))
        rows.append(
            (f"`{method}`", *times, f"{theirs.seconds / ours.seconds:,.1f}x", f"{error:.0e}")
        )
    return table(
        ("MKL's `method`", "Ours", "MKLpy", "Ratio", "Relative difference of weights"), rows
    )


def on_many_kernels() -> str:
    model, sizes = GMKLClassifier(C=3, sigma=10), (N_ROWS // 10, N_ROWS)
    model.fit(*generate(*WARM_UP))
    fits = [best_run(partial(model.fit, *generate(n, N_KERNELS)), patience=0) for n in sizes]
    title = f"{sizes[0]:,} → {sizes[1]:,} generated rows, {N_KERNELS:,} kernels"
    return table((title, *GROWTH_COLUMNS), [("GMKL, `C=3`, `sigma=10`", *growth_cells(*fits))])
