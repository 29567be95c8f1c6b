"""Pipelines that branch into named views."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.capabilities import offers
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Array, Floats
from r2mkl.features.matrices import side_by_side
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
    """Keep the columns of some views.

    Parameters
    ----------
    views : list of str
        The views to keep. With none, all columns stay.
    layout : Layout or None
        Its `views` say which columns each has. The runner sets it.
    """

    views: Sequence[str] = ()
    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        self.origins_ = layout.columns_of(self.views) if self.views else np.arange(X.shape[1])

    def _transform(self, X: Floats) -> Floats:
        return X.take(self.origins_, axis=1)


@offers(layout=True, branches=True)
@estimator_class()
class Views(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Give the input to several named pipelines, and put their outputs side by side.

    This is scikit-learn's `FeatureUnion` with a memory of which columns came from which branch, so
    that kernel learning can give each branch a kernel of its own.

    Parameters
    ----------
    branches : dict of lists of transformers, or None
        Each view's steps, by its name. With no steps, a view is the input itself. None gives one
        view, "all", of the standardised input.

    Attributes
    ----------
    branches_ : dict of lists of transformers
        The fitted steps.
    column_groups_ : dict of lists of int
        The output columns of each kernel, for the `column_groups` of `MKLClassifier` and its kin.
    layout_ : Layout
        The names of the output columns, such as "hog/1", and their views.

    Examples
    --------
    >>> from r2mkl import SquareRoot, Views
    >>> views = Views({"raw": [], "roots": [SquareRoot()]})
    >>> views.fit_transform([[4.0, 9.0]])
    array([[4., 9., 2., 3.]])
    >>> views.column_groups_
    {'raw': [0, 1], 'roots': [2, 3]}
    """

    branches: Mapping[str, Sequence[Any]] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a copy of each branch's steps to `X`, which is rows or images."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit, and return shape (n_samples, n_features_out)."""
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
                own = ready_for(step, layout)
                rows = own.fit_transform(rows, y)
                layout = layout_after(own, layout)
                fitted[view].append(own)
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
        return self._first_step().n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self._first_step().feature_names_in_

    @property
    def _n_features_out(self) -> int:
        return self.layout_.width

    def _first_step(self) -> Any:
        """Return the first step that is given the input, and so checks its columns, if any."""
        return next((steps[0] for steps in self.branches_.values() if steps), None)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name each output column by its view, and its own name or number."""
        super().get_feature_names_out(input_features)  # checks them
        return np.array(self.layout_.names, dtype=object)

    def transform(self, X: Any) -> Floats:
        """Return the branches' outputs side by side, in shape (n_samples, n_features_out)."""
        check_is_fitted(self)
        return side_by_side([transformed(steps, X) for steps in self.branches_.values()])

    def output_layout(self, layout: Layout) -> Layout:
        return self.layout_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
