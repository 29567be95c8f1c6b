"""Multiple kernel learning: a weighted sum of kernels."""

import warnings
from dataclasses import fields
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Fraction
from r2mkl.core.types import Array
from r2mkl.kernels.learning.alignment import align
from r2mkl.kernels.learning.families import KernelFamily, Sum
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.weighting import ByRule, KernelFit, Weighting, easy_mkl, uniform
from r2mkl.models.kernel_learning.base import KernelProblem
from r2mkl.models.kernel_learning.inner_svms import Classification, Regression
from r2mkl.models.kernel_learning.learner import InnerSVMs, KernelLearner
from r2mkl.solvers.constraints import UnitNorm

Method: TypeAlias = Literal["regularized", "lp_norm", "uniform", "alignment", "signed_alignment"]

_OF_PENALTY = ("sigma", "regularizer", "constraint")
_OF_DESCENT = ("solver", "initial_weights", "max_iter")
_UNUSED = {"regularized": (), "lp_norm": _OF_PENALTY}  # a rule uses none of either


@estimator_class(kw_only=True)
class _MKL(KernelLearner):
    """The choice of a method for the weights of a sum.

    Parameters
    ----------
    method : {"regularized", "lp_norm", "uniform", "alignment", "signed_alignment"}
        How the weights are chosen, as in `MKLClassifier`.
    """

    method: Method = "regularized"

    def _family(self) -> KernelFamily:
        return Sum()

    def _build_problem(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[Objective, KernelFit]:
        if ignored := self._ignored_settings():
            warnings.warn(
                f"method={self.method!r} ignores {' and '.join(ignored)}; leave that unset, or "
                "use method='regularized'",
                stacklevel=4,
            )
        return super()._build_problem(X, y, sample_weight)

    def _ignored_settings(self) -> list[str]:
        unused = _UNUSED.get(self.method, _OF_PENALTY + _OF_DESCENT)
        return [
            field.name
            for field in fields(self)
            if field.name in unused and np.any(getattr(self, field.name) != field.default)
        ]

    def _sigma(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        return super()._sigma(unpenalised, svms) if self.method == "regularized" else 0.0

    def _weighting(self) -> Weighting:
        return {
            "regularized": super()._weighting(),
            "lp_norm": self._descent(UnitNorm(self.p)),
            "uniform": ByRule(uniform),
            "alignment": ByRule(partial(align, signed=False)),
            "signed_alignment": ByRule(partial(align, signed=True)),
        }[self.method]


@estimator_class(kw_only=True)
class MKLClassifier(_MKL, Classification):
    """Multiple kernel learning: an SVM that learns a weighted sum of kernels.

    The kernel is ``K(d) = sum_m d_m K_m``. By default there is one RBF kernel for each column, and
    with `column_groups` one for each view. The weights d >= 0 minimise a penalty plus the SVM's
    dual, for labels y of -1 and +1::

        T(d) = sigma r(d) + max_a [y'a - a'K(d)a / 2],   with sum(a) = 0 and 0 <= y_i a_i <= C

    This problem is convex. The default penalty ``r(d) = sum(d)`` drives weights to zero, so this is
    also a scikit-learn feature selector, whose `transform` keeps the columns in use.

    Parameters
    ----------
    method : {"regularized", "lp_norm", "uniform", "alignment", "signed_alignment", "easy"}
        How the weights are chosen. Only the first uses `sigma`, `regularizer` and `constraint`,
        and only the first two descend. A setting that the method ignores gets a warning.

        - "regularized" minimises T. With ``constraint="simplex"`` that is SimpleMKL's problem.
        - "lp_norm" minimises the SVM's dual subject to ``sum(d^p) <= 1``.
        - "uniform" gives the mean kernel.
        - "alignment" maximises the centred alignment with the labels, with d >= 0 of unit length.
        - "signed_alignment" does the same with any signs, so that K may be indefinite.
        - "easy" is EasyMKL, whose weights sum to one.
    easy_lambda : float
        EasyMKL's blend from the classes' nearest points, at 0, to their means, at 1.

    See Also
    --------
    GMKLClassifier : A product of kernels, which finds columns that matter only together.

    Notes
    -----
    With the l1 penalty, ``(C, sigma)`` gives the same classifier as ``(C / sqrt(sigma), 1)``, so
    tune only one of them. Alignment and EasyMKL weigh all rows alike. The notes of `GMKLClassifier`
    on the solver and on memory apply here too.

    References
    ----------
    Varma and Ray, "Learning the Discriminative Power-Invariance Trade-Off", ICCV 2007.

    Kloft, Brefeld, Sonnenburg and Zien, "lp-Norm Multiple Kernel Learning", JMLR 2011.

    Cortes, Mohri and Rostamizadeh, "Algorithms for Learning Kernels Based on Centered Alignment",
    JMLR 2012.

    Aiolli and Donini, "EasyMKL: A Scalable Multiple Kernel Learning Algorithm",
    Neurocomputing 2015.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import MKLClassifier
    >>> X = np.random.default_rng(0).normal(size=(120, 6))
    >>> views = {"shape": [0, 1], "colour": [2, 3, 4, 5]}
    >>> model = MKLClassifier(column_groups=views).fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.kernel_names_[model.kernel_weights_[0].argmax()]
    'shape'
    """

    method: Literal[Method, "easy"] = "regularized"  # type: ignore[assignment]
    easy_lambda: Fraction = 0.1

    def _weighting(self) -> Weighting:
        if self.method == "easy":
            return ByRule(partial(easy_mkl, ridge=self.easy_lambda))
        return super()._weighting()


@estimator_class(kw_only=True)
class MKLRegressor(_MKL, Regression):
    """Multiple kernel learning for support vector regression.

    It learns the kernel of `MKLClassifier`, ``K(d) = sum_m d_m K_m``, which by default makes an
    additive model of the columns. For targets t, the weights d >= 0 minimise::

        T(d) = sigma r(d) + max_a [t'a - epsilon |a|_1 - a'K(d)a / 2],   sum(a) = 0, |a_i| <= C

    References
    ----------
    Varma and Ray, "Learning the Discriminative Power-Invariance Trade-Off", ICCV 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import MKLRegressor
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> MKLRegressor(max_features=2).fit(X, np.sin(2 * X[:, 0]) + np.abs(X[:, 3])).selected_
    array([0, 3])
    """
