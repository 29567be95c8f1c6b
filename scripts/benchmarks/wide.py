"""1,600 codes.

A codebook from 400,000 patches of CIFAR-10, the encoding of 45,000 images, and a linear SVM on the
45,000 x 12,800 features with C = 0.002. The first two are set beside the time that every product of
a patch with an atom would take at the rate of a large matrix product (GEMM). They can be quicker,
since OMP-1 skips atoms that a bound rules out, and encoding uses Toom-Cook's convolution. The
codebook's time includes drawing and whitening the patches.

An iteration of the solver is timed by how much longer a whole fit takes than one that stops after
the first. It is set beside two passes, each bound by reading the float32 matrix or by a dense
product, whichever takes longer. The bounds are measured before and after, and the mean counts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from r2mkl import LinearSVMClassifier, PatchCoder, Standardizer
from r2mkl.experiment.workers.resources import gemm_rate
from r2mkl.rows.cutting import row_blocks
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import Run, best_run, seconds_text
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.squared_hinge import COLUMNS, Problem, least_effort

PEERS = ("cyanure",)
N_CODES, PATCH_VALUES, PATCHES_PER_IMAGE = 1600, 108, 27**2
gemm = partial(gemm_rate, 4000)


def run() -> Iterator[str | Target]:
    images, y = cifar.training_images()
    coder = PatchCoder(n_codes=N_CODES, random_state=0)
    clone(coder).set_params(n_rounds=3).fit_transform(images[:10])  # loads compiled code
    rates = [gemm()]
    learnt = _once(coder.fit, images)
    rates.append(gemm())
    encoded = _once(coder.transform, images)
    rates.append(gemm())
    n_rounds, per_patch = len(coder.coder_.explained_), 2 * PATCH_VALUES * N_CODES
    learning = n_rounds * coder.n_patches * per_patch / learnt.seconds / np.mean(rates[:2])
    coding = len(images) * PATCHES_PER_IMAGE * per_patch / encoded.seconds / np.mean(rates[1:])
    rows = [
        (f"codebook, {n_rounds} rounds of OMP-1", seconds_text(learnt.seconds), f"{learning:.2f}x"),
        ("encoding", seconds_text(encoded.seconds), f"{coding:.2f}x"),
    ]
    yield table(("Step", "Time", f"Speed, beside GEMM at {np.mean(rates) / 1e9:.0f} GFLOP/s"), rows)
    yield Target("OMP-1, 1,600 codes", "{:.2f}x GEMM", 0.85, learning)
    problem = Problem(Standardizer().fit_transform(encoded.result), y, C=0.002)
    del encoded
    optimum = problem.objective(*problem.ours(1e-7))
    yield from _iterations(problem)
    yield from _solvers(problem, optimum)


def _once(function: Callable[..., Any], *arguments: Any) -> Run:
    return best_run(partial(function, *arguments), patience=0)


def _iterations(problem: Problem) -> Iterator[str | Target]:
    bounds = [_bounds(problem)]
    first = _once(LinearSVMClassifier(C=problem.C, max_iter=1).fit, problem.X, problem.y)
    whole = _once(LinearSVMClassifier(C=problem.C).fit, problem.X, problem.y)
    iteration = (whole.seconds - first.seconds) / (whole.result.n_iter_ - first.result.n_iter_)
    reading, product = np.mean([*bounds, _bounds(problem)], axis=0)
    bound = max(reading, product)
    rows = [
        (name, seconds_text(seconds), f"{bound / seconds:.0%}")
        for name, seconds in {
            f"reading the matrix, at {problem.X.nbytes / reading / 1e9:.0f} GB/s": reading,
            "a dense product": product,
            "half an iteration": iteration / 2,
        }.items()
    ]
    yield table(("Pass", "Time", "Speed, of the bound"), rows)
    share = 2 * bound / iteration
    yield Target("linear SVM's passes, 45,000 x 12,800", "{:.0%} of the bound", 0.7, share)


def _solvers(problem: Problem, optimum: float) -> Iterator[str]:
    ours = least_effort(problem, optimum, "r2mkl, defaults", problem.ours, [1e-4])
    label = "Cyanure, QNing-MISO, {} passes"
    cyanure = least_effort(problem, optimum, label, problem.cyanure, [25, 50], 60)
    yield table(COLUMNS, [ours.cells(ours), cyanure.cells(ours)])
    yield "Here the optimum is our own at `tol=1e-7`, and both are judged in float64."


def _bounds(problem: Problem) -> tuple[float, float]:
    """Return the seconds of the quicker of two ways to read the matrix, and of a pass as GEMM."""
    X = problem.X
    vector = X[0].copy()
    ways = (lambda: X @ vector, lambda: row_blocks(X).map(lambda rows: rows.view(np.int32).max()))
    reading = min(best_run(way, patience=0.5).seconds for way in ways)
    return reading, 2 * X.size * problem.signs.shape[1] / gemm()
