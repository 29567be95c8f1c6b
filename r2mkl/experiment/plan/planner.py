"""From a config to its jobs. Planning reads the data, and trains nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError, within
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.cache.keys import derive_seed, digest
from r2mkl.experiment.config.checks import check_arguments
from r2mkl.experiment.config.components import Component
from r2mkl.experiment.config.coordinates import PUBLISHED_AXES
from r2mkl.experiment.config.estimator_types import REGRESSOR_OF
from r2mkl.experiment.config.figures import figures_of, probe_of
from r2mkl.experiment.config.overrides import affects, column_names, sweep_points
from r2mkl.experiment.config.python_objects import as_text
from r2mkl.experiment.config.schema import Config, Evaluation
from r2mkl.experiment.config.values import is_tuned, options
from r2mkl.experiment.metrics import METRICS, NUMBER_METRICS
from r2mkl.experiment.plan.data import LoadedData, Loader, load_data
from r2mkl.experiment.plan.figure_needs import require_drawable
from r2mkl.experiment.plan.input_checks import check_classifier_input, dense_if_needed
from r2mkl.experiment.plan.jobs import Job, PlannedRow
from r2mkl.experiment.plan.pipeline import FeaturePlan, PipelineSteps, for_sharding, plan_features
from r2mkl.experiment.plan.refusals import require_plannable, warn_of_absent_rows
from r2mkl.experiment.plan.splits import Holdout, Split, caveats, outer_splits, validation_splits
from r2mkl.experiment.plan.tuning import Tuning
from r2mkl.experiment.tasks.encode import Encode, PipelineProbe
from r2mkl.models.scores import predicts_numbers

Splitter: TypeAlias = Callable[[LoadedData, Evaluation], Iterable[Split]]


@dataclass(frozen=True)
class Plan:
    """All the work that a config asks for: its loaded data sets, and its jobs."""

    config: Config
    datasets: list[LoadedData]
    jobs: list[Job]

    @property
    def axes(self) -> list[str]:
        return list(column_names(self.config).values())

    @property
    def encodings(self) -> dict[str, Encode]:
        """The tasks that make features, by key."""
        needed = (
            each for job in self.jobs for each in (job.features, *job.tuning.holdout_features)
        )
        shared = {id(features): features for features in needed}.values()
        return {task.key: task for each in shared for task in (*each.branch_tasks, each.task)}

    @property
    def pipeline_probes(self) -> list[PipelineProbe]:
        """A task for each figure of the pipeline, and each distinct pipeline of the first split."""
        shared = (job.features for job in self.jobs)
        first = {each.task.key: each for each in shared if each.split.is_first}
        return [
            PipelineProbe(
                label=f"{name} of {each.task.label}",
                needs=(key,),
                cost=Cost(0, 0),
                figure=name,
                probe=probe_of(name),
            )
            for name in figures_of("pipeline", self.config.figures)
            for key, each in first.items()
        ]

    @property
    def foldings(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.datasets for name in each.data.foldings))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for job in self.jobs for name in job.metrics))


def make_plan(
    config: Config,
    load: Loader = load_data,
    split: Splitter = outer_splits,
    calibrates: bool = False,
) -> Plan:
    """Plan a config. If the caller `calibrates`, even a job that tunes nothing gets holdouts."""
    planner, columns = _Planner(load, split, calibrates), column_names(config)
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
    warn_of_absent_rows(config.claims, [row.columns for job in jobs for row in job.rows])
    return Plan(config, list(planner.datasets.values()), jobs)


def _as_written(column: str, value: Any) -> Any:
    """An empty cell says that the axis does not apply, or that the method chose its features."""
    return "null" if value is None and column != "max_features" else as_text(value)


@dataclass(frozen=True)
class _SplitPlan:
    """What the classifiers that have one pipeline and one split share."""

    config: Config
    features: FeaturePlan

    @cached_property
    def validation(self) -> tuple[list[Holdout], list[FeaturePlan]]:
        """The holdouts, and their own features if the pipeline could pass their labels on."""
        loaded, split = self.features.loaded, self.features.split
        holdouts = validation_splits(loaded.data, self.config.evaluation, split)
        if not self.features.may_learn_labels:
            return holdouts, []
        return holdouts, [_features(loaded, self.config, split.inner(each)) for each in holdouts]


class _Planner:
    """Shares whatever two rows have in common: data, features, or a training along a path."""

    def __init__(self, load: Loader, split: Splitter, calibrates: bool) -> None:
        self._load, self._split, self._calibrates = load, split, calibrates
        self.datasets: dict[str, LoadedData] = {}
        self.jobs: dict[tuple[str, int], Job] = {}
        self._split_plans: dict[str, list[_SplitPlan]] = {}
        self._rows: set[str] = set()

    def add(self, config: Config, name: str, swept: dict[str, Any]) -> None:
        """Plan the rows of one classifier at one point of the sweep."""
        loaded = self._loaded(config)
        classifier, config = _for_labels(config, name, loaded.data), config.seen_by(name)
        config = dense_if_needed(config, classifier, loaded)
        params, path_values = _part_from_path(classifier)
        columns = _published_axes(config, classifier) | swept
        columns |= {"experiment": config.name, "dataset": loaded.name, "classifier": name}
        columns |= {"caveat": caveats(loaded, config.evaluation)}
        setting = digest(config.model_dump(include={"dataset", "pipeline", "evaluation"}))
        selection = repr(config.column_selection(name))
        shared = digest(setting, name, classifier.type, params, selection, len(path_values) > 1)
        for index, split_plan in enumerate(self._splits(setting, loaded, config)):
            if (shared, index) not in self.jobs:
                job = _job(config, name, classifier, split_plan, self._calibrates)
                self.jobs[shared, index] = job
            job, split = self.jobs[shared, index], split_plan.features.split
            place = {"repeat": split.repeat, "fold": split.fold}
            row = PlannedRow(columns | place, path_values, position=len(self._rows))
            if row not in job.rows:
                self._claim(row)
                job.rows.append(row)

    def _splits(self, setting: str, loaded: LoadedData, config: Config) -> list[_SplitPlan]:
        if setting not in self._split_plans:
            self._split_plans[setting] = [
                _SplitPlan(config, _features(loaded, config, split))
                for split in self._split(loaded, config.evaluation)
            ]
        return self._split_plans[setting]

    def _claim(self, row: PlannedRow) -> None:
        """Refuse two rows that the results could not tell apart."""
        if (text := repr(row.columns)) in self._rows:
            name = row.columns["dataset"]
            raise InputError(f"the sweep has two data sets called {name}; give each its own `name`")
        self._rows.add(text)

    def _loaded(self, config: Config) -> LoadedData:
        if (key := digest(config.dataset, config.evaluation.groups)) not in self.datasets:
            self.datasets[key] = self._load(config)
        return self.datasets[key]


def _for_labels(config: Config, name: str, data: Dataset) -> Component:
    """Return the classifier or regressor that a name stands for, if that suits the labels."""
    classifier = config.classifier(name).for_labels(data.is_numeric)
    with within(name):
        check_arguments(classifier)
        if predicts_numbers(classifier.build(seed=0)) != data.is_numeric:
            raise InputError(f"the type {classifier.type} {_mismatch(classifier, data)}")
    return classifier


def _mismatch(classifier: Component, data: Dataset) -> str:
    """Say that a type does not suit the labels, and what would."""
    if not data.is_numeric:
        return (
            "predicts numbers, and the labels are classes; choose a classifier, or if the labels "
            "are measurements set `target: number` (--target number)"
        )
    remedy = (
        f"the types for numbers are mean, {', '.join(REGRESSOR_OF)} and those that end in "
        "_regressor, such as gmkl_regressor"
        if classifier.is_built_in
        else "choose a regressor, which is a class that inherits RegressorMixin"
    )
    return f"predicts classes, and the labels are numbers; {remedy}"


def _part_from_path(classifier: Component) -> tuple[dict[str, Any], list[Any]]:
    """Return the other parameters, and the path parameter's options: [None] if there is none."""
    params = dict(classifier.params)
    if path := capabilities_of(classifier.target).path:
        return params, options(params.pop(path, classifier.defaults[path]))
    return params, [None]


def _job(
    config: Config, name: str, classifier: Component, split_plan: _SplitPlan, calibrates: bool
) -> Job:
    features, split = split_plan.features, split_plan.features.split
    repeat = 0 if capabilities_of(classifier.target).fixed_seed else split.repeat
    seed = derive_seed(config.evaluation.seed, classifier.type, repeat, split.fold)
    estimator, selection = (
        _estimator(config, classifier, seed, features),
        config.column_selection(name),
    )
    with within(name):
        selection.among(features.layout.views)
        _check_estimator(config, estimator, features, calibrates)
    metrics = _metrics(config.evaluation, features.data)
    params, path_values = _part_from_path(classifier)
    grid = {key: options(value) for key, value in params.items() if is_tuned(value)}
    validates = calibrates or any(len(values) > 1 for values in (path_values, *grid.values()))
    holdouts, holdout_features = split_plan.validation if validates else ([], [])
    return Job(
        name=name,
        classifier=classifier,
        estimator=estimator,
        seed=seed,
        selection=selection,
        features=features,
        tuning=Tuning(
            grid=grid,
            holdouts=holdouts,
            holdout_features=holdout_features,
            metric=metrics[0],
            each_point=config.evaluation.tune_each_point,
        ),
        metrics=metrics,
        figures=figures_of("model", config.figures) if split.is_first else [],
    )


def _estimator(config: Config, classifier: Component, seed: int, features: FeaturePlan) -> Any:
    """Leave the path parameter at its default, so that a task's key has only its own values."""
    path = capabilities_of(classifier.target).path
    estimator = classifier.without(path).build(seed, config.device)
    if config.memory_gb and capabilities_of(estimator).memory_budget and not estimator.memory_gb:
        estimator.memory_gb = config.memory_gb
        estimator.memory_gb = features.spare_gb(estimator, config.memory_gb)
    return estimator


def _check_estimator(
    config: Config, estimator: Any, features: FeaturePlan, calibrates: bool
) -> None:
    check_classifier_input(features.loaded, features.steps, estimator)
    if calibrates and features.data.is_numeric:
        raise InputError("probabilities are for classes, and these labels are numbers")
    stops_early = estimator.get_params(deep=False).get("early_stopping") is True
    if stops_early and config.evaluation.groups and not capabilities_of(estimator).groups:
        raise InputError("early_stopping would part the groups; tune the number of rounds instead")


def _metrics(evaluation: Evaluation, data: Dataset) -> list[str]:
    """Every table of classes has the accuracy, and every table of numbers R²."""
    names = [*(evaluation.metrics or ()), *(NUMBER_METRICS if data.is_numeric else ["accuracy"])]
    for name in names:
        if METRICS[name].for_numbers != data.is_numeric:
            labels = "numbers" if data.is_numeric else "classes"
            raise InputError(f"evaluation.metrics: {name} does not suit labels that are {labels}")
    return list(dict.fromkeys(names))


def _published_axes(config: Config, classifier: Component) -> dict[str, Any]:
    """Another library's parameter of the same name means something else."""
    settings = config.evaluation.model_dump()
    for component in (*config.steps, classifier):
        if component.is_built_in:
            settings |= component.defaults | component.params
    return {
        name: "tuned" if is_tuned(settings[name]) else settings[name]
        for name in PUBLISHED_AXES
        if settings.get(name) is not None
    }


def _features(loaded: LoadedData, config: Config, split: Split) -> FeaturePlan:
    # A step's seed leaves out the repeat, so repeats over a fixed split share their features.
    built = [
        (step, step.build(derive_seed(config.evaluation.seed, step.type), config.device))
        for step in config.steps
    ]
    at, views = config.branching or (0, [])
    pipeline = PipelineSteps(
        before=[step for written, step in built if written.key[1] < at],
        branches={
            view: [step for written, step in built if written.view == view] for view in views
        },
        after=[step for written, step in built if written.key[1] >= at and written.view is None],
    )
    place = [f"repeat {split.repeat}"] if config.evaluation.repeats > 1 else []
    place += [] if split.fold is None else [f"fold {split.fold}"]
    features = plan_features(loaded, split, pipeline, config.memory_gb, place)
    return for_sharding(features) if config.shard else features
