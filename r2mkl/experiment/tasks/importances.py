"""The task that measures, on held-out rows, which views and columns a model needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.tasks.base import CacheView
from r2mkl.experiment.tasks.train import Training

_MOST_EFFECTS = 6


@dataclass(frozen=True, kw_only=True)
class MeasureImportances(Training):
    """Train an estimator that offers `importances` on the rows `labelled`, and read those.

    The entry has `column_name`, `_gain`, `_noise`, `_useful` and `_share`, of shape (columns,), and
    likewise for any views. `directions` has a column for each of `classes`, or one for a number.
    The k-th of `effect_columns` has the curve `effect<k>_values`, `effect<k>_predictions`.
    """

    labelled: Ints

    def _definition(self) -> tuple[Any, ...]:
        return *super()._definition(), self.labelled

    def _compute(self, cache: CacheView, *inputs: Entry) -> Entry:
        data = self._training_data(cache, inputs[0], self.groups)
        model, n_columns = data.fitted(self.labelled), data.X.shape[1]
        names = data.layout.names or [f"x{column}" for column in range(n_columns)]
        entry = _evidence("column", names, model.feature_evidence_)
        if model.column_groups:
            entry |= _evidence("view", list(model.column_groups), model.view_evidence_)
        is_for_classes = model.feature_directions_.ndim == 2
        return {
            **entry,
            **_effects(model, data.layout),
            "is_category": np.isin(np.arange(n_columns), list(data.layout.categories)),
            "directions": model.feature_directions_.reshape(n_columns, -1).astype(np.float32),
            "classes": model.classes_.astype(str) if is_for_classes else np.array([], str),
        }


def _evidence(kind: str, names: Any, evidence: Any) -> dict[str, Array]:
    return {
        f"{kind}_name": np.array(names, str),
        f"{kind}_gain": evidence.gain,
        f"{kind}_noise": evidence.noise,
        f"{kind}_useful": evidence.useful,
        f"{kind}_share": evidence.shares,
    }


def _effects(model: Any, layout: Layout) -> dict[str, Array]:
    """Give the partial dependence on the leading useful columns."""
    evidence = model.feature_evidence_
    order = np.argsort(-evidence.gain, kind="stable")
    leading = order[evidence.useful[order]][:_MOST_EFFECTS]
    entry = {"effect_columns": leading}
    for number, column in enumerate(leading.tolist()):
        effect = model.effect(column)
        values = effect.values
        if levels := layout.categories.get(column):
            values = np.array(levels, str)[values.astype(float).astype(np.intp)]
        entry[f"effect{number}_values"] = values
        entry[f"effect{number}_predictions"] = effect.predictions
    return entry
