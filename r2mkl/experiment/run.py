"""Carry out a plan: validate, choose, train, and only then look at the test labels."""

import functools
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.config.figures import figures_of
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.importances import measure_importances
from r2mkl.experiment.panels import gather_panels
from r2mkl.experiment.permutation import permutation_test
from r2mkl.experiment.plan.backdrops import backdrops
from r2mkl.experiment.plan.jobs import Choice, Job
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.record import describe_run
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import IMPORTANCES
from r2mkl.experiment.results.predictions import TestSet
from r2mkl.experiment.scoring import Row, failed_row, scored_row, table_of
from r2mkl.experiment.workers.local import LocalWorkers, Workers

_log = logging.getLogger(__name__)


def run_plan(plan: Plan, cache: Cache | None = None, workers: Workers | None = None) -> Results:
    """Compute what `cache` lacks, by default on local processes. Failed tasks give failed rows."""
    workers = workers or LocalWorkers(None, plan.config.memory_gb)
    cache, start = cache or Cache(), time.perf_counter()
    results, config = _run(plan, cache, workers), plan.config
    if config.evaluation.test_cohort:  # the run on its training rows has the further analyses
        return results
    if figures_of("importances", config.figures):
        found = measure_importances(plan, cache, workers)
        results = replace(results, panels=results.panels | ({IMPORTANCES: found} if found else {}))
    if config.evaluation.permutations and results.succeeded:
        results = replace(results, permutations=_permutations(plan, cache, workers))
    record = results.record | {"seconds": round(time.perf_counter() - start, 1)}
    return replace(results, record=record)


def _permutations(plan: Plan, cache: Cache, workers: Workers) -> pd.DataFrame | None:
    try:
        return permutation_test(plan, cache, functools.partial(_run, workers=workers, quiet=True))
    except InputError as error:
        _log.warning("leaving out the permutation test, which failed on shuffled labels: %s", error)
        return None


def _run(plan: Plan, cache: Cache, workers: Workers, quiet: bool = False) -> Results:
    start, figures = time.perf_counter(), plan.config.figures
    executor = Executor.of(plan, cache, workers, quiet)
    chosen = executor.tune(plan.jobs)
    finals = [task for _, choice in chosen for task in choice.tasks]
    executor.ensure("training", [*finals, *plan.pipeline_probes])

    rows = sorted(_rows(plan, chosen, executor), key=lambda row: row.planned.position)
    table = table_of(plan, rows)
    if not quiet:
        trials = [task for job in plan.jobs for task in job.trials]
        _warn_of_stalls(table, [executor.entry_of(t) for t in trials if not executor.error_of([t])])
    return Results(
        plan.config.model_dump(),
        table,
        describe_run(plan, time.perf_counter() - start, executor.n_computed),
        gather_panels(plan, [choice for _, choice in chosen], executor),
        [row.prediction for row in rows],
        [row.weights for row in rows] if figures_of("weights", figures) else [],
        backdrops(plan.jobs) if figures_of("backdrops", figures) else {},
    )


def _rows(plan: Plan, chosen: Sequence[tuple[Job, Choice]], executor: Executor) -> Iterator[Row]:
    for job in plan.jobs:
        if error := executor.error_of(job.trials):
            yield from (failed_row(row, error) for row in job.rows)
    splits = {id(job.features): job.features for job, _ in chosen}
    tests = {key: TestSet.of(each.data, each.split.test) for key, each in splits.items()}
    for job, choice in chosen:
        if error := executor.error_of(choice.tasks):
            yield failed_row(choice.row, error)
        else:
            entry = executor.entry_of(choice.training)
            yield scored_row(job, choice, tests[id(job.features)], entry)


def _warn_of_stalls(table: pd.DataFrame, tried: list[Entry]) -> None:
    stalled_fits = table["converged"].eq(False).sum()
    stalled_trials = sum(not entry["converged"] for entry in tried)
    if stalled_fits or stalled_trials:
        _log.warning(
            f"{stalled_fits} of {len(table)} final fits and {stalled_trials} of {len(tried)} "
            "validation trials did not converge; see the column 'converged'. Standardise the "
            "features, lower C or raise max_iter."
        )
