"""What any estimator predicts, asked for through scikit-learn's interface alone."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin, is_regressor

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats
from r2mkl.models.labels import ScoringClassifier, n_binary_problems


def predicts_numbers(estimator: Any) -> bool:
    """Whether it is a regressor. A class that lists BaseEstimator first lacks its mixin's tags."""
    return is_regressor(estimator) or isinstance(estimator, RegressorMixin)


def decision_scores(classifier: Any, X: Any, classes: Any) -> Floats:
    """Return shape (samples, classes), or (samples,) in favour of the second of two `classes`.

    Those are the sorted labels of its training. The methods are preferred as by scikit-learn's
    scorers `roc_auc` and `roc_auc_ovr`. A classifier that only predicts scores one or zero.
    """
    has_decisions = hasattr(classifier, "decision_function")
    prefers_decisions = len(classes) == 2 or isinstance(classifier, ScoringClassifier)
    if hasattr(classifier, "predict_proba") and not (has_decisions and prefers_decisions):
        scores = np.asarray(classifier.predict_proba(X))
    elif has_decisions:
        scores = np.asarray(classifier.decision_function(X))
    else:
        scores = np.equal.outer(np.ravel(classifier.predict(X)), classes).astype(float)
    if len(classes) == 2 and scores.ndim == 2:
        scores = scores[:, -1]
    if scores.size != len(scores) * n_binary_problems(len(classes)):
        raise InputError(
            f"{type(classifier).__name__} gives scores of shape {scores.shape}, and not one for "
            f"each of the {len(classes)} classes"
        )
    return scores
