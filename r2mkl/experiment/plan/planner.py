"""From a config to its jobs. Planning reads the data, and trains nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from sklearn.base import is_regressor

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.parameters import parameter_names
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.cache.keys import derive_seed, digest
from r2mkl.experiment.config.coordinates import PUBLISHED_AXES
from r2mkl.experiment.config.figures import figures_of, probe_of
from r2mkl.experiment.config.overrides import affects, column_names, sweep_points
from r2mkl.experiment.config.schema import Component, Config, Evaluation
from r2mkl.experiment.config.values import is_tuned, options
from r2mkl.experiment.metrics import METRICS
from r2mkl.experiment.plan.claimed_rows import warn_of_absent_rows
from r2mkl.experiment.plan.data import Loader, Source, load_source
from r2mkl.experiment.plan.figure_needs import require_drawable
from r2mkl.experiment.plan.jobs import Cell, Job
from r2mkl.experiment.plan.pipeline import Branched, Features, for_sharding, plan_features
from r2mkl.experiment.plan.size import require_plannable
from r2mkl.experiment.plan.splits import Split, caveats, outer_splits, validation_splits
from r2mkl.experiment.tasks.encode import Encode, PipelineProbe

Splitter: TypeAlias = Callable[[Source, Evaluation], Iterable[Split]]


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
        shared = {id(job.features): job.features for job in self.jobs}.values()
        return {task.key: task for each in shared for task in (*each.branch_tasks, each.task)}

    @property
    def pipeline_probes(self) -> list[PipelineProbe]:
        """A task for each figure of the pipeline, and each distinct pipeline of the first split."""
        shared = (job.features for job in self.jobs)
        first = {each.task.key: each for each in shared if each.split.is_first}
        return [
            PipelineProbe(f"{name} of {each.task.label}", (key,), Cost(0, 0), name, probe_of(name))
            for name in figures_of("pipeline", self.config.figures)
            for key, each in first.items()
        ]

    @property
    def foldings(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.sources for name in each.data.foldings))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for job in self.jobs for name in job.metrics))


def make_plan(
    config: Config,
    load: Loader = load_source,
    split: Splitter = outer_splits,
) -> Plan:
    planner, columns = _Planner(load, split), column_names(config)
    points = list(sweep_points(config))
    require_plannable(at_point for _, at_point in points)
    for point, at_point in points:
        for name in at_point.classifiers:
            swept = {
                columns[dotted]: _as_written(columns[dotted], value)
                if affects(config, dotted, name, at_point)
                else None
                for dotted, value in point.items()
            }
            planner.add(at_point, name, swept)
    jobs = list(planner.jobs.values())
    require_drawable(config.figures, jobs)
    warn_of_absent_rows(config.claims, [cell.columns for job in jobs for cell in job.cells])
    return Plan(config, list(planner.sources.values()), jobs)


def _as_written(column: str, value: Any) -> Any:
    """An empty cell says that the axis does not apply, or that the method chose its features."""
    return "null" if value is None and column != "max_features" else value


class _Planner:
    """Shares whatever two cells have in common: data, features, or a training along a path."""

    def __init__(self, load: Loader, split: Splitter) -> None:
        self._load, self._split = load, split
        self.sources: dict[str, Source] = {}
        self.jobs: dict[tuple[str, int], Job] = {}
        self._features: dict[str, list[Features]] = {}
        self._rows: set[str] = set()

    def add(self, config: Config, name: str, swept: dict[str, Any]) -> None:
        source, classifier = self._source(config), config.classifier(name)
        config = config.seen_by(name)
        params, path_options = _part_from_path(classifier)
        columns = _published_axes(config, classifier) | swept
        columns |= {"experiment": config.name, "dataset": source.name, "classifier": name}
        columns |= {"caveat": caveats(source, config.evaluation)}
        setting = digest(config.model_dump(include={"dataset", "pipeline", "evaluation"}))
        if setting not in self._features:
            splits = self._split(source, config.evaluation)
            self._features[setting] = [_features(source, config, split) for split in splits]
        shared = digest(
            setting, name, classifier.type, params, repr(config.reach(name)), len(path_options) > 1
        )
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
        if (key := digest(config.dataset, config.evaluation.groups)) not in self.sources:
            self.sources[key] = self._load(config)
        return self.sources[key]


def _part_from_path(classifier: Component) -> tuple[dict[str, Any], list[Any]]:
    """Return the other parameters, and the path parameter's options: [None] if there is none."""
    params = dict(classifier.params)
    if path := capabilities_of(classifier.target).path:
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
    figures = figures_of("model", config.figures) if split.is_first else []
    estimator = _build(classifier, fixed, seed, config.device)
    if config.memory_gb and capabilities_of(estimator).memory_budget and not estimator.memory_gb:
        estimator.memory_gb = config.memory_gb
        estimator.memory_gb = features.spare_gb(estimator, config.memory_gb)
    heeds_groups = capabilities_of(estimator).groups
    if config.evaluation.groups and params.get("early_stopping") and not heeds_groups:
        raise InputError(f"{name}: early_stopping would part the groups; tune n_layers instead")
    if is_regressor(estimator) != data.is_numeric:
        kinds = ("classes", "numbers") if data.is_numeric else ("numbers", "classes")
        raise InputError(
            f"{name}: the type {classifier.type} predicts {kinds[0]}, and the labels are {kinds[1]}"
            "; the types for numbers are mkl_regressor, gmkl_regressor and mean"
        )
    try:
        (reach := config.reach(name)).among(features.layout.views)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    tuning = grid, holdouts, config.evaluation.tune_each_point
    metrics = _metrics(config.evaluation, data)
    return Job(name, features, estimator, *tuning, figures, reach=reach, metrics=metrics)


def _metrics(evaluation: Evaluation, data: Dataset) -> list[str]:
    """Every table of classes has the accuracy, and every table of numbers R²."""
    names = [*(evaluation.metrics or ()), *(["r2", "mae"] if data.is_numeric else ["accuracy"])]
    for name in names:
        if METRICS[name].for_numbers != data.is_numeric:
            labels = "numbers" if data.is_numeric else "classes"
            raise InputError(f"evaluation.metrics: {name} does not suit labels that are {labels}")
    return list(dict.fromkeys(names))


def _published_axes(config: Config, classifier: Component) -> dict[str, Any]:
    settings = config.evaluation.model_dump()
    for component in (*config.steps, classifier):
        settings |= component.target().get_params() | component.params
    return {
        name: "tuned" if is_tuned(settings[name]) else settings[name]
        for name in PUBLISHED_AXES
        if settings.get(name) is not None
    }


def _build(component: Component, params: dict[str, Any], seed: int, device: str | None) -> Any:
    shared = {"random_state": seed, "device": device}
    names = shared.keys() & parameter_names(component.target)
    return component.target(**({name: shared[name] for name in names} | params))


def _features(source: Source, config: Config, split: Split) -> Features:
    # A step's seed leaves out the repeat, so repeats over a fixed split share their features.
    seed = config.evaluation.seed
    built = [
        (s, _build(s, s.params, derive_seed(seed, s.type), config.device)) for s in config.steps
    ]
    at, views = config.branching or (0, [])
    before = [step for written, step in built if written.key[1] < at]
    branches = {view: [step for written, step in built if written.view == view] for view in views}
    after = [step for written, step in built if written.key[1] >= at and written.view is None]
    place = [f"repeat {split.repeat}"] if config.evaluation.repeats > 1 else []
    place += [] if split.fold is None else [f"fold {split.fold}"]
    pipeline = Branched(before, branches, after)
    features = plan_features(source, split, pipeline, config.memory_gb, place)
    return for_sharding(features) if config.shard else features
