"""The measurements. Each is kept in the cache folder, so that it is made only once."""

import json
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from io import StringIO
from typing import Any, TypeAlias

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.metrics import accuracy_score, log_loss, r2_score
from threadpoolctl import threadpool_limits

from r2mkl import AutoMKLClassifier, AutoMKLRegressor
from r2mkl.core.code_digest import source_digest
from r2mkl.core.files.atomic import write_text
from r2mkl.core.folders import cache_folder
from scripts.benchmarks.measure import best_run
from scripts.benchmarks.tables.methods import METHODS, OURS, WITHOUT_PROBABILITIES
from scripts.benchmarks.tables.problems import Problem

Figures: TypeAlias = dict[str, float]

COVERAGE = 0.9
_TEST_ROWS = 2000


def scores(method: str, problem: Problem, split: int) -> Figures:
    """Return `score`, which is accuracy in percent or R², `seconds`, and what else it has."""
    key = f"{problem.suite}-{problem.name}-{split}"
    return _cached(method, key, partial(_score, method, problem, split))


def noise_shares(problem: Problem) -> Figures:
    """Return the percentages of importance that an added view of noise, and its columns, get."""
    return _cached(OURS, f"noise-{problem.name}", partial(_share_noise, problem))


def scaling(n_rows: int, n_columns: int) -> Figures:
    """Return the `seconds`, the `memory` and the `score` of a fit to Friedman's first function."""
    return _cached(OURS, f"size-{n_rows}-{n_columns}", partial(_fit_friedman, n_rows, n_columns))


def _cached(method: str, key: str, measure: Callable[[], Figures]) -> Figures:
    """A peer's figures stand until their folder is deleted, and ours until the code changes."""
    digest = f"-{source_digest(AutoMKLClassifier.__module__)[:8]}" if method == OURS else ""
    path = cache_folder() / "benchmark" / f"{method}{digest}" / f"{key}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with threadpool_limits(1), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            _load_compiled_loops()
            figures = measure()
        write_text(path, json.dumps(figures))
    return json.loads(path.read_text())


@cache
def _load_compiled_loops() -> None:
    X, y = make_friedman1(30, random_state=0)
    AutoMKLRegressor().fit(X, y).predict(X)


def _seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def _score(method: str, problem: Problem, split: int) -> Figures:
    train, test = map(problem.on_rows, problem.splits()[split])
    model = METHODS[method](train)
    figures = {"seconds": _seconds(model.fit, train.X, train.y)}
    if problem.is_regression:
        figures["score"] = r2_score(test.y, model.predict(test.X))
        if method == OURS:
            low, high = model.predict_interval(test.X, COVERAGE).T
            figures["coverage"] = 100 * np.mean((low <= test.y) & (test.y <= high))
        return figures
    figures["score"] = 100 * accuracy_score(test.y, model.predict(test.X))
    if method not in WITHOUT_PROBABILITIES:
        probabilities = model.predict_proba(test.X)
        figures["log_loss"] = log_loss(test.y, probabilities, labels=np.unique(train.y))
    return figures


def _share_noise(problem: Problem) -> Figures:
    noisy = problem.with_noise_view()
    model, is_noise = METHODS[OURS](noisy), noisy.X.columns.isin(noisy.views["noise"])
    model.fit(noisy.X, noisy.y)
    return {
        "view": 100 * model.view_importances_[-1],
        "columns": 100 * model.feature_importances_[is_noise].sum(),
        "useful": float(model.feature_evidence_.useful[is_noise].sum()),
    }


def _fit_friedman(n_rows: int, n_columns: int) -> Figures:
    X, y = make_friedman1(n_rows + _TEST_ROWS, n_columns, noise=1, random_state=0)
    model = AutoMKLRegressor()
    run = best_run(partial(_seconds, model.fit, X[:n_rows], y[:n_rows]), patience=0)
    score = model.score(X[n_rows:], y[n_rows:])
    return {"seconds": run.result, "memory": run.memory, "score": score}
