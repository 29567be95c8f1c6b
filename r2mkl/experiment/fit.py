"""From a config to one model for new rows, tuned and trained by the code of a run."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, TaskError, unknown
from r2mkl.core.plugins import PluginName, allowing
from r2mkl.datasets.new_inputs import describe_inputs
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan.data import Loader, load_data
from r2mkl.experiment.plan.jobs import Choice, Job
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.plan.splits import final_split
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.tasks.encode import Encoding, encoded_layout
from r2mkl.experiment.tasks.sharding import ShardingCache
from r2mkl.experiment.tasks.training_data import TrainingData
from r2mkl.experiment.workers.local import LocalWorkers, Workers
from r2mkl.features.steps import every_step
from r2mkl.features.views import ViewSelector
from r2mkl.models.calibration import Calibrator
from r2mkl.models.scores import predicts_numbers
from r2mkl.persistence.model import Model
from r2mkl.rows.devices import resolve_device

_log = logging.getLogger(__name__)


def fit_model(
    config: Config | Mapping[str, Any] | str | Path,
    classifier: str | None = None,
    *,
    probabilities: bool = False,
    plugins: PluginName | Iterable[PluginName] = (),
    workers: Workers | None = None,
    load: Loader = load_data,
) -> Model:
    """Tune and train one classifier of a config, with its pipeline, as `r2mkl fit` does.

    The hyperparameters are chosen as in a run, from the same seeds. The model is then trained on
    all rows. If the data set has its own test rows, and the config uses them, they are left out,
    and the model is the very one that a run scores on them.

    Parameters
    ----------
    config : str, Path or dict
        A config file, the name of a shipped config, or a dict of what such a file holds. A dict
        may have estimator objects as its classifiers and steps.
    classifier : str, optional
        The name of the classifier to fit. It can be left out if the config has only one.
    probabilities : bool, default=False
        Whether to calibrate on held-out scores, which gives the model `predict_proba`.
    plugins : str, Path or list of them, default=()
        The Python files or installed libraries whose classes the config may name.
    workers : Workers, optional
        Where the tuning runs. By default it runs on this machine.
    load : callable, optional
        Gives the loaded data set for a config, in place of reading the one that it names.

    Returns
    -------
    Model
        The fitted pipeline and estimator. Its `about` says what validation chose.

    Raises
    ------
    InputError
        If the config or its data is at fault.

    See Also
    --------
    save_model : Write the model to a file.

    Examples
    --------
    >>> from r2mkl import fit_model
    >>> net = {"alpha": {"tune": [1.0, 0.01]}}
    >>> model = fit_model({"dataset": "wine", "classifiers": {"elastic_net": net}})
    >>> model.about["chosen"], model.about["n_train"]
    ({'alpha': 0.01}, 178)
    """
    with allowing(plugins):
        config = _for_one(as_config(config), classifier)
        plan = make_plan(config, load, final_split, calibrates=probabilities)
        (job,), cache = plan.jobs, Cache()
        _require_fittable(config, job)
        executor = Executor.of(plan, cache, workers or LocalWorkers(None, config.memory_gb))
        chosen = executor.tune([job])
        _require_done(executor, job.trials)
        ((_, choice),) = chosen
        calibrator = _calibrator(executor, job, choice) if probabilities else None
        with _encoding(job, executor, cache) as encoding:
            steps, estimator = _trained(job, choice, encoding)
            views = job.selection.among(encoded_layout(encoding.entry).views)
    _move_to_host([*steps, estimator])
    inputs = describe_inputs(job.features.data, job.features.split.train, views)
    return Model(steps, estimator, calibrator, inputs, _about(job, choice))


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
    return config.training_only([name])


def _require_fittable(config: Config, job: Job) -> None:
    if not job.is_sharded:
        resolve_device(config.device)  # the last training runs here, even with a cluster
    if left_out := len(job.features.data.y) - len(job.features.split.train):
        _log.info("training without %s of the rows; `folds` takes test rows in", f"{left_out:,}")


def _require_done(executor: Executor, tasks: Iterable[Task]) -> None:
    if error := executor.error_of(tasks):
        raise TaskError(error)


def _computed(executor: Executor, activity: str, task: Task) -> Entry:
    executor.ensure(activity, [task])
    _require_done(executor, [task])
    return executor.entry_of(task)


@contextmanager
def _encoding(job: Job, executor: Executor, cache: Cache) -> Iterator[Encoding]:
    """Give the fitted pipeline and its output. The cache keeps only r2mkl's own steps."""
    task = job.features.task
    if job.features.has_outside_steps:
        yield task.encode([branch.encode([]) for branch in job.features.branch_tasks])
    else:
        _computed(executor, "encoding", task)
        with (ShardingCache(cache.root) if job.is_sharded else cache).open(task.key) as entry:
            yield Encoding.of(entry)


def _trained(job: Job, choice: Choice, encoding: Encoding) -> tuple[list[Any], Any]:
    """Return the fitted steps, and the estimator whose predictions `choice.training` gives."""
    task, steps, layout = choice.training, list(encoding.steps), encoded_layout(encoding.entry)
    if views := job.selection.among(layout.views):
        steps.append(ViewSelector(views, layout).fit(np.zeros((1, layout.width))))
    data = TrainingData.of(choice.estimator, task.selection, encoding.entry, task.groups)
    estimator = data.fitted(task.labelled)
    if not (predicts_numbers(estimator) or hasattr(estimator, "classes_")):  # a run needs none
        estimator.classes_ = np.unique(data.y[task.labelled])
    return steps, estimator


def _calibrator(executor: Executor, job: Job, choice: Choice) -> Calibrator:
    held_out = _computed(executor, "calibrating", job.held_out_scores(choice))
    classes, labels, scores = held_out["classes"], held_out["labels"], held_out["scores"]
    if len(absent := np.setdiff1d(classes, labels)):
        raise InputError(f"no validation row has the class {absent[0].item()!r} to calibrate on")
    calibrator = Calibrator().fit(scores, labels)
    if not calibrator.slope_:
        _log.warning(
            "held-out scores are no better than chance, so the probabilities will say little"
        )
    return calibrator


def _about(job: Job, choice: Choice) -> dict[str, Any]:
    return {
        "classifier": job.name,
        "chosen": choice.settings,
        "n_train": len(choice.training.labelled),
        f"validation_{job.tuning.metric}": choice.validation_score,
    }


def _move_to_host(estimators: Iterable[Any]) -> None:
    """A saved model must also predict where there is no GPU."""
    for estimator in every_step(estimators):
        if capabilities_of(estimator).device:
            estimator.device = None
