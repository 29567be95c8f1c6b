"""One method on one split: its scores and its processor time, kept so that it runs only once."""

import json
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass
from io import StringIO
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, log_loss, r2_score
from threadpoolctl import threadpool_limits

from r2mkl.core.files import write_text
from r2mkl.core.folders import cache_folder
from scripts.benchmarks.tables.methods import METHODS, WITHOUT_PROBABILITIES
from scripts.benchmarks.tables.problems import Problem


@dataclass(frozen=True)
class Trial:
    """`score` is the accuracy in percent, or R². What a method does not give is NaN."""

    score: float
    log_loss: float
    seconds: float


def trial_path(method: str, problem: Problem, split: int) -> Path:
    return cache_folder() / "benchmark" / method / f"{problem.suite}-{problem.name}-{split}.json"


def cached_trial(method: str, problem: Problem, split: int) -> Trial:
    path = trial_path(method, problem, split)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(asdict(_run(method, problem, split))))
    return Trial(**json.loads(path.read_text()))


def _run(method: str, problem: Problem, split: int) -> Trial:
    train, test = map(problem.on_rows, problem.splits()[split])
    model = METHODS[method](train)
    with threadpool_limits(1), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        start = time.process_time()
        model.fit(train.X, train.y)
        seconds = time.process_time() - start
        predicted, loss = model.predict(test.X), np.nan
        if problem.is_regression:
            return Trial(score=r2_score(test.y, predicted), log_loss=loss, seconds=seconds)
        if method not in WITHOUT_PROBABILITIES:
            loss = log_loss(test.y, model.predict_proba(test.X), labels=np.unique(train.y))
    return Trial(score=100 * accuracy_score(test.y, predicted), log_loss=loss, seconds=seconds)
