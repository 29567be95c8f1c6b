"""From a config to one model for new rows: tune as an experiment would, then train on all rows."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, TaskError, unknown
from r2mkl.datasets.new_inputs import describe_inputs
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan.data import Loader, load_source
from r2mkl.experiment.plan.jobs import Choice, Job
from r2mkl.experiment.plan.planner import Plan, make_plan
from r2mkl.experiment.plan.splits import final_split, validation_splits
from r2mkl.experiment.tasks.encode import fitted_steps
from r2mkl.experiment.tasks.sharding import ShardingCache
from r2mkl.experiment.tasks.train import Lesson, class_scores
from r2mkl.experiment.workers.local import LocalWorkers, Workers
from r2mkl.features.steps import every_step
from r2mkl.features.views import ViewSelector
from r2mkl.models.calibration import Calibrator
from r2mkl.models.path import stage_of
from r2mkl.persistence.model import Model
from r2mkl.rows.devices import resolve_device

_log = logging.getLogger(__name__)


def fit_model(
    config: Config | Mapping[str, Any] | str | Path,
    classifier: str | None = None,
    *,
    probabilities: bool = False,
    workers: Workers | None = None,
    load: Loader = load_source,
) -> Model:
    """Train the row `classifier` of `config`, which need not be named if it is the only one.

    `config` is a file, a shipped config's name, or a dict of what such a file holds.
    With `probabilities`, the model is calibrated on out-of-fold scores.
    """
    config = as_config(config)
    plan, cache = make_plan(_for_one(config, classifier), load, final_split), Cache()
    (job,) = plan.jobs
    if not job.is_sharded:
        resolve_device(config.device)  # the last training runs here, even with a cluster
    data = job.features.data
    if probabilities and data.is_numeric:
        raise InputError("probabilities are for classes, and these labels are numbers")
    if left_out := len(data.y) - len(job.features.split.train):
        _log.info("training without %s of the rows; `folds` takes test rows in", f"{left_out:,}")
    choice = _tuned(plan, job, cache, workers or LocalWorkers(None, config.memory_gb))
    with (ShardingCache() if job.is_sharded else cache).open(job.features.task.key) as entry:
        lesson = Lesson.of(choice.estimator, job.reach, entry, job.groups)
        steps, layout = fitted_steps(entry), lesson.offered
    if views := job.reach.among(layout.views):
        steps.append(ViewSelector(views, layout).fit(np.zeros((1, layout.width))))
    about = {
        "classifier": job.name,
        "chosen": choice.settings,
        "n_train": len(job.features.split.labelled),
    }
    about |= {f"validation_{job.metrics[0]}": choice.validation_score}
    calibrator = _calibrator(plan, job, lesson) if probabilities else None
    estimator = lesson.fitted(job.features.split.labelled)
    _move_to_host([*steps, estimator])
    return Model(steps, estimator, calibrator, describe_inputs(data), about)


def _move_to_host(estimators: Iterable[Any]) -> None:
    """A saved model must also predict where there is no GPU."""
    for estimator in every_step(estimators):
        if capabilities_of(estimator).device:
            estimator.device = None


def _for_one(config: Config, name: str | None) -> Config:
    if config.sweep:
        raise InputError("a model cannot have a sweep; give each swept key one value with --set")
    if name is None and len(config.classifiers) > 1:
        raise InputError(
            f"name the classifier to fit: {', '.join(config.classifiers)}. Give it with "
            "--classifier, or in Python as `classifier`"
        )
    name = next(iter(config.classifiers)) if name is None else name
    if not isinstance(name, str) or name not in config.classifiers:
        raise InputError(unknown("classifier", name, config.classifiers))
    return config.model_copy(
        update={"classifiers": {name: config.classifiers[name]}, "figures": [], "claims": []}
    )


def _tuned(plan: Plan, job: Job, cache: Cache, workers: Workers) -> Choice:
    executor = Executor.of(plan, cache, workers)
    executor.ensure("encoding", [job.features.task])
    executor.ensure("validating", job.trials)
    if error := executor.error_of([job.features.task, *job.trials]):
        raise TaskError(error)
    return job.choose([executor.entry_of(task)["measured"] for task in job.trials])[0]


def _calibrator(plan: Plan, job: Job, lesson: Lesson) -> Calibrator:
    data, split = job.features.data, job.features.split
    holdouts = job.holdouts or validation_splits(data, plan.config.evaluation, split)
    classes = np.unique(lesson.y[split.labelled])
    scores = [
        class_scores(
            stage_of(lesson.fitted(fit), lesson.rows(held)[0], 0, True),
            lesson.y[fit],
            classes,
        )
        for fit, held in holdouts
    ]
    labels = np.concatenate([lesson.y[held] for _, held in holdouts])
    if len(absent := np.setdiff1d(classes, labels)):
        raise InputError(f"no validation row has the class {absent[0].item()!r} to calibrate on")
    pooled = np.vstack(scores)
    calibrator = Calibrator().fit(pooled[:, 0] if len(classes) == 2 else pooled, labels)
    if not calibrator.slope_:
        _log.warning("held-out scores are no better than chance, so every row will get one answer")
    return calibrator
