"""RBF SVM.

CIFAR-10 at 50 codes, with C = 10, gamma = 1/400 and a tolerance of 1e-3. The peers get a cache that
holds a pair's whole kernel, and the precision that suits them. Each predicts 6,000 mirrored
training images. Predictions differ where a vote is tied: the peers take the first class, we the
higher scores.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

from r2mkl import KernelSVMClassifier
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import GROWTH_COLUMNS, best_run, growth_cells, seconds_text
from scripts.benchmarks.page import Target, table

PEERS = ("scikit-learn-intelex", "scikit-learn")
SETTINGS = {"C": 10.0, "gamma": "auto", "tol": 1e-3}
CACHE_MB = 4000
COLUMNS = ("Solver", "Rows", "Accuracy", "Same as ours", "Fit", "Memory", "Predict", "Times ours")


def run() -> Iterator[str | Target]:
    (X, y), X_new = cifar.features(), cifar.mirrored_features()
    solvers = {
        "r2mkl": (KernelSVMClassifier(**SETTINGS), np.float32),
        "scikit-learn-intelex": (IntelSVC(cache_size=CACHE_MB, **SETTINGS), np.float32),
        "`SVC`": (SVC(cache_size=CACHE_MB, **SETTINGS), np.float64),
    }
    sizes, at_both_sizes = (len(X) // 10, len(X)), list(solvers)[:2]
    rows, ratios, fits = [], {}, {}
    for n_rows, names in zip(sizes, (list(solvers), at_both_sizes), strict=True):
        seconds, predictions = {}, {}
        for name in names:
            model, dtype = solvers[name]
            fitted, new = X[:n_rows].astype(dtype), X_new.astype(dtype)
            # The farthest rows reach every compiled loop.
            farthest = np.linalg.norm(fitted, axis=1).argsort()[-200:]
            model.fit(fitted[farthest], y[farthest]).predict(fitted[farthest])
            fits[name, n_rows] = fit = best_run(partial(model.fit, fitted, y[:n_rows]))
            predict = best_run(partial(model.predict, new))
            seconds[name], predictions[name] = fit.seconds + predict.seconds, predict.result
            agreeing = [
                np.mean(predict.result == each) for each in (y[: len(new)], predictions["r2mkl"])
            ]
            ratios[name, n_rows] = ratio = seconds[name] / seconds["r2mkl"]
            times = *fit.cells, seconds_text(predict.seconds), f"{ratio:.1f}"
            rows.append((name, f"{n_rows:,}", *map("{:.1%}".format, agreeing), *times))
    yield table(COLUMNS, rows)
    lead = ratios["scikit-learn-intelex", len(X)]
    yield Target("RBF SVM, 45,000 x 400, fit and predict", "{:.1f}x intelex", 3, lead, aim=4)
    growth = [(name, *growth_cells(*(fits[name, n] for n in sizes))) for name in at_both_sizes]
    yield table((f"Fit, {sizes[0]:,} → {sizes[1]:,} rows", *GROWTH_COLUMNS), growth)
