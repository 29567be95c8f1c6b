"""A test cohort: everything is chosen on the training rows, and the cohort is scored once.

The training rows are cross-validated by a plan of their own, which holds no row of the cohort.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted, some
from r2mkl.core.types import Array
from r2mkl.datasets.cohorts import column_profile, shifted_columns
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.data import LoadedData
from r2mkl.experiment.plan.planner import Plan, make_plan
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import cross_validation_config
from r2mkl.experiment.results.predictions import Prediction
from r2mkl.features.speech.frames import Frames
from r2mkl.models.calibration import Calibrator


def cross_validation_plan(plan: Plan) -> Plan | None:
    """Plan the cross-validation on the training rows, if `plan` is that of a test cohort."""
    if not plan.config.evaluation.test_cohort:
        return None
    (loaded,) = plan.datasets
    config = Config.model_validate(cross_validation_config(plan.config.model_dump()))
    training = _training_part(config, loaded)
    return make_plan(config, lambda _: training)


def _training_part(config: Config, loaded: LoadedData) -> LoadedData:
    """Leave out the test cohort, which must share no sample with the other rows."""
    data = loaded.data
    if data.is_test is None or isinstance(data.X, Frames):
        raise InputError("evaluation.test_cohort needs tables or images with test rows; see `test`")
    _require_separate(data, data.is_test)
    kept = ~data.is_test
    by_row = {"X": data.X, "y": data.y, "groups": data.groups, "ids": data.ids}
    parts: dict[str, Any] = {name: own[kept] for name, own in by_row.items() if own is not None}
    training = LoadedData.of(config, replace(data, is_test=None, is_development=None, **parts))
    return replace(training, grouped_by=loaded.grouped_by)


def _require_separate(data: Dataset, is_test: Array) -> None:
    """Refuse a shared ID, and a shared group, which the copies of a row also form."""
    for names, cause in ((data.ids, "ID"), (data.groups, "values or group")):
        if names is not None:
            is_shared = np.isin(names[is_test], names[~is_test])
            refuse_shared(is_shared, None if data.ids is None else data.ids[is_test], cause)


def refuse_shared(is_shared: Array, ids: Array | None, cause: str) -> None:
    """Refuse a cohort in which any row `is_shared` with the training rows."""
    if len(rows := np.flatnonzero(is_shared)):
        which = some(map(str, rows + 1)) if ids is None else quoted(ids[rows])
        raise InputError(
            f"the test cohort has {counted(len(rows), 'row')} with the {cause} of a training row "
            f"({which}); a sample that is in both would flatter the score, so keep it in one"
        )


def with_cross_validation(plan: Plan, on_cohort: Results, on_training: Results) -> Results:
    """Join the two runs, and add the cohort's probabilities and its columns that have moved."""
    data, (described,) = plan.datasets[0].data, on_cohort.record["data"]
    if isinstance(data.X, np.ndarray) and data.X.ndim == 2 and data.is_test is not None:
        shifted = shifted_columns(
            column_profile(data.X[~data.is_test]), data.X[data.is_test], data.layout
        )
        described = described | {"shifted_columns": shifted}
    table = on_training.table
    predictions = [
        each and _calibrated(each, on_training.predictions_of(table[table["classifier"] == name]))
        for name, each in zip(on_cohort.table["classifier"], on_cohort.predictions, strict=True)
    ]
    return replace(
        on_cohort,
        record=on_cohort.record | {"data": [described]},
        predictions=predictions,
        weights=[],  # those of the folds say how stable they are
        cross_validation=on_training,
    )


def _calibrated(prediction: Prediction, held_out: list[Prediction]) -> Prediction:
    """Add probabilities, from a calibrator of the scores that training rows got out of fold."""
    scores = [each.scores for each in held_out if each.scores is not None]
    if prediction.scores is None or not scores:
        return prediction
    labels = np.concatenate([each.test.labels for each in held_out])
    if len(np.unique(labels)) < len(prediction.test.classes):
        return prediction
    calibrator = Calibrator().fit(np.vstack(scores), labels)
    return replace(prediction, probabilities=calibrator.predict_proba(prediction.scores))
