"""The kernel SVM for classification, with kernel matrices from BLAS and our own SMO."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Seed
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.gram import called_kernel
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.models.calibration import Calibrator, ProbabilityClassifier
from r2mkl.models.kernel_svm.base import KernelSVM
from r2mkl.models.kernel_svm.coupling import PairwiseCalibrator
from r2mkl.models.kernel_svm.one_matrix import one_matrix_cost, train_on_one_matrix
from r2mkl.models.kernel_svm.one_vs_one import pairs_cost, train_pairs
from r2mkl.models.kernel_svm.prediction import KernelExpansions, PairwiseSVMs
from r2mkl.models.kernel_svm.training import Solutions, TrainingSetup
from r2mkl.models.labels import ClassWeight, predicted_indices, weigh_classes
from r2mkl.models.path import Stage
from r2mkl.rows.devices import resolve_device
from r2mkl.solvers.kernel_svm.smo import SVMProblem

_HARD_MARGIN_C = 1e100  # which no coefficient reaches, and which a weight of zero makes zero


@offers(fixed_seed=True)
@estimator_class(kw_only=True)
class KernelSVMClassifier(ProbabilityClassifier, KernelSVM):
    """An exact support vector classifier on one kernel, which can stand in for `SVC`.

    For two classes with labels y of -1 and +1, it minimises

        |f|^2 / 2 + C sum_i max(0, 1 - y_i (f(x_i) + b))

    over the functions `f(x) = sum_i a_i k(x, x_i)`. `X` may be dense or sparse, and sparse rows
    are never made dense.

    Parameters
    ----------
    C : float
        The weight of the hinge loss against that of the regulariser, as in scikit-learn. Infinity
        gives a hard margin, for classes that the kernel separates.
    class_weight : dict, "balanced" or None
        A factor on `C` for each class. "balanced" makes it inverse to the class's number of rows.
    multi_class : {"ovo", "ovr"}
        With "ovo", one-vs-one, there is an SVM for each pair of classes, and they vote. With "ovr",
        one-vs-all, there is one for each class against the rest, and the highest score wins. Those
        share one kernel matrix of all the rows. That takes more memory and time, and is often more
        accurate with many classes.
    decision_function_shape : {"ovr", "ovo"}
        Whether `decision_function` gives a score for each class, or for each pair of classes.
    break_ties : bool
        Whether a tied vote goes to the class with the higher scores. If not it goes to the first
        of the classes, which is the default of `SVC`.
    random_state : int, RandomState or None
        It is accepted from scripts written for scikit-learn, and has no effect: every fit on the
        same data gives the same model.

    Attributes
    ----------
    dual_coef_ : ndarray or sparse matrix of shape (n_classes - 1, n_SV)
        Each support vector's signed coefficients against the other classes, as in `SVC`. For
        one-vs-all its shape is (classes, n_SV).
    n_support_ : ndarray of shape (n_classes,)
        Each class's number of support vectors.
    n_iter_ : ndarray of shape (n_svms,)
        The steps of SMO. Pairs are in the order (0, 1), (0, 2), ..., (1, 2), and so on.
    class_weight_ : ndarray of shape (n_classes,)
        Each class's factor on `C`.

    Notes
    -----
    The kernel of float32 rows is computed in float32, which is twice as fast. If that proves
    too coarse for `tol`, the fit is done in float64.

    If `memory_gb` holds one pair's matrix and every class's own, each entry is computed once, and
    spare memory lets pairs train in parallel. With ten classes of 4,500 float32 rows, those take
    0.32 GB and 0.81 GB. If it holds only the former, the classes' own matrices are computed again
    for each pair. With less, decomposition runs SMO on the most violating rows, and computes the
    kernel again in every round. All of these stop at the same `tol`. A mean distance, and the check
    of a precomputed matrix, take what 1,000 rows need whatever the budget.

    With one-vs-one, `probability` fits a sigmoid to each pair's held-out outputs, as `SVC` does. It
    couples those in closed form, and calibrates the result once more.

    Unlike `SVC`, the model ignores a column that was constant in training. A column of zeros counts
    as it does there if `gamma` is given, or if zeros are common in `X`.

    References
    ----------
    R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working set selection using second order information for
    training support vector machines", JMLR 6, 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from r2mkl import KernelSVMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KernelSVMClassifier(C=10).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]])
    array([0, 1, 2])
    >>> [stage.predictions for stage in model.predict_path(X, y, X[[51]], [1, 10])]
    [array([1]), array([1])]
    """

    C: Annotated[float, Field(gt=0)] = 1.0
    class_weight: ClassWeight = None
    multi_class: Literal["ovo", "ovr"] = "ovo"
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = True
    random_state: Seed = None

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None, groups: Any = None) -> Self:
        """Train on `X` (n_samples, n_features), dense or sparse, and `y` (n_samples,).

        `sample_weight` multiplies each row's `C`. `groups` matters only with `probability`.
        """
        super().fit(X, y, sample_weight)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def predict_path(
        self,
        X: Any,
        y: Any,
        X_new: Any,
        values: Sequence[float],
        with_scores: bool = False,
        groups: Any = None,
    ) -> Iterator[Stage]:
        """Yield what a fit on `X` and `y` would predict for `X_new`, for each C in `values`.

        The values share the kernel. No rows are held out, so `groups` has no effect.
        """
        return super().predict_path(X, y, X_new, values, with_scores)

    def decision_function(self, X: Any) -> Floats:
        """Return scores of shape (n_samples, n_classes), or (samples,) for two classes.

        One-vs-one scores are votes, plus a fraction that breaks ties. With
        `decision_function_shape="ovo"` they are the pairs' outputs instead, of shape (n_samples,
        n_pairs), and positive for the first class of a pair.
        """
        check_is_fitted(self)
        if self.decision_function_shape == "ovr" or not self._is_one_vs_one():
            return super().decision_function(X)
        return self._sign() * self._pair_outputs(X)[0]

    @property
    def dual_coef_(self) -> DenseOrSparse:
        svms = self._svms
        coef = svms.packed_coef() if isinstance(svms, PairwiseSVMs) else svms.expansion_coef()
        return self._as_fitted(self._sign() * coef)

    @property
    def probA_(self) -> Floats:
        raise AttributeError("probA_ and probB_ are not kept; see calibrator_ for the sigmoids")

    probB_ = probA_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return the work and the memory of a fit on rows of this shape."""
        estimate = one_matrix_cost if self._is_one_vs_all(n_classes) else pairs_cost
        return estimate(shape[0], n_classes, self._resources(shape[1]))

    def _is_one_vs_all(self, n_classes: int) -> bool:
        return self.multi_class == "ovr" and n_classes > 2

    def _is_one_vs_one(self) -> bool:
        return self.multi_class == "ovo" and len(self.classes_) > 2

    def _sign(self) -> float:
        return -1.0 if self._is_one_vs_one() else 1.0

    def _targets(self, y: Array, sample_weight: Array | None) -> tuple[Array, Floats]:
        if self.multi_class == "ovr" and self.decision_function_shape == "ovo":
            raise InputError("decision_function_shape='ovo' needs multi_class='ovo'")
        self.classes_, labels, weights = weigh_classes(y, None, sample_weight)
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:  # as in `SVC`, "balanced" ignores the sample weights
            self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return labels, weights * self.class_weight_[labels]

    def _train(self, training: TrainingSetup) -> tuple[Solutions, KernelExpansions]:
        training = replace(training, Cs=[min(C, _HARD_MARGIN_C) for C in training.Cs])
        order, n_classes = np.argsort(training.targets, stable=True), len(self.classes_)
        if not self._is_one_vs_all(n_classes):
            return train_pairs(training, order)
        labels, weights = training.targets[order], training.weights[order]

        def against_the_rest(stage: int, label: int) -> SVMProblem:
            return SVMProblem.classification(labels == label, training.Cs[stage] * weights)

        return train_on_one_matrix(training, order, n_classes, against_the_rest)

    def _describe(self, training: TrainingSetup, solutions: Solutions) -> None:
        self.n_support_ = np.bincount(training.targets[self.support_], minlength=len(self.classes_))
        self.n_iter_ = solutions.n_iter[0]

    def _calibrate(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> None:
        if self.probability and self._calls_kernel():
            # The rows may be any objects, and one Gram matrix serves all the folds.
            on_gram = copy(self).set_params(kernel="precomputed")
            on_gram._calibrate(called_kernel(self.kernel, X, X), y, sample_weight, groups)
            self.calibrator_ = on_gram.calibrator_
        else:
            super()._calibrate(X, y, sample_weight, groups)

    def _calibration_scores(self, X: Any) -> tuple[Floats, Ints]:
        if not self._is_one_vs_one():
            return super()._calibration_scores(X)
        assert isinstance(self._svms, PairwiseSVMs)
        outputs = self._pair_outputs(X)
        return outputs[0], self._winners(self._svms.votes(outputs)[0])

    def _new_calibrator(self) -> Calibrator:
        return PairwiseCalibrator() if self._is_one_vs_one() else Calibrator()

    def _pair_outputs(self, X: Any) -> Floats:
        return self._svms.outputs(self._new_rows(self._svms, X), resolve_device(self.device))

    def _winners(self, scores: Floats) -> Ints:
        first_of_tied = self._is_one_vs_one() and not self.break_ties
        return predicted_indices(scores.round() if first_of_tied else scores)

    def _labels(self, scores: Floats) -> Array:
        return self.classes_[self._winners(scores)]

    def _predictions(self, scores: Floats) -> Array:
        return self._labels(scores)
