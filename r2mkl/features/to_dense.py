"""The step that opens sparse rows to the steps and classifiers that need dense ones."""

from math import prod
from typing import Any, Self

from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Array


@offers(cost=True)
@estimator_class()
class ToDense(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Write out the zeros of sparse rows. The runner adds this step where that is cheap."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Note the width of `X`, of shape (samples, features); `y` is ignored."""
        validate_data(self, X, accept_sparse="csr")
        return self

    def transform(self, X: Any) -> Array:
        """Return an array of the shape of `X`."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return X.toarray() if sparse.issparse(X) else X

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of the output, which is that of the input."""
        return shape

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return the rough work and memory for rows of this `shape`."""
        return Cost(flops=100.0 * prod(shape), memory=8.0 * prod(shape))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
