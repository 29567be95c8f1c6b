"""A few coordinates in place of very many columns, with the same distances to training rows."""

from dataclasses import replace

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.types import Floats, Ints
from r2mkl.features.table_steps import TableStep

_NEGLIGIBLE_EIGENVALUE = 1e-12  # of the largest


@estimator_class()
class RowCoordinates(TableStep):
    """Replace each view that has more columns than rows by coordinates in the training rows' span.

    A last column is a row's distance from that span. Inner products and Euclidean distances between
    any row and a training row stay as they were, view by view. So a linear or RBF model gives the
    same answers, and the time of its fits does not grow with the number of columns.

    Parameters
    ----------
    layout : Layout or None
        Its `views` are replaced one by one; without any, all columns form one. The runner sets it.

    Attributes
    ----------
    plain_ : ndarray of shape (n_plain,)
        The columns of the narrow views, which come first.
    columns_ : list of ndarray of shape (n_columns,)
        The columns of each wide view.
    bases_ : list of ndarray of shape (n_columns, rank)
        For each wide view, an orthonormal basis of its training rows.

    Examples
    --------
    >>> step = RowCoordinates().fit([[3, 0, 0, 0]])
    >>> abs(step.transform([[1, 0, 3, 4]]))
    array([[1., 5.]])
    """

    layout: Layout | None = None

    def _fit(self, X: Floats, layout: Layout) -> None:
        views = [np.array(own) for own in layout.views.values()] or [np.arange(X.shape[1])]
        self.columns_: list[Ints] = [own for own in views if len(own) > len(X)]
        self.bases_ = [_basis(X.take(own, axis=1).astype(float)) for own in self.columns_]
        self.plain_ = np.setdiff1d(np.arange(X.shape[1]), np.concatenate([[], *self.columns_]))
        pairs = zip(self.columns_, self.bases_, strict=True)
        origins = [own[:1].repeat(basis.shape[1] + 1) for own, basis in pairs]
        self.origins_ = np.concatenate([self.plain_, *origins])

    def _transform(self, X: Floats) -> Floats:
        parts = [X[:, self.plain_]]
        for own, basis in zip(self.columns_, self.bases_, strict=True):
            rows = X.take(own, axis=1).astype(float, copy=False)
            inside = rows @ basis
            outside = np.vecdot(rows, rows) - np.vecdot(inside, inside)
            parts += [inside, np.sqrt(outside.clip(0))[:, None]]
        return np.hstack(parts, dtype=X.dtype)

    def output_layout(self, layout: Layout) -> Layout:
        derived = layout.derived(self.origins_)
        n_new = len(self.origins_) - len(self.plain_) if derived.names else 0
        new_names = [f"coordinate {number + 1}" for number in range(n_new)]
        return replace(derived, names=[*derived.names[: len(self.plain_)], *new_names], groups={})

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        views = self.layout.views.values() if self.layout else ()
        widths = [len(own) for own in views] or [shape[1]]
        return shape[0], sum(min(width, shape[0] + 1) for width in widths)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_values = shape[0] * shape[1]
        return Cost(flops=6.0 * n_values * min(shape), memory=32.0 * n_values)


def _basis(rows: Floats) -> Floats:
    values, vectors = np.linalg.eigh(rows @ rows.T)
    kept = values > _NEGLIGIBLE_EIGENVALUE * values[-1]
    return rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
