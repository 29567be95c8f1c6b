"""A generated problem with a kernel for each column. As a program, it times MKL on one.

The program also runs on release 0.1.0, so it imports no benchmark, and names the settings whose
defaults differ there.
"""

import json
import sys
import time

import numpy as np

N_ROWS, N_KERNELS = 5000, 1000
WARM_UP = 1200, 20  # enough rows to reach the compiled loops for large problems


def generate(n_rows: int, n_kernels: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows and labels, which eleven columns decide."""
    X = np.random.default_rng(0).normal(size=(n_rows, n_kernels))
    return X, np.sin(X[:, :10]).sum(axis=1) + X[:, 10] ** 2 > 1


def time_mkl(n_rows: int, n_kernels: int) -> dict[str, float]:
    from r2mkl import MKLClassifier  # not in the process that starts this one, which stays small

    X, y = generate(n_rows, n_kernels)
    model = MKLClassifier(C=1.0, sigma=10.0, gamma="auto")
    model.fit(*generate(*WARM_UP))
    start = time.perf_counter()
    model.fit(X, y)
    return {
        "seconds": time.perf_counter() - start,
        "objective": float(model.objective_[0]),
        "n_kept": int(np.count_nonzero(model.kernel_weights_)),
    }


if __name__ == "__main__":
    print(json.dumps(time_mkl(*map(int, sys.argv[1:]))))
