"""The record of every sample: in which fold it was tested, and what each classifier said."""

from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.types import Ints
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.predictions import Prediction, TestSet


def sample_numbers(results: Results) -> pd.DataFrame | None:
    """Give a line for each test row of each run. Rows and groups are numbered from 1."""
    runs = results.table.reindex(columns=["repeat", "fold", "classifier"]).to_dict("records")
    frames = [
        pd.DataFrame(_identity(each.test) | run | _answers(each))
        for run, each in zip(runs, results.predictions, strict=False)
        if each
    ]
    if not frames:
        return None
    lines = pd.concat(frames)
    if "group" in lines:
        lines["group"] = 1 + np.unique(lines["group"], return_inverse=True)[1]
    return lines


def _identity(test: TestSet) -> dict[str, Any]:
    columns: dict[str, Any] = {} if test.ids is None else {"id": test.ids}
    columns["row"] = test.rows.astype(int) + 1
    if test.groups is not None:
        columns["group"] = _first_rows(test.rows, test.groups)
    return columns


def _first_rows(rows: Ints, groups: Ints) -> Ints:
    """A group's code holds within one test set; its first row is the same in all of them."""
    return pd.Series(rows.astype(int)).groupby(groups).transform("min").to_numpy()


def _answers(prediction: Prediction) -> dict[str, Any]:
    test, scores = prediction.test, prediction.scores
    if not len(test.classes):  # as text, a number keeps all of its digits
        return {"truth": test.labels.astype(str), "prediction": prediction.codes.astype(str)}
    names = test.classes.astype(str)
    columns = {"truth": names[test.labels], "prediction": names[prediction.codes]}
    if scores is not None:
        scored = names[-scores.shape[1] :]
        columns |= {f"score_{name}": own for name, own in zip(scored, scores.T, strict=True)}
    if (shares := prediction.probabilities) is not None:
        columns |= {f"p({name})": own for name, own in zip(names, shares.T, strict=True)}
    return columns
