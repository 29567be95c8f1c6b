"""What a model must remember of its training files, to read new rows into the same columns."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, ConfigDict

from r2mkl.core.layout import Layout

POSITION = "position"  # the first column of a kernel's view


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FileSchema(_Record):
    """One training file. It is a view if it has features.

    Attributes
    ----------
    columns
        All that it has, in order, by which a file without a header is read.
    features
        Those that are columns of the matrix. A kernel's are its training subjects.
    categories
        What the codes of each categorical feature stand for.
    id, label
        Those of its columns, if it has them.
    missing
        The marks of a missing cell that the user named.
    """

    name: str
    columns: list[str]
    features: list[str]
    categories: dict[str, list[str]] = {}
    id: str | None = None
    label: str | None = None
    has_header: bool = True
    is_kernel: bool = False
    is_transposed: bool = False
    missing: list[str | float] | None = None

    @property
    def width(self) -> int:
        """Its columns in the matrix: a kernel's begin with the row's own position."""
        return len(self.features) + self.is_kernel


class Schema(_Record):
    """The matrix holds each file's features in turn, and then the confounds.

    `model_dump(mode="json")` gives plain data, and `model_validate` reads it.

    Attributes
    ----------
    confounds
        The name of each, and its categories unless it holds numbers.
    """

    version: Literal[1] = 1
    id: str | None = None
    label: str
    files: list[FileSchema]
    confounds: list[tuple[str, list[str] | None]] = []

    @property
    def views(self) -> list[FileSchema]:
        return [file for file in self.files if file.features]

    def layout(self) -> Layout:
        """Name the matrix's columns. A name that two views share, or a kernel's, is `view:name`."""
        counts = Counter(
            name for view in self.views if not view.is_kernel for name in view.features
        )
        counts.update(name for name, _ in self.confounds)
        names: list[str] = []
        views, categories = {}, {}
        for view in self.views:
            views[view.name] = list(range(len(names), len(names) + view.width))
            for name in [POSITION] * view.is_kernel + view.features:
                if name in view.categories:
                    categories[len(names)] = view.categories[name]
                is_bare = not view.is_kernel and counts[name] == 1
                names.append(
                    name
                    if is_bare and (view.has_header or len(self.views) == 1)
                    else f"{view.name}:{name}"
                )
        confounds = list(range(len(names), len(names) + len(self.confounds)))
        for column, (name, levels) in zip(confounds, self.confounds, strict=True):
            names.append(name)
            if levels is not None:
                categories[column] = levels
        return Layout(
            names=tuple(names),
            views=views if len(views) > 1 or any(view.is_kernel for view in self.views) else {},
            categories=categories,
            confounds=confounds,
            kernels=[view.name for view in self.views if view.is_kernel],
        )
