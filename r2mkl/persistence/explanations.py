"""The columns behind each of a saved model's predictions."""

from functools import reduce

import numpy as np
import pandas as pd

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.datasets.new_inputs import NewInputs
from r2mkl.datasets.tables.columns.schema import Schema
from r2mkl.features.steps import layout_after
from r2mkl.persistence.model import Model

_MOST_REASONS = 3


def explanation_table(model: Model, new: NewInputs) -> pd.DataFrame:
    """Give each row's three most telling columns, as `column_<k>` and `contribution_<k>`.

    A contribution is in the target's units. For classes it is what the column adds to the score of
    the predicted class, which is about its probability; a negative one speaks against that class.
    """
    if not capabilities_of(model.estimator).importances:
        raise InputError(
            f"a {type(model.estimator).__name__} cannot explain its predictions; fit the model "
            "with --classifier auto_mkl"
        )
    contributions = model.estimator.explain(model.features(new.X)).contributions
    names = np.array(_names(model, contributions.shape[1]))
    order = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :_MOST_REASONS]
    table = {}
    for rank, columns in enumerate(order.T, start=1):
        table[f"column_{rank}"] = names[columns]
        table[f"contribution_{rank}"] = contributions[np.arange(len(columns)), columns]
    return pd.DataFrame(table)


def _names(model: Model, n_columns: int) -> list[str]:
    """Name the columns that the estimator gets."""
    is_table = model.inputs["kind"] == "table"
    layout = Schema.model_validate(model.inputs["schema"]).layout() if is_table else Layout()
    layout = reduce(lambda before, step: layout_after(step, before), model.steps, layout)
    return list(layout.names) or [f"x{column}" for column in range(n_columns)]
