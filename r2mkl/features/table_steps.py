"""The steps that turn a table as it was read into plain numbers, inside each fold."""

from abc import abstractmethod
from dataclasses import replace
from math import prod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.validation import FLOAT_TYPES

_ROUNDING = 1e-6  # of a column's spread
_NEGLIGIBLE_EIGENVALUE = 1e-7  # of the largest: a kernel from a text file has few digits


@offers(layout=True, cost=True)
class TableStep(TransformerMixin, BaseEstimator):
    """A step that takes rows whose missing cells are NaN, and the `Layout` that describes them.

    Attributes
    ----------
    origins_ : ndarray of shape (n_features_out,)
        For each output column, the input column that it comes from.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a data frame.
    """

    layout: Layout | None = None
    origins_: Ints

    @abstractmethod
    def _fit(self, X: Floats, layout: Layout) -> None: ...

    @abstractmethod
    def _transform(self, X: Floats) -> Floats: ...

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn from `X` of shape (n_samples, n_features). `y` is ignored."""
        check_params(self)
        self._fit(self._checked(X, reset=True), self.layout or Layout())
        return self

    def transform(self, X: Any) -> Floats:
        """Return shape (n_samples, n_features_out)."""
        check_is_fitted(self)
        return self._transform(self._checked(X, reset=False))

    def _checked(self, X: Any, reset: bool) -> Floats:
        return validate_data(self, X, reset=reset, dtype=FLOAT_TYPES, ensure_all_finite="allow-nan")

    def output_layout(self, layout: Layout) -> Layout:
        """Describe the output, given the input's `layout`."""
        return layout.derived(self.origins_)

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Estimate the output's shape. The exact width may depend on the training rows."""
        return shape

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_values = prod(self.output_shape(shape))
        return Cost(flops=200.0 * n_values, memory=16.0 * n_values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@estimator_class()
class CategoryEncoder(TableStep):
    """One-hot encoding: give each category of the training rows a column of zeros and ones.

    A missing cell stays missing in all of them, and any other category is zero in all.

    Parameters
    ----------
    layout : Layout or None
        Its `categories` say which columns hold codes. The runner sets it.

    Attributes
    ----------
    codes_ : ndarray of shape (n_features_out,)
        For each output column, its category's code, or NaN if it is no category.

    Examples
    --------
    >>> encoder = CategoryEncoder(Layout(categories={1: ["north", "south"]}))
    >>> encoder.fit_transform([[30, 0], [40, 1]])
    array([[30.,  1.,  0.],
           [40.,  0.,  1.]])
    """

    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        codes = [np.array([np.nan])] * X.shape[1]
        for column in layout.categories:
            codes[column] = np.unique(X[~np.isnan(X[:, column]), column])
        self.origins_ = np.arange(X.shape[1]).repeat(list(map(len, codes)))
        self.codes_ = np.concatenate(codes)

    def _transform(self, X: Floats) -> Floats:
        encoded = X.take(self.origins_, axis=1)
        is_coded = ~np.isnan(encoded) & ~np.isnan(self.codes_)
        np.copyto(encoded, encoded == self.codes_, where=is_coded)
        return encoded

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        categories = (self.layout or Layout()).categories
        return shape[0], shape[1] + sum(len(levels) - 1 for levels in categories.values())

    def output_layout(self, layout: Layout) -> Layout:
        derived = layout.derived(self.origins_)
        names = list(derived.names)
        for column, texts in derived.categories.items() if names else ():
            names[column] += f"={texts[int(self.codes_[column])]}"
        return replace(derived, names=names, categories={})


@estimator_class()
class MeanImputer(TableStep):
    """Fill each missing cell with its column's training mean.

    A column without any training value tells a model nothing, and becomes zero throughout.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        Each column's mean, or NaN for such a column.

    Examples
    --------
    >>> MeanImputer().fit([[1, 10], [3, np.nan]]).transform([[np.nan, np.nan]])
    array([[ 2., 10.]])
    """

    def _fit(self, X: Floats, layout: Layout) -> None:
        counts, self.origins_ = np.sum(~np.isnan(X), axis=0), np.arange(X.shape[1])
        self.mean_ = np.nansum(X, axis=0, dtype=np.float64) / np.where(counts, counts, np.nan)

    def _transform(self, X: Floats) -> Floats:
        filled = np.where(np.isnan(X), self.mean_.astype(X.dtype), X)
        filled[:, np.isnan(self.mean_)] = 0
        return filled


@estimator_class()
class ConfoundRemover(TableStep):
    """Subtract from every column its least-squares fit on the confounds, and drop those.

    With the confounds c, the other columns x become ``x - (c - mean_) @ coef_``.

    Parameters
    ----------
    layout : Layout or None
        Its `confounds` say which columns they are. The runner sets it.

    Attributes
    ----------
    confounds_ : ndarray of shape (n_confounds,)
        The confounds' columns.
    mean_ : ndarray of shape (n_confounds,)
        Their training means.
    coef_ : ndarray of shape (n_confounds, n_features_out)
        Their effect on the other columns.
    is_spent_ : ndarray of shape (n_features_out,)
        Whether the confounds explain all of a column. It then becomes zero, since standardising
        would blow its rounding error up into a copy of them.

    Examples
    --------
    >>> remover = ConfoundRemover(Layout(confounds=[0]))
    >>> remover.fit_transform([[0, 1], [0, 3], [1, 11], [1, 13]]).ravel().round(6)
    array([6., 8., 6., 8.])
    """

    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        if np.isnan(X).any():
            raise InputError("remove_confounds needs complete rows; put impute before it")
        self.confounds_ = np.array(layout.confounds, np.intp)
        self.origins_ = np.setdiff1d(np.arange(X.shape[1]), self.confounds_)
        confounds, features = X[:, self.confounds_].astype(float), X[:, self.origins_]
        self.mean_ = confounds.mean(axis=0)
        scale = np.where(np.ptp(confounds, axis=0) > 0, confounds.std(axis=0), np.inf)
        design = (confounds - self.mean_) / scale
        # The indicators of one category are collinear; the cut-off keeps rounding from hiding that.
        centred = features - features.mean(axis=0)
        fit = np.linalg.pinv(design, rtol=1e-8) @ centred
        self.is_spent_ = (centred - design @ fit).std(axis=0) < _ROUNDING * centred.std(axis=0)
        self.coef_ = fit / scale[:, None]

    def _transform(self, X: Floats) -> Floats:
        explained = (X[:, self.confounds_] - self.mean_) @ self.coef_
        residuals = X.take(self.origins_, axis=1) - explained.astype(X.dtype, copy=False)
        residuals[:, self.is_spent_] = 0
        return residuals


@estimator_class()
class KernelFeatures(TableStep):
    """Replace each precomputed kernel by features whose inner products are a multiple of it.

    With K = V diag(e) V' among the training subjects, a row's features are k V / sqrt(e), where k
    is its kernel with those subjects. They are scaled to a mean variance of one.

    Parameters
    ----------
    layout : Layout or None
        Its `kernels` name the views that hold one, each after a column of positions.
        The runner sets it.

    Attributes
    ----------
    plain_ : ndarray of shape (n_plain,)
        The columns that belong to no kernel, which come first.
    subjects_ : list of ndarray of shape (n_subjects,)
        For each kernel, the columns of k.
    maps_ : list of ndarray of shape (n_subjects, n_components)
        For each kernel, the matrix that multiplies k.

    Examples
    --------
    >>> step = KernelFeatures(Layout(views={"K": [0, 1, 2]}, kernels=["K"]))
    >>> features = step.fit_transform([[0, 2, 1], [1, 1, 2]])
    >>> (features @ features.T / 4).round(6)
    array([[2., 1.],
           [1., 2.]])
    """

    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        views = [np.array(layout.views[name]) for name in layout.kernels]
        self.plain_ = np.setdiff1d(np.arange(X.shape[1]), [c for view in views for c in view])
        self.subjects_, self.maps_, origins = [], [], [self.plain_]
        for name, view in zip(layout.kernels, views, strict=True):
            rows = np.flatnonzero(~np.isnan(X[:, view[0]]))
            if len(rows) < 2:
                raise InputError(f"the kernel {name!r} has fewer than two training subjects")
            self.subjects_.append(view[1:][X[rows, view[0]].astype(np.intp)])
            self.maps_.append(_feature_map(X[np.ix_(rows, self.subjects_[-1])].astype(float)))
            origins.append(view[:1].repeat(self.maps_[-1].shape[1]))
        self.origins_ = np.concatenate(origins)

    def _transform(self, X: Floats) -> Floats:
        mapped = [X[:, own] @ map_ for own, map_ in zip(self.subjects_, self.maps_, strict=True)]
        return np.hstack([X[:, self.plain_], *mapped], dtype=X.dtype)

    def output_layout(self, layout: Layout) -> Layout:
        derived = layout.derived(self.origins_)
        names = list(derived.names)
        for view in derived.kernels if names else ():
            for number, column in enumerate(derived.views[view], start=1):
                names[column] = f"{view}/component {number}"
        return replace(derived, names=names, kernels=())


def _feature_map(K: Floats) -> Floats:
    values, vectors = np.linalg.eigh(K)
    kept = np.flatnonzero(values > _NEGLIGIBLE_EIGENVALUE * values[-1])[::-1]
    if not len(kept):
        return np.zeros((len(K), 1))
    variance = np.mean(vectors[:, kept].var(axis=0) * values[kept])
    is_constant = variance <= _NEGLIGIBLE_EIGENVALUE * values[-1] / len(K) ** 2
    return vectors[:, kept] / np.sqrt(values[kept] * (1.0 if is_constant else variance))
