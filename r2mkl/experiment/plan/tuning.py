"""Hyperparameter tuning: the candidates, the rows that judge them, and which one wins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.experiment.metrics import METRICS
from r2mkl.experiment.plan.pipeline import FeaturePlan
from r2mkl.experiment.plan.splits import Holdout


class Winner(NamedTuple):
    """A candidate's index, its best value of the path parameter, and their validation score."""

    candidate: int
    path_value: Any
    score: float | None


@dataclass(frozen=True)
class Tuning:
    """A grid search within the training rows of one split.

    Attributes
    ----------
    grid
        The values of each tuned parameter. The path parameter is not among them, since one
        training serves all its values.
    holdouts
        The validation splits; none if nothing needs them.
    holdout_features
        The pipeline fitted on each holdout's own rows, if it may learn from labels; or else none.
    metric
        The name of what says which candidate is best.
    each_point
        If false, all points of a sweep along the path get the candidate that is best on average.
    """

    grid: Mapping[str, Sequence[Any]]
    holdouts: Sequence[Holdout]
    holdout_features: Sequence[FeaturePlan]
    metric: str
    each_point: bool

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        names = sorted(self.grid)
        combinations = product(*(self.grid[name] for name in names))
        return [dict(zip(names, values, strict=True)) for values in combinations]

    def winners(
        self, measured: Sequence[Floats], path: Sequence[Any], points: Sequence[Sequence[Any]]
    ) -> list[Winner]:
        """Return the best for each of `points`; the first listed wins a tie.

        `measured` has each candidate's scores along `path`, or is empty if there was no choice. A
        point lists the values of the path that are open to it.
        """
        if not measured:
            return [Winner(0, values[0], None) for values in points]
        sign = METRICS[self.metric].sign
        scores = np.nan_to_num(sign * np.array(measured), nan=-np.inf)  # (candidates, path)
        tables = [scores[:, [path.index(value) for value in values]] for values in points]
        merits = np.array([table.max(axis=1) for table in tables])  # (points, candidates)
        if not self.each_point:
            merits[:] = merits.mean(axis=0)
        winners = []
        for values, table, best in zip(points, tables, merits.argmax(axis=1), strict=True):
            value = values[table[best].argmax()]
            winners.append(Winner(int(best), value, float(measured[best][path.index(value)])))
        return winners
