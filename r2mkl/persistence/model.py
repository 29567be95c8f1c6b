"""A whole trained pipeline, from a user's files to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError, suspecting
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.new_inputs import describe_columns, read_frame, read_inputs
from r2mkl.features.speech.frames import Frames
from r2mkl.features.steps import transformed
from r2mkl.models.calibration import Calibrator
from r2mkl.rows.lazy import tiles

_BATCH_ROWS = 8192  # their features are all that is held at once
_TAKES = {
    "audio": "`Frames`",
    "images": "a list or array of images",
    "table": "a data frame, such as frame.iloc[[0]] for one row, or a 2-D array of numbers",
}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `r2mkl fit` saves, and `fit_model` returns.

    `X` is a data frame, whose columns are matched by name, or rows as the first step takes them.

    Attributes
    ----------
    steps, estimator
        The fitted pipeline, and the classifier or regressor at its end.
    calibrator
        Turns scores into probabilities, if the model was fitted with them.
    inputs
        The form of the training files.
    about
        The classifier's name, what validation chose, and the score of that choice.
    """

    steps: Sequence[Any]
    estimator: Any
    calibrator: Calibrator | None
    inputs: dict[str, Any]
    about: dict[str, Any]

    @classmethod
    def around(cls, saved: Any) -> "Model":
        """Make a model of what `load_model` gave, which may be a bare estimator of tables."""
        if isinstance(saved, Model):
            return saved
        if not (hasattr(saved, "predict") and hasattr(saved, "n_features_in_")):
            raise InputError(f"this {type(saved).__name__} predicts no table; use it from Python")
        names = list(getattr(saved, "feature_names_in_", ()))
        return cls([], saved, None, describe_columns(names, saved.n_features_in_), {})

    def __repr__(self) -> str:
        return f"Model({', '.join(f'{key}={value!r}' for key, value in self.about.items())})"

    @property
    def classes_(self) -> Array:
        return self.estimator.classes_

    def predict(self, X: Any) -> Array:
        """Return shape (samples,). With probabilities, that is the most probable class."""
        if self.calibrator is None:
            return self._answer("predict", X)
        return self._likeliest(self.predict_proba(X))

    def decision_function(self, X: Any) -> Floats:
        return self._answer("decision_function", X)

    def predict_proba(self, X: Any) -> Floats:
        """Return shape (samples, classes), in the order of `classes_`."""
        if self.calibrator is None:
            raise InputError("this model has no probabilities; fit it with --probabilities")
        return self.calibrator.predict_proba(self.decision_function(X))

    def predict_files(self, *files: str | PathLike[str], **options: Any) -> pd.DataFrame:
        """Return what `r2mkl predict` prints. `options` are its flags, such as `id` or `sheet`."""
        if not files or not all(isinstance(file, str | PathLike) for file in files):
            raise InputError(
                "predict_files takes each file's name as an argument of its own, as in "
                "predict_files(*names); `predict` takes data frames and arrays"
            )
        new = read_inputs(self.inputs, [fspath(file) for file in files], **options)
        if self.calibrator is None:
            answers = {"prediction": self._output("predict", new.X)}
        else:
            shares = self.calibrator.predict_proba(self._output("decision_function", new.X))
            answers = {"prediction": self._likeliest(shares)}
            answers |= {f"p({c})": own for c, own in zip(self.classes_, shares.T, strict=True)}
        keys = {f"{name} (id)" if name in answers else name: own for name, own in new.keys.items()}
        return pd.DataFrame(keys | answers)

    def _likeliest(self, probabilities: Floats) -> Array:
        return self.classes_[probabilities.argmax(axis=1)]

    def _answer(self, method: str, X: Any) -> Array:
        """As `_output`, for an `X` that a caller made, and so may be anything."""
        if not hasattr(self.estimator, method):
            raise InputError(f"this model has no {method}; call predict")
        if isinstance(X, str | PathLike):
            raise InputError(f"X must be rows; to read a file, call predict_files({fspath(X)!r})")
        problem = f"the model cannot predict this {type(X).__name__}"
        with suspecting(problem, f"give it {_TAKES[self.inputs['kind']]}"):
            return self._output(method, X)

    def _output(self, method: str, X: Any) -> Array:
        if isinstance(X, pd.DataFrame) and self.inputs["kind"] == "table":
            X = read_frame(self.inputs, X)
        is_long = isinstance(X, np.ndarray | Frames) and len(X) > _BATCH_ROWS
        batches = (X[rows] for rows in tiles(len(X), _BATCH_ROWS)) if is_long else [X]
        answer = getattr(self.estimator, method)
        return np.concatenate([answer(self._features(batch)) for batch in batches])

    def _features(self, X: Any) -> Any:
        X, names = transformed(self.steps, X), getattr(self.estimator, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names)
