"""The record that every source returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.core.types import Array
from r2mkl.features.speech.frames import Frames


@dataclass(frozen=True)
class Dataset:
    """Labelled rows.

    Attributes
    ----------
    X
        Feature rows (n_rows, n_features), images (n_rows, height, width, channels) or frames.
    y
        Class labels, or numbers if `is_numeric`, of shape (n_rows,).
    is_test
        The publisher's own split, where there is one, as booleans of shape (n_rows,).
    groups
        Of shape (n_rows,). Rows of one group are never parted by a split.
    group_names
        The distinct groups of a table's training files, by which a saved model knows them again.
    published_test_size
        The share that published figures hold out, if they split at random.
    caveat
        How these rows differ from those that published figures were measured on.
    is_development
        The publisher's validation rows, which tune and never train; as `is_test`.
    stratified
        False where classes are too many and too rare for splits to balance them.
    foldings
        Coarser ways to score, by name. Each maps every label to a coarser one, or to None if its
        rows do not count.
    name
        What results call these rows unless the config says; if empty, the source's name.
    layout
        What the columns of feature rows are. Their missing cells are NaN.
    feature_names
        Short for the layout's names.
    ids
        What the user calls each row, as text of shape (n_rows,).
    schema
        Plain data by which new rows are read; for tables, a dumped `Schema`.
    as_is
        The names of the columns that the user vouches for, which are not screened.
    subset
        Which files or records of a published set these are, unless they are all of it.
    files
        Every file that decides these rows, and every folder that was searched for one; None if
        the source does not list them. While they stay the same, a repeated run reads no data.
    """

    X: Array | Frames
    y: Array
    is_test: Array | None = None
    groups: Array | None = None
    feature_names: tuple[str, ...] | None = None
    published_test_size: float | None = None
    caveat: str = ""
    is_development: Array | None = None
    stratified: bool = True
    foldings: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    name: str = ""
    layout: Layout = field(default_factory=Layout)
    ids: Array | None = None
    is_numeric: bool = False
    schema: Mapping[str, Any] | None = None
    as_is: Sequence[str] = ()
    subset: Mapping[str, list[str]] | None = None
    group_names: Sequence[str] = ()
    files: Sequence[Path] | None = None

    def __post_init__(self) -> None:
        names = self.feature_names or tuple(self.layout.names)
        object.__setattr__(self, "feature_names", names or None)
        object.__setattr__(self, "layout", replace(self.layout, names=names))

    @cached_property
    def classes(self) -> Array:
        """The distinct labels, sorted; none if they are numbers."""
        return self.y[:0] if self.is_numeric else np.unique(self.y)
