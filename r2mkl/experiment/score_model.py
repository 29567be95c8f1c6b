"""A saved model against labelled rows, as the results of a test cohort."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from r2mkl import __version__
from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.cohorts import sample_digests, shifted_columns
from r2mkl.datasets.new_inputs import NewInputs
from r2mkl.datasets.tables.columns.schema import Schema
from r2mkl.datasets.tables.columns.training import GroupColumn
from r2mkl.datasets.tables.new_rows.assembly import NewRows
from r2mkl.datasets.tables.new_rows.held_out import labels_of
from r2mkl.experiment.cohort import refuse_shared
from r2mkl.experiment.metrics import CLASS_METRICS, NUMBER_METRICS
from r2mkl.experiment.results.files import FORMAT_VERSION, Results
from r2mkl.experiment.results.predictions import Prediction, TestSet
from r2mkl.models.scores import predicts_numbers
from r2mkl.persistence.model import Model


def score_model(
    model: Model, new: NewInputs, name: str, label: str | None = None, groups: str | None = None
) -> Results:
    """Predict the labelled ones of the rows `new`, which the results call `name`.

    `label` and `groups` name their columns, if not as in training. Intervals allow for the groups.
    """
    rows, test = _test_set(model, new, label, groups)
    described = {"name": name, "shape": [len(rows), *new.X.shape[1:]], "fingerprint": test.key}
    if new.table is not None and (training := model.inputs.get("training")):
        X, layout = new.table.X[rows], Schema.model_validate(model.inputs["schema"]).layout()
        _require_unseen(training, X, test.ids)
        described["shifted_columns"] = shifted_columns(training, X, layout)
    prediction = _prediction(model, new.X[rows], test)
    classifier = model.about.get("classifier", type(model.estimator).__name__)
    metrics = CLASS_METRICS if len(test.classes) else NUMBER_METRICS
    line = {"experiment": "score", "dataset": name, "classifier": classifier, "repeat": 0}
    line |= {"accuracy": None} | {metric: prediction.measure(metric) for metric in metrics}
    line |= {"n_train": model.about.get("n_train"), "n_test": len(rows), "status": "ok"}
    line |= dict.fromkeys(["n_selected", "fit_seconds", "converged", "chosen", "caveat"])
    config = {
        "name": "score",
        "description": f"A saved model on {name}",
        "evaluation": {"test_cohort": True},
        "figures": ["confusion"] if len(test.classes) else [],
        "comparison": True,
    }
    record = {
        "format_version": FORMAT_VERSION,
        "axes": [],
        "metrics": list(metrics),
        "versions": {"r2mkl": __version__},
        "data": [described],
    }
    return Results(config, pd.DataFrame([line]).convert_dtypes(), record, predictions=[prediction])


def _test_set(
    model: Model, new: NewInputs, label: str | None, groups: str | None
) -> tuple[Ints, TestSet]:
    """Return which rows have a label, and those labels."""
    classes = None if predicts_numbers(model.estimator) else model.estimator.classes_.astype(str)
    codes = None
    if new.table is not None:
        rows, y = labels_of(new.table, label or model.inputs["schema"]["label"], classes)
        ids, codes = new.table.ids, _groups(model, new.table, rows, groups)
    elif model.inputs["kind"] == "images" and classes is not None and not (label or groups):
        ids = new.keys["file"]
        rows, y = np.arange(len(ids)), np.array([_class_folder(file, classes) for file in ids])
    else:
        raise InputError("score takes tables with a label column, or a folder of class folders")
    return rows, TestSet(
        rows=rows,
        n_others=model.about.get("n_train", 0),
        classes=y[:0] if classes is None else classes,
        labels=y if classes is None else pd.Index(classes).get_indexer(y),
        groups=codes,
        ids=None if ids is None else ids[rows],
    )


def _groups(model: Model, table: NewRows, rows: Ints, name: str | None) -> Ints | None:
    """Number the groups of some `rows`. In the column of training, none may be a training row's."""
    schema = model.inputs["schema"]
    trained = schema.get("groups")  # that of sparse rows names none
    if name and name != trained:
        names = GroupColumn(name).read(table.column(name).rows(rows))
    elif trained and (name or any(sheet.find(trained) for sheet in table.sheets)):
        column = GroupColumn(trained, is_named=bool(name), by_stem=schema["groups_by_stem"])
        names = column.read(table.column(trained).rows(rows))
        is_known = np.isin(sample_digests(names), model.inputs["training"]["groups"])
        refuse_shared(is_known, names, repr(trained))
    else:
        return None
    return np.unique(names, return_inverse=True)[1]


def _class_folder(file: str, classes: Sequence[str] | Array) -> str:
    for folder in Path(file).absolute().parents:
        if folder.name in classes:
            return folder.name
    raise InputError(f"{file} is in no folder that is named after a class: {quoted(classes)}")


def _require_unseen(training: dict[str, Array], X: Array, ids: Array | None) -> None:
    if ids is not None:
        refuse_shared(np.isin(sample_digests(ids), training["ids"]), ids, "ID")
    refuse_shared(np.isin(sample_digests(X), training["rows"]), ids, "values")


def _prediction(model: Model, X: Any, test: TestSet) -> Prediction:
    predicted, scores, probabilities = model.answers(X)
    if not len(test.classes):
        return Prediction(test, predicted)
    codes = pd.Index(test.classes).get_indexer(predicted.astype(str))
    return Prediction(test, codes, scores=scores, probabilities=probabilities)
