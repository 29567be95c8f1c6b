"""A job: one classifier on one split, from its validation trials to its final training."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.cost import Cost
from r2mkl.core.types import Array, Floats
from r2mkl.experiment.config.column_choice import Reach
from r2mkl.experiment.config.figures import probe_of
from r2mkl.experiment.metrics import METRICS
from r2mkl.experiment.plan.pipeline import Features
from r2mkl.experiment.plan.splits import Holdout
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.tasks.train import Predict, Probe, Validate

_FIT_OVERHEAD = 2e9  # the interpreter's share of any training, as matrix-product work


@dataclass(frozen=True)
class Cell:
    """A row of the results to be: its identifying columns, and the path values to choose from."""

    columns: dict[str, Any]
    options: Sequence[Any]
    position: int = field(compare=False)


@dataclass(frozen=True)
class Choice:
    """What validation chose for a cell. Stage `stage` of `training` is `estimator`, fitted."""

    cell: Cell
    settings: dict[str, Any]
    validation_score: float | None
    training: Predict
    stage: int
    probes: dict[str, Probe]
    estimator: Any

    @property
    def tasks(self) -> list[Task]:
        return [self.training, *self.probes.values()]


@dataclass(frozen=True)
class Job:
    """`grid` lists the values of each tuned parameter but the path's, which the cells hold.

    Unless `tune_each_cell`, all cells get the candidate that does best on average over them. The
    first of `metrics` says what is best.
    """

    name: str
    features: Features
    estimator: Any
    grid: Mapping[str, Sequence[Any]]
    holdouts: Sequence[Holdout]
    tune_each_cell: bool
    figures: Sequence[str]
    cells: list[Cell] = field(default_factory=list)
    reach: Reach = field(default_factory=Reach)
    metrics: Sequence[str] = ("accuracy",)

    @property
    def is_sharded(self) -> bool:
        can_shard = capabilities_of(self.estimator).shards and self.reach == Reach()
        return self.features.task.sharded and can_shard

    @property
    def groups(self) -> Array | None:
        """The training rows' groups, if there are any and the estimator takes them."""
        groups = self.features.data.groups
        if groups is None or not capabilities_of(self.estimator).groups:
            return None
        return groups[self.features.split.train]

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        names = sorted(self.grid)
        combinations = product(*(self.grid[name] for name in names))
        return [dict(zip(names, values, strict=True)) for values in combinations]

    @cached_property
    def values(self) -> list[Any]:
        return list(dict.fromkeys(value for cell in self.cells for value in cell.options))

    @cached_property
    def trials(self) -> list[Validate]:
        """One task for each candidate, or none if there is nothing to choose."""
        if not self.holdouts:
            return []
        sizes = [len(fit) for fit, _ in self.holdouts]
        trial = self.values, self.holdouts, self.metrics[0]
        return [
            Validate(
                *self._task_fields(candidate, self.values, sizes),
                *trial,
                sharded=self.is_sharded,
                groups=self.groups,
            )
            for candidate in self.candidates
        ]

    def choose(self, measured: Sequence[Floats]) -> list[Choice]:
        """Pick each cell's best from what the trials measured; the first listed wins a tie."""
        picks = self._picks(measured)
        trainings = {
            index: self._training(index, [value for other, value, _ in picks if other == index])
            for index in {index for index, _, _ in picks}
        }
        choices = []
        for cell, (index, value, score) in zip(self.cells, picks, strict=True):
            whole = self.candidates[index] | self._path_setting(value)
            tuned = whole if len(cell.options) > 1 else self.candidates[index]
            probes = {name: self._probe(name, whole, value) for name in self.figures}
            stage = trainings[index].values.index(value)
            training, estimator = trainings[index], self._with(whole)
            choices.append(Choice(cell, tuned, score, training, stage, probes, estimator))
        return choices

    def _picks(self, measured: Sequence[Floats]) -> list[tuple[int, Any, float | None]]:
        """Return each cell's candidate, path value and validation score."""
        if not measured:
            return [(0, cell.options[0], None) for cell in self.cells]
        columns = [[self.values.index(value) for value in cell.options] for cell in self.cells]
        sign = METRICS[self.metrics[0]].sign
        tables = [sign * np.array(measured)[:, own] for own in columns]  # (candidates, options)
        merits = np.array([table.max(axis=1) for table in tables])  # (cells, candidates)
        if not self.tune_each_cell:
            merits[:] = merits.mean(axis=0)
        return [
            (int(best), cell.options[table[best].argmax()], sign * float(table[best].max()))
            for cell, table, best in zip(self.cells, tables, merits.argmax(axis=1), strict=True)
        ]

    def _training(self, candidate: int, values: Sequence[Any]) -> Predict:
        rows = self.features.split.labelled
        fields = self._task_fields(self.candidates[candidate], values, [len(rows)])
        scored = any(METRICS[name].needs_scores for name in self.metrics)
        classes = self.features.data.classes if scored else None
        return Predict(*fields, values, rows, classes, sharded=self.is_sharded, groups=self.groups)

    def _probe(self, name: str, settings: dict[str, Any], value: Any) -> Probe:
        rows = self.features.split.labelled
        return Probe(*self._task_fields(settings, [value], [len(rows)]), rows, probe_of(name))

    def _path_setting(self, value: Any) -> dict[str, Any]:
        path = capabilities_of(self.estimator).path
        return {path: value} if path else {}

    def _task_fields(
        self, settings: dict[str, Any], values: Sequence[Any], sizes: Sequence[int]
    ) -> tuple[str, tuple[str], Cost, Any, Reach]:
        """Describe trainings with `settings` along `values`, one on each of `sizes` rows."""
        features = self.features
        longest = max(values, key=lambda value: np.inf if value is None else value)
        heaviest = self._with(settings | self._path_setting(longest))
        fit = features.training_cost(heaviest, max(sizes), self.reach)
        cost = replace(fit, flops=(fit.flops + _FIT_OVERHEAD) * len(sizes))
        words = [self.name, *(f"{name}={value}" for name, value in settings.items())]
        label = f"{' '.join(words)} on {features.task.label}"
        return label, (features.task.key,), cost, self._with(settings), self.reach

    def _with(self, settings: dict[str, Any]) -> Any:
        return copy(self.estimator).set_params(**settings)
