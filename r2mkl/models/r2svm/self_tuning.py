"""A Random Recursive SVM that tunes itself, and averages the layers that held-out rows support."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from functools import reduce
from itertools import accumulate
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, NonNegative, Positive, Seed
from r2mkl.core.types import Floats
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.cross_validation import held_out_folds, warn_of_small_classes
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import groups_of
from r2mkl.models.r2svm.base import RecursiveClassifier
from r2mkl.models.r2svm.search import search_cost, search_layers
from r2mkl.rows.devices import DeviceName


@estimator_class()
class R2SVMClassifierCV(RecursiveClassifier):
    """A tuned linear SVM, averaged with as many R2SVM layers as help on held-out rows.

    Its scores are the mean of its layers', ``(o_1 + ... + o_L) / L``, so at L = 1 it is a
    cross-validated linear SVM. The layers are those of `R2SVMClassifier`, but wider.

    Parameters
    ----------
    n_layers : int
        The greatest depth.
    random_state : int or RandomState
        Seeds the projections and the folds.
    n_folds : int
        The parts that the rows are dealt into. Only as many are held out as it takes to score 5,000
        rows and 20 groups.
    n_iter_no_change : int
        Stop once this many layers in a row fail to raise the held-out score.
    tol : float
        Stop training a layer when its objectives are within this share of their optima.

    Attributes
    ----------
    validation_scores_ : list of float
        The smoothed held-out accuracy at each depth that was tried.

    Notes
    -----
    It chooses three things in turn, and then trains on all the rows. `C_` moves by factors of 3
    from 2 / (the sum of the columns' variances), while the score rises. `upper_C_` moves likewise
    on layer 2, but only for half a point or more. It starts from 20 `C_` / r, which makes up for
    the sigmoid's slope and for the r copies that `min_width` adds. `n_layers_` is the least depth
    within 0.1 points of the best. That takes about 15 SVMs on large data, and 60 on small.

    The score is a smoothed accuracy: the mean of ``sigmoid(m_i / h)`` over the n held-out rows,
    where m_i is the lead of row i's class over the best other, and ``h = mean |m| / (2 n^(1/3))``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from r2mkl import R2SVMClassifierCV
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> model = R2SVMClassifierCV(4, n_folds=2, min_width=64, random_state=0).fit(X, y)
    >>> model.n_layers_ > 1 and model.score(X, y) > 0.9
    True
    """

    n_layers: Count = 40
    beta: NonNegative = 0.1
    random_state: Seed = None
    _: KW_ONLY
    n_folds: Annotated[int, Field(ge=2)] = 5
    n_iter_no_change: Count = 3
    min_width: Count = 512
    sparse_width: Count = 1024
    tol: Positive = 1e-2
    max_iter: Count = 1000
    class_weight: ClassWeight = None
    memory_gb: Positive | None = None
    device: DeviceName = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tune and train on `X` of shape (n_samples, n_features) and `y` of shape (n_samples,).

        `sample_weight` multiplies each row's C. Rows of equal `groups`, such as one speaker's, are
        held out together, as repeated rows are; otherwise their likeness would pass for accuracy.
        """
        X, labels, weights = examples = self._training_data(X, y, sample_weight)
        self._prepare(examples)
        groups = groups_of(X, groups)
        folds = held_out_folds(labels, weights, groups, self.n_folds, self.wiring_.seed)
        if not folds:
            raise InputError(
                "nothing can be held out, as each class is one row or one group; add rows, or use "
                "R2SVMClassifier"
            )
        warn_of_small_classes(labels, weights, groups, self.n_folds)
        choice = search_layers(self, examples, folds)
        self.C_, self.upper_C_ = choice.first_C, choice.upper_C
        self.validation_scores_ = choice.scores
        layers = self._layers(examples, self.C_, self.upper_C_)
        self.layers_ = [
            next(layers) for _ in progress.track("training layers", range(choice.depth))
        ]
        self._describe_layers()
        if not self.converged_:
            warn_unconverged(self)
        self._calibrate(X, y, sample_weight, groups)
        return self

    @property
    def _max_depth(self) -> int:
        return self.n_layers

    def _model_scores(self, by_layer: Iterator[Callable[[], Floats]]) -> Iterator[Floats]:
        totals = accumulate(scores() for scores in by_layer)
        return (total / depth for depth, total in enumerate(totals, start=1))

    def _scores(self, X: Any) -> Floats:
        by_layer = self._apply(self._rows_to_predict(X), self.layers_, self.n_layers_)
        return reduce(np.add, (scores() for scores in by_layer)) / self.n_layers_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return what `fit` takes on a dense `X` of this shape."""
        return search_cost(self, shape, n_classes, self.n_folds)
