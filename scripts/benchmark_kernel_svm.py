"""Time the RBF SVM against scikit-learn and scikit-learn-intelex on CIFAR-10 at 50 codes.

All solve the same problem to the same tolerance. The rivals get a cache that holds the whole kernel
and the precision that suits them. All rows are training images, and the best of a few runs counts.
Accuracies differ a little, as the rivals give a tied vote to the first class and we to the one with
the higher scores. Needs `pip install scikit-learn-intelex`.
"""

import argparse
import time

import numpy as np
from joblib import cpu_count
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

from r2mkl import KernelSVMClassifier, PatchCoder, Standardizer
from r2mkl.datasets.cifar10 import cifar10

SETTINGS = {"C": 10.0, "gamma": "auto", "tol": 1e-3}  # "auto" is 1 / columns
CACHE_MB = 4000
NEW_SHARE = 0.4  # rows to predict, for each row to fit


class Problem:
    def __init__(self, n_rows):
        data = cifar10()
        rows = np.flatnonzero(~data.is_test)[: round(n_rows * (1 + NEW_SHARE))]
        images, labels = data.X[rows], np.unique(data.y[rows], return_inverse=True)[1]
        codes = PatchCoder(n_codes=50, random_state=0).fit(images[:n_rows]).transform(images)
        X = Standardizer().fit(codes[:n_rows]).transform(codes)
        self.X, self.X_new = np.split(X, [n_rows])
        self.y, self.y_new = np.split(labels, [n_rows])


def fastest(problem, name, model, dtype, repeats):
    """Return the best time to fit and predict."""
    X, X_new, times = problem.X.astype(dtype), problem.X_new.astype(dtype), []
    model.fit(X[:200], problem.y[:200]).predict(X_new[:200])  # loads compiled code
    for _ in range(repeats):
        time.sleep(0.3)  # BLAS threads spin for a while after a product
        start = time.perf_counter()
        model.fit(X, problem.y)
        fitted = time.perf_counter()
        predictions = model.predict(X_new)
        times.append((fitted - start, time.perf_counter() - fitted))
    fit, predict = min(times, key=sum)
    accuracy = 100 * np.mean(predictions == problem.y_new)
    print(f"| {name} | {accuracy:.2f} | {fit:.2f} | {predict:.2f} | {fit + predict:.2f} |")
    return fit + predict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=15_000, help="rows to fit (default: 15000)")
    problem = Problem(parser.parse_args().rows)
    n_rows, n_features = problem.X.shape
    print(f"Fit {n_rows:,} x {n_features}, predict {len(problem.X_new):,}, {cpu_count()} cores\n")
    print("| Solver | Accuracy | Fit, s | Predict, s | Both, s |\n|:--|--:|--:|--:|--:|")
    own = fastest(problem, "r2mkl", KernelSVMClassifier(**SETTINGS), np.float32, repeats=3)
    rivals = {
        "scikit-learn-intelex": (IntelSVC(cache_size=CACHE_MB, **SETTINGS), np.float32, 3),
        "SVC": (SVC(cache_size=CACHE_MB, **SETTINGS), np.float64, 1),
    }
    seconds = {name: fastest(problem, name, *rival) for name, rival in rivals.items()}
    print()
    for name, theirs in seconds.items():
        print(f"Against {name}: {theirs / own:.1f}x")


if __name__ == "__main__":
    main()
