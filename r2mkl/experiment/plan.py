"""From a config to its jobs. Planning reads the data, and trains nothing."""

from dataclasses import dataclass
from typing import Any

from r2mkl.core.errors import InputError
from r2mkl.core.params import parameter_names
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.columns import PUBLISHED_AXES
from r2mkl.experiment.components import figures_of
from r2mkl.experiment.config import Component, Config
from r2mkl.experiment.dotted import affects, column_names, sweep_points
from r2mkl.experiment.features import Features, Source, plan_features
from r2mkl.experiment.jobs import Cell, Job
from r2mkl.experiment.keys import derive_seed, digest
from r2mkl.experiment.splits import Split, caveats, outer_splits, validation_splits
from r2mkl.experiment.tasks import Encode
from r2mkl.experiment.values import is_tuned, options


@dataclass(frozen=True)
class Plan:
    config: Config
    sources: list[Source]
    jobs: list[Job]

    @property
    def axes(self) -> list[str]:
        return list(column_names(self.config).values())

    @property
    def encodings(self) -> dict[str, Encode]:
        return {job.features.task.key: job.features.task for job in self.jobs}


def make_plan(config: Config) -> Plan:
    planner, columns = _Planner(), column_names(config)
    for point, at_point in sweep_points(config):
        for name in at_point.classifiers:
            swept = {
                columns[dotted]: _as_written(columns[dotted], value)
                if affects(config, dotted, name, at_point)
                else None
                for dotted, value in point.items()
            }
            planner.add(at_point, name, swept)
    return Plan(config, list(planner.sources.values()), list(planner.jobs.values()))


def _as_written(column: str, value: Any) -> Any:
    """An empty cell says that the axis does not apply, or that the method chose its features."""
    return "null" if value is None and column != "max_features" else value


class _Planner:
    """Shares whatever two cells have in common: data, features, or a training along a path."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.jobs: dict[tuple[str, int], Job] = {}
        self._features: dict[str, list[Features]] = {}
        self._rows: set[str] = set()

    def add(self, config: Config, name: str, swept: dict[str, Any]) -> None:
        source, classifier = self._source(config), config.classifier(name)
        config = config.model_copy(update={"pipeline": config.pipeline[: config.n_steps_for(name)]})
        params, path_options = _part_from_path(classifier)
        columns = _published_axes(config, classifier) | swept
        columns |= {"experiment": config.name, "dataset": source.name, "classifier": name}
        columns |= {"caveat": caveats(source.data, config.evaluation)}
        setting = digest(config.model_dump(include={"dataset", "pipeline", "evaluation"}))
        if setting not in self._features:
            splits = outer_splits(source.data, config.evaluation)
            self._features[setting] = [_features(source, config, split) for split in splits]
        shared = digest(setting, name, classifier.type, params, len(path_options) > 1)
        for index, features in enumerate(self._features[setting]):
            if (shared, index) not in self.jobs:
                self.jobs[shared, index] = _job(config, name, source.data, features)
            job, split = self.jobs[shared, index], features.split
            place = {"repeat": split.repeat, "fold": split.fold}
            cell = Cell(columns | place, path_options, len(self._rows))
            if cell not in job.cells:
                self._claim(cell)
                job.cells.append(cell)

    def _claim(self, cell: Cell) -> None:
        """Refuse two rows that the results could not tell apart."""
        if (row := repr(cell.columns)) in self._rows:
            name = cell.columns["dataset"]
            raise InputError(f"the sweep has two data sets called {name}; give each its own `name`")
        self._rows.add(row)

    def _source(self, config: Config) -> Source:
        source, groups = config.source, config.evaluation.groups
        key = digest(config.dataset, groups)
        if key not in self.sources:
            data = source.target(**source.params, **({"groups": groups} if groups else {}))
            name = str(config.dataset.get("name", data.name or source.type))
            self.sources[key] = Source(name, data, digest(data.X, data.y))
        return self.sources[key]


def _part_from_path(classifier: Component) -> tuple[dict[str, Any], list[Any]]:
    """Return the other parameters, and the path parameter's options: [None] if there is none."""
    params = dict(classifier.params)
    if path := getattr(classifier.target, "path_parameter", None):
        return params, options(params.pop(path, getattr(classifier.target(), path)))
    return params, [None]


def _job(config: Config, name: str, data: Dataset, features: Features) -> Job:
    classifier, split = config.classifier(name), features.split
    params, path_options = _part_from_path(classifier)
    grid = {key: options(value) for key, value in params.items() if is_tuned(value)}
    fixed = {key: value for key, value in params.items() if key not in grid}
    seed = derive_seed(config.evaluation.seed, classifier.type, split.repeat, split.fold)
    tunes = any(len(values) > 1 for values in (path_options, *grid.values()))
    holdouts = validation_splits(data, config.evaluation, split) if tunes else []
    figures = [] if split.repeat or split.fold else figures_of("model", config.figures)
    estimator = _build(classifier, fixed, seed)
    if config.memory_gb and getattr(estimator, "memory_gb", 0) is None:
        estimator.memory_gb = config.memory_gb
        estimator.memory_gb = features.spare_gb(estimator, config.memory_gb)
    if data.groups is not None and params.get("early_stopping"):
        raise InputError(f"{name}: early_stopping would part the groups; tune n_layers instead")
    return Job(
        name, features, estimator, grid, holdouts, config.evaluation.tune_each_point, figures
    )


def _published_axes(config: Config, classifier: Component) -> dict[str, Any]:
    settings = config.evaluation.model_dump()
    for component in (*config.steps, classifier):
        settings |= component.target().get_params() | component.params
    return {
        name: "tuned" if is_tuned(settings[name]) else settings[name]
        for name in PUBLISHED_AXES
        if settings.get(name) is not None
    }


def _build(component: Component, params: dict[str, Any], seed: int) -> Any:
    seeded = {"random_state": seed} if "random_state" in parameter_names(component.target) else {}
    return component.target(**(seeded | params))


def _features(source: Source, config: Config, split: Split) -> Features:
    # A step's seed leaves out the repeat, so repeats over a fixed split share their features.
    seed = config.evaluation.seed
    steps = [_build(step, step.params, derive_seed(seed, step.type)) for step in config.steps]
    place = [f"repeat {split.repeat}"] if config.evaluation.repeats > 1 else []
    place += [] if split.fold is None else [f"fold {split.fold}"]
    return plan_features(source, split, steps, config.memory_gb, place)
