"""A whole trained pipeline, from a user's files to predictions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError, suspecting
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.new_inputs import NewInputs, read_inputs
from r2mkl.datasets.table_inputs import describe_columns, read_rows
from r2mkl.features.speech.frames import Frames
from r2mkl.features.steps import transformed
from r2mkl.models.calibration import Calibrator, with_most_probable
from r2mkl.models.scores import decision_scores, predicts_numbers
from r2mkl.rows.lazy import tiles

_BATCH_ROWS = 8192  # their features are all that is held at once
_BALANCED = 2  # the largest ratio of class sizes at which class weights hardly move a boundary
_TAKES = {
    "audio": "`Frames`",
    "images": "a list or array of images",
    "sparse rows": "a sparse matrix or a 2-D array, with the columns of training",
    "table": "a data frame, such as frame.iloc[[0]] for one row, or a 2-D array",
}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained pipeline that reads new rows as its training rows were read.

    `r2mkl fit` saves one, and `fit_model` returns one. A model of tables gives the same answers for
    a file, a data frame, its `to_numpy()` and lists of rows, all of which hold categories as they
    are written. The columns of a file or frame are matched by name. Those of an array are in the
    order of training, with or without the label, the ID and the columns that the model ignores.
    Values far outside the training range get a warning that names their column and rows.

    Attributes
    ----------
    steps : list of transformers
        The fitted pipeline.
    estimator : estimator
        The fitted classifier or regressor at its end.
    calibrator : Calibrator or None
        What turns scores into probabilities, if the model was fitted with them.
    inputs : dict
        The form of the training files, and for a table the range of each column.
    about : dict
        The classifier's name, the hyperparameters that validation chose, and their score.
    predicts_most_probable : bool
        Whether `predict` follows the calibrator instead of the estimator, as in model files of the
        formats 1 and 2.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from r2mkl import fit_model
    >>> model = fit_model({"dataset": "iris", "classifiers": {"nearest_neighbour": {}}})
    >>> frame = load_iris(as_frame=True).data.iloc[[0, -1]]
    >>> model.predict(frame).tolist()
    ['setosa', 'virginica']
    >>> model.predict(frame.to_numpy()).tolist()
    ['setosa', 'virginica']
    """

    steps: Sequence[Any]
    estimator: Any
    calibrator: Calibrator | None
    inputs: dict[str, Any]
    about: dict[str, Any]
    predicts_most_probable: bool = False

    @classmethod
    def around(cls, saved: Any) -> "Model":
        """Make a model of what `load_model` gave, which may be a bare estimator of tables."""
        if isinstance(saved, Model):
            return saved
        if not (hasattr(saved, "predict") and hasattr(saved, "n_features_in_")):
            raise InputError(f"this {type(saved).__name__} predicts no table; use it from Python")
        names = list(getattr(saved, "feature_names_in_", ()))
        inputs = describe_columns(names, saved.n_features_in_)
        return cls(steps=[], estimator=saved, calibrator=None, inputs=inputs, about={})

    def __repr__(self) -> str:
        return f"Model({', '.join(f'{key}={value!r}' for key, value in self.about.items())})"

    @property
    def classes_(self) -> Array:
        """The labels, sorted, of shape (n_classes,). Those of a file are numbers if so written."""
        return self._typed(self.estimator.classes_)[self._class_order]

    def predict(self, X: Any) -> Array:
        """Return the class or the number for each row, of shape (n_samples,)."""
        with self._rows(X) as rows:
            return self._typed(self._predictions(rows))

    def decision_function(self, X: Any) -> Floats:
        """Return shape (n_samples, n_classes), or (n_samples,) for the second of two classes."""
        with self._rows(X) as rows:
            scores = self._scores(rows)
        if scores.ndim == 2:
            return scores[:, self._class_order]
        return scores if self._class_order[0] == 0 else -scores

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities of shape (n_samples, n_classes), in the order of `classes_`.

        The class that `predict` gives is the most probable one, unless class weights have moved
        the boundary to find a rare class: the probabilities still follow the real frequencies.
        """
        with self._rows(X) as rows:
            return self._probabilities(rows)[:, self._class_order]

    def predict_files(self, *files: str | PathLike[str], **options: Any) -> pd.DataFrame:
        """Return the table that `r2mkl predict` prints for these files.

        Parameters
        ----------
        *files : str or path
            Tables, each perhaps as `view=path`; or images, recordings and their folders.
        **options
            The command's flags, such as `id` or `sheet`.

        Returns
        -------
        DataFrame
            A row for each sample: what names it, its `prediction`, and any `p(CLASS)`. If some
            values are far outside the training range, a last column names theirs in each row.
        """
        table = self.prediction_table(self.read(*files, **options))
        return table.assign(prediction=self._typed(table["prediction"].to_numpy()))

    def read(self, *files: str | PathLike[str], **options: Any) -> NewInputs:
        """Read the arguments of `predict_files`, for `prediction_table`."""
        if not files or not all(isinstance(file, str | PathLike) for file in files):
            raise InputError(
                "predict_files takes each file's name as an argument of its own, as in "
                "predict_files(*names); `predict` takes data frames and arrays"
            )
        return read_inputs(self.inputs, [fspath(file) for file in files], **options)

    def prediction_table(self, new: NewInputs) -> pd.DataFrame:
        """Return the table of `predict_files`, with the classes spelt as in the training file."""
        answers = {"prediction": self._predictions(new.X)}
        if self.calibrator is not None:
            shares = self._probabilities(new.X)
            answers |= {f"p({self.estimator.classes_[n]})": shares[:, n] for n in self._class_order}
        keys = {f"{name} (id)" if name in answers else name: own for name, own in new.keys.items()}
        return pd.DataFrame(keys | answers | new.doubts)

    def answers(self, X: Any) -> tuple[Array, Floats | None, Floats | None]:
        """Return the predictions, decision scores and probabilities of rows that `read` gave.

        The last two have a column for each of `estimator.classes_`, but two classes have one of
        scores. They are None if the model has none.
        """
        if predicts_numbers(self.estimator):
            return self._predictions(X), None, None
        scores = self._scores(X)
        probabilities = self._probabilities(X) if self._has_probabilities else None
        return self._predictions(X), scores.reshape(len(scores), -1), probabilities

    @property
    def _has_probabilities(self) -> bool:
        return self.calibrator is not None or hasattr(self.estimator, "predict_proba")

    def _typed(self, labels: Array) -> Array:
        """Turn the texts that the estimator learnt from a file into the values that they spell."""
        kind = self.inputs.get("schema", {}).get("label_type", "str")
        if kind == "bool":
            return np.char.lower(labels.astype(str)) == "true"
        return labels if kind == "str" else labels.astype(str).astype(kind)

    @property
    def _class_order(self) -> Ints:
        return np.argsort(self._typed(self.estimator.classes_))

    def _predictions(self, X: Any) -> Array:
        if self.predicts_most_probable:
            return self.estimator.classes_[self._probabilities(X).argmax(axis=1)]
        return self._in_batches(lambda rows: np.ravel(self.estimator.predict(rows)), X)

    def _scores(self, X: Any) -> Floats:
        if predicts_numbers(self.estimator):
            raise InputError("this model has no decision_function; call predict")
        classes = self.estimator.classes_
        return self._in_batches(lambda rows: decision_scores(self.estimator, rows, classes), X)

    def _probabilities(self, X: Any) -> Floats:
        if not self._has_probabilities:
            raise InputError("this model has no probabilities; fit it with --probabilities")
        if self.calibrator is None:
            return self._in_batches(self.estimator.predict_proba, X)
        probabilities = self.calibrator.predict_proba(self._scores(X))
        is_weighted = self.estimator.get_params(deep=False).get("class_weight") is not None
        has_rare_class = self.inputs.get("imbalance", 1) > _BALANCED
        if self.predicts_most_probable or (is_weighted and has_rare_class):
            return probabilities
        chosen = np.searchsorted(self.estimator.classes_, self._predictions(X))
        return with_most_probable(probabilities, chosen)

    @contextmanager
    def _rows(self, X: Any) -> Iterator[Any]:
        """Give what a caller passed as the pipeline takes it, and blame it for any failure."""
        if isinstance(X, str | PathLike):
            raise InputError(f"X must be rows; to read a file, call predict_files({fspath(X)!r})")
        problem = f"the model cannot predict this {type(X).__name__}"
        with suspecting(problem, f"give it {_TAKES[self.inputs['kind']]}"):
            yield read_rows(self.inputs, X) if self.inputs["kind"] == "table" else X

    def _in_batches(self, answer: Callable[[Any], Array], X: Any) -> Array:
        is_long = isinstance(X, np.ndarray | Frames) and len(X) > _BATCH_ROWS
        batches = (X[rows] for rows in tiles(len(X), _BATCH_ROWS)) if is_long else [X]
        return np.concatenate([answer(self.features(batch)) for batch in batches])

    def features(self, X: Any) -> Any:
        """Return rows that `read` gave as the estimator takes them."""
        X, names = transformed(self.steps, X), getattr(self.estimator, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names)
