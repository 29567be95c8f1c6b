"""What a config can say. The docstring of each key is its entry in the manual."""

from collections.abc import Container, Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from r2mkl.core.errors import unknown
from r2mkl.core.parameters import Count, Fraction, Positive, matching, parameter_names
from r2mkl.datasets.registry import SOURCES
from r2mkl.experiment.config.claims import Claim
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.experiment.config.components import Component, ConfigError, blame
from r2mkl.experiment.config.yaml_text import Key
from r2mkl.experiment.metrics import MetricName
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS
from r2mkl.rows.devices import DeviceName

# The keys that the runner reads itself, and that a source or a classifier does not get.
DATASET_KEYS = ("source", "name", "independent_rows")
CLASSIFIER_KEYS = ("type", "after", *parameter_names(ColumnSelection))
NO_STEPS = "data"  # as a classifier's `after`, this gives it the columns as they were read
BRANCHING = "views"  # the step whose keys are the names of views, each with steps of its own


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True
    )


class Evaluation(_Section):
    repeats: Count = 1
    """Each has new random splits and classifier seeds; over a fixed split they share features."""
    seed: int = 0
    """The root of all seeds."""
    test_size: Fraction | None = None
    """The share of rows to test on. Without it or `folds`: the publisher's split, or else 0.3."""
    folds: Annotated[int, Field(ge=2)] | None = None
    """Cross-validate in this many folds, in place of one split."""
    groups: str | None = None
    """A column whose equal values keep rows together in every split, as repeated rows are kept."""
    sample: Count | None = None
    """Use only this many training rows, as `--sample` does."""
    train_per_class: Count | None = None
    """Classifiers see this many rows of each class; the pipeline sees all training rows."""
    validation_folds: Annotated[int, Field(ge=2)] | None = None
    """Tune by cross-validation within the training rows; by default in 5 folds."""
    validation_size: Fraction | None = None
    """Tune on one held-out share of the training rows instead."""
    tune_each_point: bool = True
    """If false, a sweep that one training serves gets the one setting that is best on average."""
    metrics: Annotated[list[MetricName], Field(min_length=1)] | None = None
    """Further columns of the results. Tuning goes by the first; without any, by accuracy or R²."""
    permutations: Count | None = None
    """Add a permutation test with this many shuffles of the labels."""
    test_cohort: bool | None = None
    """In a comparison, split only the training rows, and score the data set's test rows once."""


class Config(_Section):
    """One experiment. In a file, `extends: CONFIG` starts from another, by name or path."""

    version: Literal[1] = 1
    """The version of the config format."""
    name: Annotated[str, matching(r"\w[\w .+-]{0,199}", "a short name of letters, digits and ._+-")]
    """Names the results folder; by default the file's name."""
    description: str = ""
    """The title of tables and figures."""
    dataset: dict[str, Any]
    """A `source` with its keys, or just a source. A `name` is what the results call it.
    `independent_rows: true` splits as published protocols do: it may part a subject's rows and
    copies of a row, and so flatters the scores."""
    pipeline: list[Annotated[dict[str, dict[str, Any]], Field(min_length=1, max_length=1)]] = []
    """The steps that make the features, in order. Each is a name, or a name with its keys. A name
    such as `sklearn.PCA` or `lab.Mine` is a transformer of scikit-learn or of a plugin."""
    classifiers: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    """The rows of the table, each with its keys. A row's name is its type unless `type` says. A
    type such as `sklearn.SVC` or `lab.Mine` is an estimator of scikit-learn or of a plugin."""
    evaluation: Evaluation = Evaluation()
    """How the rows are split, and how the classifiers are tuned and scored."""
    memory_gb: Positive | None = None
    """Keep the run within this much memory."""
    device: DeviceName = None
    """Compute with torch on `cuda`, `cuda:1` or `cpu`, as `--device` does."""
    shard: bool | None = None
    """Spread the rows of each linear SVM and R2SVM over a cluster, as `--shard` does."""
    sweep: dict[str, Any] = {}
    """Dotted keys, each with a list or range of values. Every combination gets a row."""
    figures: list[str] = []
    """The figures to draw beside that of the accuracy."""
    claims: list[Claim] = []
    """Statements about the results, which the report puts to the test."""
    comparison: bool | None = None
    """Add the paired tests and the finding that `r2mkl compare` gives."""

    @field_validator("dataset", mode="before")
    @classmethod
    def _source_by_name(cls, dataset: Any) -> Any:
        return {"source": dataset} if isinstance(dataset, str) else dataset

    @field_validator("pipeline", mode="before")
    @classmethod
    def _steps_by_name(cls, steps: Any) -> Any:
        return _listed_steps(steps)

    @field_validator("classifiers", mode="before")
    @classmethod
    def _classifiers_by_name(cls, classifiers: Any) -> Any:
        return _with_params(classifiers)

    @property
    def source(self) -> Component:
        params = {key: value for key, value in self.dataset.items() if key not in DATASET_KEYS}
        return Component(SOURCES, str(self.dataset["source"]), params, ("dataset",))

    @property
    def steps(self) -> list[Component]:
        """All steps in their written order, those inside the branches too."""
        return list(_components(self.pipeline, ("pipeline",)))

    @property
    def branching(self) -> tuple[int, list[str]] | None:
        """Where in the pipeline it branches, and into which views."""
        found = [(at, list(s[BRANCHING])) for at, s in enumerate(self.pipeline) if BRANCHING in s]
        return found[0] if found else None

    def column_selection(self, classifier: str) -> ColumnSelection:
        written = self.classifiers[classifier]
        return ColumnSelection(
            **{key: written[key] for key in parameter_names(ColumnSelection) if key in written}
        )

    def classifier(self, name: str) -> Component:
        written = self.classifiers[name]
        params = {key: value for key, value in written.items() if key not in CLASSIFIER_KEYS}
        return Component(CLASSIFIERS, str(written.get("type", name)), params, ("classifiers", name))

    def training_only(self, names: Container[str]) -> "Config":
        """Keep the classifiers `names`, and drop the figures and claims, which concern a report."""
        classifiers = {name: own for name, own in self.classifiers.items() if name in names}
        return self.model_copy(update={"classifiers": classifiers, "figures": [], "claims": []})

    def seen_by(self, classifier: str) -> "Config":
        """Leave out the steps and branches whose output a classifier does not get."""
        steps = self.pipeline[: self.n_steps_for(classifier)]
        config = self.model_copy(update={"pipeline": steps})
        if config.branching is None:
            return config
        at, views = config.branching
        with blame("classifiers", classifier):
            if not (kept := self.column_selection(classifier).among(views)):
                return config
        steps[at] = {
            BRANCHING: {view: steps[at][BRANCHING][view] for view in views if view in kept}
        }
        written = self.classifiers[classifier] | {"views": kept, "without": []}
        return config.model_copy(update={"classifiers": self.classifiers | {classifier: written}})

    def n_steps_for(self, classifier: str) -> int:
        """Count the steps whose output a classifier gets: all, or those up to its `after`."""
        last, types = (
            self.classifiers[classifier].get("after"),
            [next(iter(s)) for s in self.pipeline],
        )
        if last == NO_STEPS:
            return 0
        if last is not None and last not in types:
            problem = unknown("step of this pipeline", last, [*types, NO_STEPS])
            raise ConfigError(("classifiers", classifier, "after"), problem)
        return len(types) if last is None else types.index(last) + 1


def _components(steps: Any, key: Key) -> Iterator[Component]:
    if not isinstance(steps, list):
        raise ConfigError(key, f"the view {key[-1]!r} must be a list of steps; got {steps!r}")
    for index, step in enumerate(steps):
        if not (isinstance(step, dict) and [type(params) for params in step.values()] == [dict]):
            raise ConfigError((*key, index), f"a step is a name with its keys; got {step!r}")
        ((kind, params),) = step.items()
        if kind != BRANCHING:
            yield Component(STEPS, kind, params, (*key, index, kind))
        elif len(key) > 1 or any(BRANCHING in earlier for earlier in steps[:index]):
            raise ConfigError((*key, index, kind), "a pipeline can branch into views only once")
        elif not params:
            raise ConfigError((*key, index, kind), "views needs a name and steps for each view")
        else:
            for view, own in params.items():
                yield from _components(own, (*key, index, kind, view))


def _listed_steps(steps: Any) -> Any:
    """Spell out each step, also in the branches, where one step or none needs no list."""
    if not isinstance(steps, list):
        return steps
    listed = list(map(_with_params, steps))
    for step in listed:
        if isinstance(step, dict) and isinstance(branches := step.get(BRANCHING), dict):
            step[BRANCHING] = {
                view: _listed_steps([own] if isinstance(own, str | dict) else own or [])
                for view, own in branches.items()
            }
    return listed


def _with_params(named: Any) -> Any:
    """Read `name` and `name:` as `name: {}`."""
    if isinstance(named, dict):
        return {name: {} if params is None else params for name, params in named.items()}
    return {named: {}} if isinstance(named, str) else named
