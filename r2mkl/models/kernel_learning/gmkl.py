"""Generalised multiple kernel learning: kernels combined by a product, or any other family."""

from typing import Literal

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count
from r2mkl.kernels.learning.families import KernelFamily, PolynomialOfSum, Product, Sum
from r2mkl.models.kernel_learning.learner import KernelLearner
from r2mkl.models.kernel_learning.tasks import Classification, Regression


@estimator_class(kw_only=True)
class _GMKL(KernelLearner):
    """The choice of a kernel family.

    Parameters
    ----------
    family
        How the weights combine the kernels: "product", "sum", "polynomial", or a `KernelFamily`.
    power
        The "polynomial" family is (1 + sum) ** power.
    """

    family: Literal["product", "sum", "polynomial"] | KernelFamily = "product"
    power: Count = 2

    def _family(self) -> KernelFamily:
        named = {"product": Product(), "sum": Sum(), "polynomial": PolynomialOfSum(self.power)}
        return named[self.family] if isinstance(self.family, str) else self.family


@estimator_class(kw_only=True)
class GMKLClassifier(_GMKL, Classification):
    """An SVM that learns its kernel, by default K = exp(-sum_l d_l (x_l - z_l)^2).

    The l1 penalty `sigma * sum(d)` drives weights to zero, so it selects features too.
    `KernelLearner` and `Classification` describe the other parameters, and the attributes.
    """


@estimator_class(kw_only=True)
class GMKLRegressor(_GMKL, Regression):
    """Support vector regression with the learnt kernel of `GMKLClassifier`.

    `KernelLearner` and `Regression` describe the other parameters, and the attributes.
    """
