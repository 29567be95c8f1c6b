"""Approximate GMKL.

Default settings, one seed, and accuracy on 20,000 held-out rows. The first four rows are
**generated data**: 100 normal columns, of which six and some noise decide the label. The waves are
no blind test, since the retrial of a light column was added for them. CIFAR-10 has 400 columns and
shared weights.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from r2mkl import ApproximateGMKLClassifier, GMKLClassifier
from r2mkl.core.types import Array, Floats
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import best_run
from scripts.benchmarks.page import table

SEED = 0
N_SMALL, N_LARGE, N_HELD_OUT = 5_000, 50_000, 20_000
N_COLUMNS, N_RELEVANT = 100, 6
NOISE = 0.3  # of the function's standard deviation
BOUNDARIES = {
    "products": lambda x: x[0] * x[1] + x[2] * x[3] + x[4] * x[5],
    "sphere": lambda x: (x**2).sum(axis=0) - 5.35,  # the median
    "waves": lambda x: np.sin(2 * x[0] + x[1]) + np.cos(2 * x[2]) * x[3] + abs(x[4]) - abs(x[5]),
}
approximate = partial(ApproximateGMKLClassifier, random_state=SEED)


def run() -> Iterator[str]:
    rows = []
    for name, n_rows in [*((name, N_SMALL) for name in BOUNDARIES), ("products", N_LARGE)]:
        X, y, noiseless, relevant = generate(name, n_rows + N_HELD_OUT)
        exact = score(GMKLClassifier(), X, y) if n_rows == N_SMALL else ""
        ours = score(model := approximate(), X, y)
        found = np.isin(np.argsort(model.kernel_weights_[0])[-N_RELEVANT:], relevant).sum()
        best = f"{np.mean((y == noiseless)[n_rows:]):.1%}"
        rows.append((name, f"{n_rows:,}", exact, ours, found, best))
    X, y = (each[-N_SMALL - N_HELD_OUT :] for each in cifar.features())
    shared = GMKLClassifier(share_weights=True), approximate(share_weights=True)
    rows.append(("CIFAR-10", f"{N_SMALL:,}", *(score(each, X, y) for each in shared), "", ""))
    columns = "Exact", "Approximate", "Right columns among its top six", "The true boundary"
    yield table(("Problem", "Rows", *columns), rows)


def generate(name: str, n_rows: int) -> tuple[Floats, Array, Array, Array]:
    """Return the rows, their labels, the labels without noise, and the relevant columns."""
    rng = np.random.default_rng(SEED)
    relevant = rng.permutation(N_COLUMNS)[:N_RELEVANT]
    X = rng.standard_normal((n_rows, N_COLUMNS), np.float32)
    signal = BOUNDARIES[name](X[:, relevant].T)
    noise = NOISE * signal.std() * rng.standard_normal(n_rows)
    return X, signal + noise > 0, signal > 0, relevant


def score(model: Any, X: Floats, y: Array) -> str:
    model.fit(X[:100], y[:100])  # loads compiled code
    fit = best_run(partial(model.fit, X[:-N_HELD_OUT], y[:-N_HELD_OUT]), patience=0)
    return "{:.1%} in {}, {}".format(model.score(X[-N_HELD_OUT:], y[-N_HELD_OUT:]), *fit.cells)
