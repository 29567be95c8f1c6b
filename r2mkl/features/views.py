"""Pipelines that branch into named views."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Array, Floats
from r2mkl.features.standardize import Standardizer
from r2mkl.features.steps import layout_after, ready_for, transformed
from r2mkl.features.table_steps import TableStep


def joined_layout(parts: Mapping[str, tuple[Layout, int]], given: Layout) -> Layout:
    """Lay the branches' outputs, each with its width, side by side. Their input was `given`."""
    names: list[str] = []
    views: dict[str, list[int]] = {}
    groups: dict[str, list[int]] = {}
    for view, (layout, width) in parts.items():
        start, prefix = len(names), "" if view in given.views else f"{view}/"
        views[view] = list(range(start, start + width))
        own = [prefix + name for name in layout.names]
        names += own or [f"{view}/{number + 1}" for number in range(width)]
        for group, columns in layout.groups.items():
            groups.setdefault(prefix + group, []).extend(start + column for column in columns)
    return Layout(names, views, groups)


@estimator_class()
class ViewSelector(TableStep):
    """Keep the columns of some of the `views` that `layout` lists."""

    views: Sequence[str] = ()
    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        self.origins_ = layout.columns_of(self.views) if self.views else np.arange(X.shape[1])

    def _transform(self, X: Floats) -> Floats:
        return X.take(self.origins_, axis=1)


@estimator_class()
class Views(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Give the input to each branch's steps, and put their outputs side by side.

    Parameters
    ----------
    branches
        Each view's steps, by its name. With none, a view is the input itself. By default there is
        one view, "all", of the standardised input.

    Attributes
    ----------
    branches_
        The fitted steps.
    column_groups_
        The output columns of each kernel, for `MKLClassifier` and its kin.
    layout_
        The names of the output columns, such as "hog/1", and their views.
    """

    branches: Mapping[str, Sequence[Any]] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a copy of each branch's steps."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        check_params(self)
        branches = {"all": [Standardizer()]} if self.branches is None else self.branches
        if not branches:
            raise InputError("branches is empty; name at least one view")
        fitted: dict[str, list[Any]] = {}
        outputs: list[Array] = []
        parts: dict[str, tuple[Layout, int]] = {}
        for view, steps in branches.items():
            rows, layout, fitted[view] = X, Layout(), []
            for step in steps:
                fitted[view].append(step := ready_for(step, layout))
                rows, layout = step.fit_transform(rows, y), layout_after(step, layout)
            outputs.append(np.asarray(rows))
            parts[view] = layout, outputs[-1].shape[1]
        self.adopt(fitted, joined_layout(parts, Layout()))
        return np.hstack(outputs)

    def adopt(self, branches: Mapping[str, Sequence[Any]], layout: Layout) -> Self:
        """Take over branches that were fitted one by one, and whose joint output has `layout`."""
        self.branches_, self.layout_ = dict(branches), layout
        return self

    @property
    def column_groups_(self) -> dict[str, Sequence[int]]:
        return self.layout_.kernel_groups

    @property
    def n_features_in_(self) -> int:
        return self._reader().n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self._reader().feature_names_in_

    @property
    def _n_features_out(self) -> int:
        return self.layout_.width

    def _reader(self) -> Any:
        """The first step that is given the input, and so checks its columns; or else None."""
        return next((steps[0] for steps in self.branches_.values() if steps), None)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name each output column by its view, and its own name or number."""
        super().get_feature_names_out(input_features)  # checks them
        return np.array(self.layout_.names, dtype=object)

    def transform(self, X: Any) -> Floats:
        """Return the branches' outputs side by side."""
        check_is_fitted(self)
        return np.hstack([transformed(steps, X) for steps in self.branches_.values()])

    def output_layout(self, layout: Layout) -> Layout:
        return self.layout_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
