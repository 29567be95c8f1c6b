"""Time kernel learning against its peers on Musk, and measure its memory at 5,000 x 1,000.

    python scripts/benchmark_kernel_learning.py [slides] [mklpy] [memory]

Prints Markdown. The `mklpy` part needs `pip install MKLpy`, in an environment of its own.
"""

import multiprocessing
import time
import warnings
from functools import partial

import click
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from r2mkl import GMKLClassifier, MKLClassifier
from r2mkl.core.memory import peak_memory
from r2mkl.datasets.uci import musk

C = 10.0


def musk_training_rows():
    data = musk()
    X, _, y, _ = train_test_split(data.X, data.y, test_size=0.3, stratify=data.y, random_state=0)
    return scale(X), np.where(y == "musk", 1, -1)


def best_time(function):
    """Return the result and the best time of two seconds' runs: at least two, unless very slow."""
    times = []
    while sum(times[1:]) < 2 and sum(times) < 30:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def libsvm_objective(X, y, sigma, d):
    """Return T(d) and its gradient, by matrix products on the live columns and support rows."""
    scaled = X[:, d > 0] * np.sqrt(d[d > 0])
    gram = scaled @ scaled.T
    K = np.exp(2 * gram - gram.diagonal() - gram.diagonal()[:, None])
    svm = SVC(kernel="precomputed", C=C).fit(K, y)
    a, rows = svm.dual_coef_[0], svm.support_
    A = np.outer(a, a) * K[np.ix_(rows, rows)]

    def gradient():
        return sigma + A.sum(axis=1) @ X[rows] ** 2 - np.sum(X[rows] * (A @ X[rows]), axis=0)

    return sigma * d.sum() + np.abs(a).sum() - A.sum() / 2, gradient


def slides_algorithm(X, y, sigma, goal, max_iter=2000):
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


def against_slides():
    """The peer stops the moment it is near enough; ours does so too, or runs to its end."""
    X, y = musk_training_rows()
    yield "GMKL on Musk", "Goal", "Slides'", "Ours, to the goal", "Ours, to convergence"
    for sigma in (1.0, 10.0):
        model, full = best_time(partial(GMKLClassifier(C=C, sigma=sigma).fit, X, y))
        optimum, _ = libsvm_objective(X, y, sigma, model.kernel_weights_[0])
        for slack in (0.005, 0.001):
            goal = (1 + slack) * optimum
            n_steps = int(np.argmax(model.objective_history_[0] <= goal))
            stopped = GMKLClassifier(C=C, sigma=sigma, max_iter=n_steps)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                _, ours = best_time(partial(stopped.fit, X, y))
            value, theirs = best_time(partial(slides_algorithm, X, y, sigma, goal))
            yield (
                f"C {C:g}, sigma {sigma:g}",
                f"{optimum:.2f} + {slack:.1%}",
                f"{theirs:.2f} s" + ("" if value <= goal else ", not reached"),
                *(f"{seconds:.3f} s ({theirs / seconds:.0f}x)" for seconds in (ours, full)),
            )


def fit_mklpy(learner, X, y):
    import torch

    # Quicker than MKLpy's own kernel functions.
    columns = X.T[:, :, None]
    kernels = [torch.from_numpy(-cdist(x, x, "sqeuclidean")).exp_() for x in columns]
    return learner.fit(kernels, torch.from_numpy(y)).solution.weights.numpy()


def against_mklpy():
    from MKLpy.algorithms import CKA, AverageMKL, EasyMKL

    X, y = musk_training_rows()
    peers = {
        "uniform": [AverageMKL(SVC(C=C))],
        "easy": [EasyMKL(SVC(C=C), lam=0.1, solver=name) for name in ("libsvm", "cvxopt")],
        "signed_alignment": [CKA(SVC(C=C))],
    }
    yield "MKL on Musk, features to model", "Ours", "MKLpy", "Ratio", "Relative error of weights"
    for method, learners in peers.items():
        model, ours = best_time(partial(MKLClassifier(C=C, method=method).fit, X, y))
        runs = [best_time(partial(fit_mklpy, learner, X, y)) for learner in learners]
        weights, theirs = min(runs, key=lambda run: run[1])
        error = np.linalg.norm(model.kernel_weights_[0] - weights) / np.linalg.norm(weights)
        yield method, f"{ours:.3f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x", f"{error:.0e}"


def fit_large(model):
    X = np.random.default_rng(0).normal(size=(5000, 1000))
    y = np.sin(X[:, :10]).sum(axis=1) + X[:, 10] ** 2 > 1
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    return f"{peak_memory() / 1e9:.2f} GB", f"{seconds:.0f} s", model.n_iter_, model.n_selected_


def memory():
    yield "5,000 x 1,000", "Peak of the process", "Time", "Steps", "Kernels kept"
    for model in (GMKLClassifier(sigma=10), MKLClassifier(C=0.05, sigma=10)):
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            yield repr(model), *fresh_process.apply(fit_large, [model])


PARTS = {"slides": against_slides, "mklpy": against_mklpy, "memory": memory}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    for part in parts or PARTS:
        for number, row in enumerate(PARTS[part]()):
            click.echo(f"| {' | '.join(map(str, row))} |")
            if number == 0:
                click.echo("|---" * len(row) + "|")
        click.echo()


if __name__ == "__main__":
    main()
