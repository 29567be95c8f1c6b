"""1,600 codes.

A codebook from 400,000 patches of CIFAR-10, the encoding of 45,000 images, and a linear SVM on the
45,000 x 12,800 features with C = 0.002. Only the products with atoms count as work in the first
two. A pass of the solver is bound by reading the matrix or by a dense product, whichever takes
longer. Both bounds are measured before and after, and the mean counts.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from r2mkl import PatchCoder, Standardizer
from r2mkl.experiment.workers.resources import gemm_rate
from r2mkl.features import coding
from r2mkl.rows.cutting import row_blocks
from r2mkl.solvers.linear_svm import conjugate_gradient as linear_svm
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import best_run, seconds_in, seconds_text
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.squared_hinge import COLUMNS, Problem, least_effort

PEERS = ("cyanure",)
N_CODES, PATCH_VALUES, PATCHES_PER_IMAGE = 1600, 108, 27**2
MOST_ROUNDS, MIN_GAIN = 200, 1e-4
gemm = partial(gemm_rate, 4000)


def run() -> Iterator[str | Target]:
    images, y = cifar.training_images()
    coder = PatchCoder(n_codes=N_CODES, n_rounds=MOST_ROUNDS, min_gain=MIN_GAIN, random_state=0)
    PatchCoder(n_rounds=1).fit_transform(images[:10])
    rates = [gemm()]
    with seconds_in(coding, "learn_atoms") as omp:
        coder.fit(images)
    rates.append(gemm())
    encoded = best_run(partial(coder.transform, images), patience=0)
    rates.append(gemm())
    n_rounds, per_patch = len(coder.coder_.explained_), 2 * PATCH_VALUES * N_CODES
    omp_share = n_rounds * coder.n_patches * per_patch / omp[0] / np.mean(rates[:2])
    coded = len(images) * PATCHES_PER_IMAGE * per_patch / encoded.seconds / np.mean(rates[1:])
    rows = [
        (f"OMP-1, {n_rounds} rounds", seconds_text(omp[0]), f"{omp_share:.0%}"),
        ("encoding", seconds_text(encoded.seconds), f"{coded:.0%}"),
    ]
    yield table(("Step", "Time", f"Of a large product's {np.mean(rates) / 1e9:.0f} GFLOP/s"), rows)
    yield f"OMP-1 was allowed {MOST_ROUNDS} rounds, and stopped at a `min_gain` of {MIN_GAIN:g}."
    yield Target("OMP-1, 1,600 codes", "{:.0%} of GEMM", 0.85, omp_share)
    problem = Problem(Standardizer().fit_transform(encoded.result), y, C=0.002)
    del encoded
    yield from _solvers(problem)


def _solvers(problem: Problem) -> Iterator[str | Target]:
    optimum = problem.objective(*problem.ours(1e-7))
    bounds = [_bounds(problem)]
    with seconds_in(linear_svm, "_line_search") as aims, seconds_in(linear_svm, "_move") as moves:
        ours = least_effort(problem, optimum, "r2mkl, defaults", problem.ours, [1e-4])
    reading, product = np.mean([*bounds, _bounds(problem)], axis=0)
    bound = max(reading, product)
    rows = [
        (name, seconds_text(seconds), f"{bound / seconds:.0%}")
        for name, seconds in {
            f"reading the matrix, at {problem.X.nbytes / reading / 1e9:.0f} GB/s": reading,
            "a dense product": product,
            "direction, with the line search": np.mean(aims),
            "gradient": np.mean(moves),
        }.items()
    ]
    yield table(("Pass", "Time", "Speed, of the bound"), rows)
    share = bound / np.mean([*aims, *moves])
    yield Target("linear SVM's passes, 45,000 x 12,800", "{:.0%} of the bound", 0.7, share)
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
