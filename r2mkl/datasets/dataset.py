"""The record that every source returns."""

from dataclasses import dataclass

from r2mkl.core.types import Array


@dataclass(frozen=True)
class Dataset:
    """Labelled rows.

    Attributes
    ----------
    X : array of shape (n_rows, ...)
        Feature rows, or images as (n_rows, height, width, channels).
    y : array of shape (n_rows,)
        Class labels.
    is_test : boolean array of shape (n_rows,), optional
        The publisher's own split, where there is one.
    groups : array of shape (n_rows,), optional
        Rows of one group are never parted by a split.
    feature_names : tuple of str, optional
    caveat : str
        How these rows differ from those that published figures were measured on.
    """

    X: Array
    y: Array
    is_test: Array | None = None
    groups: Array | None = None
    feature_names: tuple[str, ...] | None = None
    caveat: str = ""
