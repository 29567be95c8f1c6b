"""The record that every source returns."""

from dataclasses import dataclass

from r2mkl.core.types import Array


@dataclass(frozen=True)
class Dataset:
    """Labelled rows.

    Attributes:
        X: feature rows (n_rows, n_features), or images (n_rows, height, width, channels).
        y: class labels, of shape (n_rows,).
        is_test: the publisher's own split, where there is one, as booleans of shape (n_rows,).
        groups: of shape (n_rows,). Rows of one group are never parted by a split.
        published_test_size: the share that published figures hold out, if they split at random.
        caveat: how these rows differ from those that published figures were measured on.
    """

    X: Array
    y: Array
    is_test: Array | None = None
    groups: Array | None = None
    feature_names: tuple[str, ...] | None = None
    published_test_size: float | None = None
    caveat: str = ""
