"""What the columns of a feature matrix are called, and which of them belong together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.types import Array, Ints

Members: TypeAlias = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Layout:
    """The names, views and kinds of a matrix's columns.

    It travels with the rows, from a data set through the pipeline to a classifier.

    Attributes
    ----------
    names
        One for each column, or none.
    views
        The columns of each file or branch of the pipeline. They do not overlap.
    groups
        The columns of each kernel that kernel learning weighs. They may overlap. A view that no
        group reaches into is a group by itself.
    categories
        For each column that holds codes 0, 1, ..., what the codes stand for.
    confounds
        The columns whose effect is to be removed, and that no classifier may see.
    kernels
        The views that hold a precomputed kernel. The first column of one says which of its other
        columns, counted from 0, is the row's own subject; it is NaN for a new subject.
    grid
        Rows and columns, if the groups (or else the columns) tile an image, row by row.
    """

    names: Sequence[str] = ()
    views: Members = field(default_factory=dict)
    groups: Members = field(default_factory=dict)
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    confounds: Sequence[int] = ()
    kernels: Sequence[str] = ()
    grid: Sequence[int] | None = None

    @property
    def width(self) -> int:
        """The number of columns, if they have names or all belong to views."""
        return len(self.names) or sum(map(len, self.views.values()))

    @property
    def kernel_columns(self) -> list[int]:
        """The columns of all precomputed kernels."""
        return [column for view in self.kernels for column in self.views[view]]

    @property
    def kernel_groups(self) -> dict[str, Sequence[int]]:
        """The columns of each kernel to weigh: the groups, and the views that have none."""
        grouped = {column for columns in self.groups.values() for column in columns}
        whole = {name: own for name, own in self.views.items() if grouped.isdisjoint(own)}
        return {**self.groups, **whole}

    def are_named(self, names: Collection[str]) -> Array:
        """Tell for each column whether it has one of `names`, alone or as `view:name`."""
        wanted = {*names, *(f"{view}:{name}" for view in self.views for name in names)}
        return np.array([name in wanted for name in self.names], bool)

    def columns_of(self, views: Sequence[str]) -> Ints:
        """Return the columns of these views, in order."""
        for view in views:
            if view not in self.views:
                raise InputError(unknown("view", view, self.views))
        return np.unique(np.concatenate([self.views[view] for view in views]))

    def derived(self, origins: Sequence[int] | Ints) -> Self:
        """Describe new columns, of which the i-th is made from the column `origins[i]`."""
        sources = np.asarray(origins)

        def moved(columns: Sequence[int]) -> list[int]:
            return np.flatnonzero(np.isin(sources, columns)).tolist()

        def kept(members: Members) -> Members:
            return {name: new for name, own in members.items() if (new := moved(own))}

        views, groups = kept(self.views), kept(self.groups)
        return replace(
            self,
            names=[self.names[origin] for origin in sources.tolist()] if self.names else (),
            views=views,
            groups=groups,
            categories={
                new: texts for old, texts in self.categories.items() for new in moved([old])
            },
            confounds=tuple(moved(self.confounds)),
            kernels=tuple(view for view in self.kernels if view in views),
            grid=self.grid if len(groups) == len(self.groups) else None,
        )
