"""The rows by which an estimator decides when to stop."""

import numpy as np
from sklearn.model_selection import train_test_split

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints


def hold_out(labels: Ints, weights: Floats, share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the rows to train on and a stratified `share`; neither has any of weight zero."""
    rows = np.flatnonzero(weights)
    try:
        kept, held = train_test_split(
            rows, test_size=share, stratify=labels[rows], random_state=seed
        )
    except ValueError as error:
        raise InputError(f"too few rows to hold some out for early_stopping: {error}") from error
    return kept, held
