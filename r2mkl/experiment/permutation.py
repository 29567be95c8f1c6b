"""The permutation test: the whole nested procedure again, on labels that carry no information."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from r2mkl.core import progress
from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats
from r2mkl.experiment.cache.keys import code_digest, derive_seed, digest
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.data import LoadedData
from r2mkl.experiment.plan.planner import Plan, make_plan
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.tasks.base import Task

_MOST_DRAWS = 50

Runner: TypeAlias = Callable[[Plan, Cache], Results]


def shuffled(y: Array, groups: Array | None, seed: int) -> Array:
    """Groups trade their labels: any two if each has one label, and otherwise those of one size.

    Labels are then also shuffled inside each group.
    """
    rng = np.random.RandomState(seed)
    if groups is None:
        return rng.permutation(y)
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    if np.array_equal(y, y[firsts][members]):
        return rng.permutation(y[firsts])[members]
    sizes, mixed = np.bincount(members)[members], np.empty_like(y)
    group_order = rng.rand(len(firsts))[members]
    mixed[np.lexsort((members, sizes))] = y[np.lexsort((rng.rand(len(y)), group_order, sizes))]
    return mixed


def permutation_test(plan: Plan, cache: Cache, run: Runner) -> pd.DataFrame:
    """Score the first repeat of each classifier with every view; see `Results.permutations`."""
    config, (loaded,) = _first_repeat(plan.config), plan.datasets
    true = make_plan(config, lambda _: loaded)
    name = digest(code_digest(__name__), [task.key for task in _leaves(true)], repr(config))
    scores = [_scores(true, run(true, cache))]
    count = plan.config.evaluation.permutations or 0
    for number in progress.track("permuting labels", range(1, count + 1)):
        if not cache.has(key := digest(name, number)):
            # Only the scores are worth keeping: each permutation has features of its own.
            with cache.scratch(name) as scratch:
                if not cache.has(key):  # another run may have had the scratch cache meanwhile
                    null = _null_plan(config, loaded, number)
                    cache.write(key, {"scores": _null_scores(null, run(null, scratch), number)})
        scores.append(cache.read(key)["scores"])
    rows = [
        (classifier, number, score)
        for number, own in enumerate(scores)
        for classifier, score in zip(config.classifiers, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["classifier", "permutation", "score"])


def _first_repeat(config: Config) -> Config:
    whole = {
        name
        for name, written in config.classifiers.items()
        if not {"views", "without"} & written.keys()
    }
    evaluation = config.evaluation.model_copy(update={"repeats": 1, "permutations": None})
    kept = config.training_only(whole or config.classifiers)
    return kept.model_copy(update={"evaluation": evaluation})


def _leaves(plan: Plan) -> list[Task]:
    """Tasks whose keys cover all the data, settings and code of the plan."""
    return [task for job in plan.jobs for task in job.trials or job.choose([])[0].tasks]


def _null_scores(plan: Plan, results: Results, number: int) -> Floats:
    if not results.succeeded:
        raise InputError(f"permutation {number} failed: {results.table['error'].dropna().iloc[0]}")
    return _scores(plan, results)


def _null_plan(config: Config, loaded: LoadedData, number: int, draw: int = 0) -> Plan:
    """Groups of unequal sizes can leave a class too small to split. Such a shuffle is redrawn."""
    seed, data = derive_seed(config.evaluation.seed, "permutation", number, draw), loaded.data
    null = loaded.relabelled(shuffled(data.y, data.groups, seed))
    try:
        return make_plan(config, lambda _: null)
    except InputError:
        if draw == _MOST_DRAWS:
            raise
        return _null_plan(config, loaded, number, draw + 1)


def _scores(plan: Plan, results: Results) -> Floats:
    runs = dict(list(results.table.groupby("classifier")))
    metric, names = plan.metrics[0], plan.config.classifiers
    return np.array([results.scores_of(runs[name], metric).mean() for name in names])
