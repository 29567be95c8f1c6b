"""What a model must remember of its training files, to read new rows into the same columns."""

from collections import Counter
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from r2mkl.core.layout import Layout

LabelType: TypeAlias = Literal["str", "int", "float", "bool"]
Unit: TypeAlias = tuple[str, str]  # a symbol such as $, and the decimal mark that goes with it

POSITION = "position"  # the first column of a kernel's view
POOLED = "(rare categories)"  # the last category of a column that has very many


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FileSchema(_Record):
    """One training file. It is a view if it has features."""

    name: str
    columns: list[str]  # all that it has, in order, by which a file without a header is read
    features: list[str]  # those in the matrix; a kernel's are its training subjects
    categories: dict[str, list[str]] = {}  # what a categorical feature's codes stand for
    units: dict[str, Unit] = {}  # of the features that are amounts
    unused: list[str] = []  # the features that have no effect on the model
    id: str | None = None
    label: str | None = None
    has_header: bool = True
    is_kernel: bool = False
    is_transposed: bool = False
    missing: list[str | float] | None = None  # the marks that the user named
    format: dict[str, Any] = {}  # the other fields of the `Format` in which it was read

    @property
    def width(self) -> int:
        """Its columns in the matrix: a kernel's begin with the row's own position."""
        return len(self.features) + self.is_kernel


class Schema(_Record):
    """The matrix holds each file's features in turn, and then the confounds.

    `model_dump(mode="json")` gives plain data, and `model_validate` reads it.
    """

    version: Literal[1, 2] = 2
    id: str | None = None
    label: str
    label_type: LabelType = "str"  # what Python's callers get for a class
    files: list[FileSchema]
    confounds: list[tuple[str, list[str] | None]] = []  # each name, and any categories
    units: dict[str, Unit] = {}  # of the confounds that are amounts
    as_is: list[str] = []  # the columns that the user vouches for
    groups: str | None = None  # the column that tied rows together
    groups_by_stem: bool = False  # of its texts

    @property
    def views(self) -> list[FileSchema]:
        return [file for file in self.files if file.features]

    def layout(self) -> Layout:
        """Name the matrix's columns. A name that two views share, or a kernel's, is `view:name`."""
        tables = [view for view in self.views if not view.is_kernel]
        counts = Counter(name for view in tables for name in view.features)
        counts.update(name for name, _ in self.confounds)
        names: list[str] = []
        views, categories = {}, {}
        for view in self.views:
            views[view.name] = list(range(len(names), len(names) + view.width))
            may_be_bare = not view.is_kernel and (view.has_header or len(self.views) == 1)
            for name in [POSITION, *view.features] if view.is_kernel else view.features:
                if name in view.categories:
                    categories[len(names)] = view.categories[name]
                names.append(name if may_be_bare and counts[name] == 1 else f"{view.name}:{name}")
        confounds = list(range(len(names), len(names) + len(self.confounds)))
        for name, levels in self.confounds:
            if levels is not None:
                categories[len(names)] = levels
            names.append(name)
        kernels = [view.name for view in self.views if view.is_kernel]
        return Layout(
            names=tuple(names),
            views=views if len(views) > 1 or kernels else {},
            categories=categories,
            confounds=confounds,
            kernels=kernels,
        )
