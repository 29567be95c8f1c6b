"""Multiple kernel learning: a weighted sum of kernels."""

import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Fraction
from r2mkl.core.types import Array
from r2mkl.kernels.learning.alignment import align
from r2mkl.kernels.learning.families import KernelFamily, Sum
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.weighting import ByRule, Learnt, Weighting, easy_mkl, uniform
from r2mkl.kernels.terms import TrainingTerms
from r2mkl.models.kernel_learning.learner import KernelLearner
from r2mkl.models.kernel_learning.problem import KernelProblem
from r2mkl.models.kernel_learning.tasks import Classification, Regression
from r2mkl.solvers.constraints import UnitNorm
from r2mkl.solvers.kernel_svm.smo import SVMProblem

Method: TypeAlias = Literal["regularized", "lp_norm", "uniform", "alignment", "signed_alignment"]

_OF_PENALTY = ("sigma", "regularizer", "constraint")
_OF_DESCENT = ("solver", "initial_weights", "max_iter")
_UNUSED = {"regularized": (), "lp_norm": _OF_PENALTY}  # a rule uses none of either


@estimator_class(kw_only=True)
class _MKL(KernelLearner):
    method: Method = "regularized"

    def _family(self) -> KernelFamily:
        return Sum()

    def _pose(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[Objective, Learnt]:
        if ignored := self._ignored_settings():
            warnings.warn(
                f"method={self.method!r} ignores {' and '.join(ignored)}; leave that unset, or "
                "use method='regularized'",
                stacklevel=3,
            )
        return super()._pose(X, y, sample_weight)

    def _ignored_settings(self) -> list[str]:
        unused = _UNUSED.get(self.method, _OF_PENALTY + _OF_DESCENT)
        return [
            field.name
            for field in fields(self)
            if field.name in unused and np.any(getattr(self, field.name) != field.default)
        ]

    def _objective(self, terms: TrainingTerms, problems: Sequence[SVMProblem]) -> Objective:
        objective = super()._objective(terms, problems)
        return objective if self.method == "regularized" else replace(objective, sigma=0.0)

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
    """An SVM that learns the kernel K = sum_m d_m K_m, by default of one RBF kernel per column.

    `KernelLearner` and `Classification` describe the other parameters, and the attributes.

    Parameters
    ----------
    method
        How d is chosen. Only the first uses `sigma`, `regularizer` and `constraint`, and only the
        first two descend. A setting that is given in vain gets a warning. "regularized": minimise
        the objective; SimpleMKL's problem with `constraint="simplex"`. "lp_norm": minimise the
        SVM's dual subject to |d|_p <= 1. "uniform": the mean kernel. "alignment": maximise the
        centred alignment with the labels, with d >= 0. "signed_alignment": the same with any signs,
        so that K may be indefinite. "easy": EasyMKL.
    easy_lambda
        EasyMKL's blend from the classes' nearest points (0) to their means (1).
    """

    method: Literal[Method, "easy"] = "regularized"  # type: ignore[assignment]
    easy_lambda: Fraction = 0.1

    def _weighting(self) -> Weighting:
        if self.method == "easy":
            return ByRule(partial(easy_mkl, ridge=self.easy_lambda))
        return super()._weighting()


@estimator_class(kw_only=True)
class MKLRegressor(_MKL, Regression):
    """Support vector regression with the learnt kernel of `MKLClassifier`.

    `KernelLearner` and `Regression` describe the other parameters, and the attributes.

    Parameters
    ----------
    method
        How d is chosen; any of `MKLClassifier`'s but "easy".
    """
