"""Compare approximate GMKL with exact GMKL at 5,000 rows, and run it on 100,000 x 100.

    python scripts/benchmark_approximate_gmkl.py [generated] [cifar10] [large]

A generated problem has 100 standard normal columns. Its label is the sign of a function of six of
them plus noise, so no classifier can be right on every row. Both methods have their defaults, and
are scored on held-out rows: with the columns that they choose, and refitted on their best six.
CIFAR-10 at 50 codes uses training images only. Times are processor seconds.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from r2mkl import ApproximateGMKLClassifier, GMKLClassifier, PatchCoder, Standardizer
from r2mkl.core.memory import peak_memory
from r2mkl.datasets.cifar10 import cifar10

SEED = 0
N_SMALL, N_LARGE, N_HELD_OUT = 5_000, 100_000, 20_000
N_COLUMNS, N_RELEVANT = 100, 6
NOISE = 0.3  # of the function's standard deviation
BOUNDARIES = {
    "products": lambda x: x[0] * x[1] + x[2] * x[3] + x[4] * x[5],
    "sphere": lambda x: (x**2).sum(axis=0) - 5.35,  # the median
    "waves": lambda x: np.sin(2 * x[0] + x[1]) + np.cos(2 * x[2]) * x[3] + abs(x[4]) - abs(x[5]),
}


def generate(name, n_rows, seed):
    """Return the rows, their labels, the labels without noise, and the relevant columns."""
    rng = np.random.default_rng(seed)
    relevant = rng.permutation(N_COLUMNS)[:N_RELEVANT]
    X = rng.standard_normal((n_rows, N_COLUMNS), np.float32)
    signal = BOUNDARIES[name](X[:, relevant].T)
    noise = NOISE * signal.std() * rng.standard_normal(n_rows)
    return X, signal + noise > 0, signal > 0, np.sort(relevant)


def approximate(**params):
    return ApproximateGMKLClassifier(random_state=SEED, **params)


def measure(label, model, X, y, n_train, budgets):
    """Print a line for each budget, and return the last one's weights."""
    model.set_params(drop_fraction=None).fit(X[:100], y[:100])  # loads compiled code
    start = time.process_time()
    for stage in model.predict_path(X[:n_train], y[:n_train], X[n_train:], budgets):
        accuracy, seconds = np.mean(stage.predictions == y[n_train:]), time.process_time() - start
        print(
            f"  {label:28}{accuracy:7.2%}{stage.n_selected:5} columns{seconds:7.1f} s", flush=True
        )
    return stage.weights


def on_generated(name, n_train, models):
    X, y, noiseless, relevant = generate(name, n_train + N_HELD_OUT, SEED)
    best = np.mean((y == noiseless)[n_train:])
    print(f"{name}, {n_train:,} x {N_COLUMNS}: columns {relevant}, true boundary {best:.2%}")
    for label, model in models.items():
        weights = measure(label, model, X, y, n_train, [None, N_RELEVANT])
        print(f"  {label} keeps {np.flatnonzero(weights)}", flush=True)


def generated():
    for name in BOUNDARIES:
        on_generated(name, N_SMALL, {"exact": GMKLClassifier(), "approximate": approximate()})


def cifar():
    data = cifar10()
    rows = np.flatnonzero(~data.is_test)[-N_SMALL - N_HELD_OUT :]
    images, y = data.X[rows], data.y[rows]
    codes = PatchCoder(n_codes=50, random_state=SEED).fit(images[:N_SMALL]).transform(images)
    X = Standardizer().fit(codes[:N_SMALL]).transform(codes)
    print(f"CIFAR-10, {N_SMALL:,} x {X.shape[1]}, ten classes that share their weights")
    for label, model in {
        "exact": GMKLClassifier(share_weights=True),
        "approximate": approximate(share_weights=True),
        "approximate, 1,024 landmarks": approximate(share_weights=True, n_landmarks=1024),
    }.items():
        measure(label, model, X, y, N_SMALL, [None])


def large():
    on_generated("products", N_LARGE, {"approximate": approximate()})
    estimate = approximate().estimate_cost((N_LARGE, N_COLUMNS), 2).memory
    print(f"  peak of the whole process: {peak_memory() / 1e9:.2f} GB")
    print(f"  estimated for the fit alone: {estimate / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    parts = {"generated": generated, "cifar10": cifar, "large": large}
    for part in [parts[name] for name in sys.argv[1:] or parts]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # for a peak of its own
            pool.submit(part).result()
