"""Carry out a plan: validate, choose, train, and only then look at the test labels."""

import functools
import json
import logging
import time
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.experiment.cache import Cache, Entry
from r2mkl.experiment.columns import PUBLISHED_AXES, point_words
from r2mkl.experiment.components import figures_of
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.figures import backdrops, pipeline_panels, require_drawable
from r2mkl.experiment.jobs import Cell, Choice, Job
from r2mkl.experiment.permutation import permutation_test
from r2mkl.experiment.plan import Plan
from r2mkl.experiment.predictions import Prediction, TestSet
from r2mkl.experiment.record import describe_run, folding_names
from r2mkl.experiment.results import Results
from r2mkl.experiment.weights import Weights
from r2mkl.experiment.workers import LocalWorkers, Workers

_log = logging.getLogger(__name__)
_MEASURES = ("n_selected", "n_train", "n_test", "n_features", "fit_seconds", "converged", "chosen")


@dataclass(frozen=True)
class _Outcome:
    cell: Cell
    measures: dict[str, Any]
    prediction: Prediction | None = None
    weights: Weights | None = None


def run_plan(
    plan: Plan, cache: Cache | None = None, jobs: int | None = None, workers: Workers | None = None
) -> Results:
    """Compute what `cache` lacks on `workers`, or else on up to `jobs` local processes.

    A failed task gives failed rows.
    """
    workers = workers or LocalWorkers(jobs, plan.config.memory_gb)
    cache, start = cache or Cache(), time.perf_counter()
    results = _run(plan, cache, workers)
    if not (plan.config.evaluation.permutations and results.succeeded):
        return results
    try:
        null = permutation_test(plan, cache, functools.partial(_run, workers=workers, quiet=True))
    except InputError as error:
        _log.warning("leaving out the permutation test, which failed on shuffled labels: %s", error)
        return results
    record = results.record | {"seconds": round(time.perf_counter() - start, 1)}
    return replace(results, record=record, permutations=null)


def _run(plan: Plan, cache: Cache, workers: Workers, quiet: bool = False) -> Results:
    start = time.perf_counter()
    require_drawable(plan)
    executor = Executor.of(plan, cache, workers, quiet)
    read = executor.entry_of
    trials = [task for job in plan.jobs for task in job.trials]
    executor.ensure("validating", trials)

    outcomes: list[_Outcome] = []
    chosen: list[tuple[Job, Choice]] = []
    for job in plan.jobs:
        if error := executor.error_of(job.trials):
            outcomes += [_failed(cell, error) for cell in job.cells]
        else:
            measured = [read(task)["measured"] for task in job.trials]
            chosen += [(job, choice) for choice in job.choose(measured)]
    finals = [task for _, choice in chosen for task in choice.tasks]
    executor.ensure("training", [*finals, *plan.pipeline_probes])

    panels = pipeline_panels(plan, executor)
    splits = {id(job.features): job.features for job, _ in chosen}
    tests = {key: TestSet.of(each.data, each.split.test) for key, each in splits.items()}
    for job, choice in chosen:
        if error := executor.error_of(choice.tasks):
            outcomes.append(_failed(choice.cell, error))
            continue
        test = tests[id(job.features)]
        outcomes.append(_scored(job, choice, test, read(choice.training)))
        for name, probe in choice.probes.items():
            panels.setdefault(name, {})[_panel_title(plan, choice.cell)] = read(probe)
    outcomes.sort(key=lambda outcome: outcome.cell.position)
    table = _table(plan, outcomes)
    if not quiet:
        _warn_of_stalls(table, [read(task) for task in trials if not executor.error_of([task])])
    record = describe_run(plan, time.perf_counter() - start, executor.n_computed)
    predictions = [outcome.prediction for outcome in outcomes]
    results = Results(plan.config.model_dump(), table, record, panels, predictions)
    if not figures_of("weights", plan.config.figures):
        return results
    weights = [outcome.weights for outcome in outcomes]
    return replace(results, weights=weights, backdrops=backdrops(plan))


def _panel_title(plan: Plan, cell: Cell) -> str:
    point = {axis: cell.columns[axis] for axis in plan.axes}
    return ", ".join([cell.columns["classifier"], *point_words(point)])


def _failed(cell: Cell, error: str) -> _Outcome:
    return _Outcome(cell, {"status": "failed", "error": error})


def _scored(job: Job, choice: Choice, test: TestSet, entry: Entry) -> _Outcome:
    features, stage = job.features, choice.stage
    scores = entry["scores"][stage] if "scores" in entry else None
    prediction = Prediction.of(test, entry["predictions"][stage], scores)
    weights = Weights(entry["weighed"], entry["weights"][stage]) if "weights" in entry else None
    folded = {
        f"accuracy_{name}": prediction.folded_accuracy(folding)
        for name, folding in features.data.foldings.items()
    }
    measures = {
        **{metric: prediction.measure(metric) for metric in job.metrics},
        "n_selected": entry["n_selected"][stage],
        "n_train": len(features.split.labelled),
        "n_test": len(test.rows),
        "n_features": int(entry["n_features"]),
        "fit_seconds": round(entry["fit_seconds"][stage], 4),
        "predict_seconds": round(entry["predict_seconds"][stage], 4),
        "converged": bool(entry["converged"][stage]),
        "chosen": json.dumps(choice.settings) if choice.settings else None,
        f"validation_{job.metrics[0]}": choice.validation_score,
        "status": "ok",
    }
    return _Outcome(choice.cell, measures | folded, prediction, weights)


def _table(plan: Plan, outcomes: list[_Outcome]) -> pd.DataFrame:
    rows = [outcome.cell.columns | outcome.measures for outcome in outcomes]
    identity = ["experiment", "dataset", "classifier", *plan.axes]
    identity += [name for name in PUBLISHED_AXES if any(name in row for row in rows)]
    identity += ["repeat", "fold"] if any(row["fold"] is not None for row in rows) else ["repeat"]
    cells = [{name: _flat(value) for name, value in row.items()} for row in rows]
    accuracies = ["accuracy", *(f"accuracy_{name}" for name in folding_names(plan))]
    ending = [f"validation_{plan.metrics[0]}", "status", "error", "caveat"]
    measures = [*_MEASURES, *["predict_seconds"] * ("prediction_time" in plan.config.figures)]
    columns = list(dict.fromkeys([*identity, *accuracies, *plan.metrics, *measures, *ending]))
    return pd.DataFrame(cells, columns=columns).convert_dtypes()


def _flat(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _warn_of_stalls(table: pd.DataFrame, tried: list[Entry]) -> None:
    stalled_fits = table["converged"].eq(False).sum()
    stalled_trials = sum(not entry["converged"] for entry in tried)
    if stalled_fits or stalled_trials:
        _log.warning(
            f"{stalled_fits} of {len(table)} final fits and {stalled_trials} of {len(tried)} "
            "validation trials did not converge; see the column 'converged'. Standardise the "
            "features, lower C or raise max_iter."
        )
