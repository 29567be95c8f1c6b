"""The one warning that every estimator gives when its solver stops early."""

import warnings

from sklearn.exceptions import ConvergenceWarning


def warn_unconverged(estimator: object) -> None:
    """Warn the caller of `fit`."""
    warnings.warn(
        f"{type(estimator).__name__} did not converge; regularise more, or raise max_iter",
        ConvergenceWarning,
        stacklevel=3,
    )
