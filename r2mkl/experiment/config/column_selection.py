"""Which of the pipeline's columns a classifier gets, and which kernels it lays over them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.base import clone

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, unknown
from r2mkl.core.layout import Layout
from r2mkl.core.types import Ints


@dataclass(frozen=True)
class ColumnSelection:
    """The keys of a classifier in a config that concern its input.

    Attributes
    ----------
    views
        The views that it gets; by default all.
    without
        The views that it does not get.
    kernel_per
        What kernel learning gives a kernel of its own. Where the columns have no groups or views,
        "group" is "column".
    """

    views: Annotated[Sequence[str], Field(min_length=1)] | None = None
    without: Sequence[str] = ()
    kernel_per: Literal["group", "column", "all"] = "group"

    def among(self, views: Collection[str]) -> list[str]:
        """Name those of `views` that are left, or none if the classifier gets every column."""
        if self.views is None and not self.without:
            return []
        if not views:
            raise InputError(
                "there are no views here; they come from several files or a `views` step, and end "
                "at a step that mixes columns"
            )
        for view in (*(self.views or ()), *self.without):
            if view not in views:
                raise InputError(unknown("view", view, views))
        if not (kept := [view for view in self.views or views if view not in self.without]):
            raise InputError("`without` leaves no view")
        return kept

    def applied(
        self, estimator: Any, layout: Layout, width: int
    ) -> tuple[Any, Ints | None, Layout]:
        """Return a copy of `estimator`, its columns unless it takes all, and their layout."""
        model, columns = clone(estimator), None
        if views := self.among(layout.views):
            columns = layout.columns_of(views)
            layout, width = layout.derived(columns), len(columns)
        if capabilities_of(model).raw_tables:
            _describe_table(model, layout)
        elif capabilities_of(model).column_groups and not model.store:
            model.column_groups = groups = self._groups(model, layout, width)
            if isinstance(model.kernel, dict) and groups and views:  # it may name the others too
                model.kernel = {name: own for name, own in model.kernel.items() if name in groups}
        return model, columns, layout

    def _groups(self, model: Any, layout: Layout, width: int) -> dict[str, Any] | None:
        if written := model.column_groups:
            return _numbered(written, layout)
        numbers = {name: number for number, name in enumerate(layout.names)}
        if self.kernel_per == "all":
            return {"all": np.arange(width)}
        if self.kernel_per == "group" and (groups := layout.kernel_groups):
            return {name: np.array(own) for name, own in groups.items()}
        is_numbered = isinstance(model.kernel, dict) and model.kernel.keys() != numbers.keys()
        return (
            {name: [n] for name, n in numbers.items()} if numbers and not is_numbered else written
        )


def _describe_table(model: Any, layout: Layout) -> None:
    """Tell a model that weighs its columns by itself which are categories, and which form views."""
    named = _numbered({"categorical": model.categorical or ()}, layout)["categorical"]
    model.categorical = list(dict.fromkeys([*layout.categories, *named])) or None
    views = {name: np.array(own) for name, own in layout.kernel_groups.items()}
    model.column_groups = _numbered(model.column_groups or {}, layout) or views or None


def _numbered(groups: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
    """Put each column's number in the place of its name."""
    numbers = {name: number for number, name in enumerate(layout.names)}
    return {
        group: own if isinstance(own, str) else [numbers.get(each, each) for each in own]
        for group, own in groups.items()
    }
