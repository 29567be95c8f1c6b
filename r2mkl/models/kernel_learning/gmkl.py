"""Generalised multiple kernel learning: kernels combined by a product, or any other family."""

from abc import abstractmethod
from typing import ClassVar, Literal

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive
from r2mkl.kernels.learning.default_sigma import sigma_for_labels, sigma_for_targets
from r2mkl.kernels.learning.families import KernelFamily, PolynomialOfSum, Product, Sum
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.regularizers import L1
from r2mkl.models.kernel_learning.inner_svms import Classification, Regression
from r2mkl.models.kernel_learning.learner import InnerSVMs, KernelLearner


@estimator_class(kw_only=True)
class _GMKL(KernelLearner):
    """The choice of a kernel family.

    Parameters
    ----------
    family : {"product", "sum", "polynomial"} or KernelFamily
        How the weights combine the base kernels.

        - "product" is ``exp(-sum_m d_m D_m)``, where D_m is `gamma` times the kernel's distance.
          For a linear, polynomial or precomputed kernel k, it is
          ``k(x, x) + k(z, z) - 2 k(x, z)``.
        - "sum" is ``sum_m d_m K_m``, as in MKL.
        - "polynomial" is ``(1 + sum_m d_m K_m) ** power``.
    power : int
        The exponent of the "polynomial" family.
    """

    family: Literal["product", "sum", "polynomial"] | KernelFamily = "product"
    power: Count = 2

    def _family(self) -> KernelFamily:
        named = {"product": Product(), "sum": Sum(), "polynomial": PolynomialOfSum(self.power)}
        return named[self.family] if isinstance(self.family, str) else self.family

    @abstractmethod
    def _sigma_against_noise(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        """Return the automatic `sigma` of a product with the l1 penalty."""

    def _automatic_sigma(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        if unpenalised.family == Product() and unpenalised.regularizer == L1():
            return self._sigma_against_noise(unpenalised, svms)
        return super()._automatic_sigma(unpenalised, svms)


@estimator_class(kw_only=True)
class GMKLClassifier(_GMKL, Classification):
    """Generalised multiple kernel learning: an SVM that learns its kernel and selects features.

    By default the kernel is an RBF kernel with one weight d_l for each standardised column::

        K(x, z) = exp(-sum_l d_l (x_l - z_l)^2 / variance_l)

    The weights d >= 0 minimise a penalty plus the SVM's dual, for labels y of -1 and +1::

        T(d) = sigma r(d) + max_a [y'a - a'K(d)a / 2],   with sum(a) = 0 and 0 <= y_i a_i <= C

    The default penalty ``r(d) = sum(d)`` drives weights to zero. So this is also a scikit-learn
    feature selector, whose `transform` keeps the columns in use. Unlike a sum of one-column
    kernels, the product finds columns that matter only together.

    Parameters
    ----------
    C : float
        The weight of the hinge loss, as in scikit-learn's `SVC`.

    See Also
    --------
    MKLClassifier : A weighted sum of kernels, which is a convex problem.
    ApproximateGMKLClassifier : The same kernel in time and memory that are linear in the rows.

    Notes
    -----
    With a product and the l1 penalty, ``sigma="auto"`` follows the noise in the labels. Let W be
    the SVM's dual at the equal weights where the descent starts. The penalty there is then
    ``0.3 W^2 / (W + 300 C)``, but no more than that kernel gains over a constant one. It grows with
    the number of errors, so that narrowing the kernel to memorise them does not pay, and it is
    light on few or clean rows.

    Each evaluation of T solves the SVM by SMO, from the previous solution. From 500 rows on, it
    computes only the kernel's rows for the previous support vectors and for every row that then
    violates its margin. It computes the whole matrix if those exceed 40% of the rows, with
    `share_weights`, and for "log_det". A sum of short factors needs the kernel only among those
    rows, however many they are.

    A product is not convex in d. The result is a local minimum, and depends on `initial_weights`.

    A few n x n matrices are held, so memory grows with the square of the rows. One-column RBF,
    chi2 and polynomial kernels are kept as short factors. So are linear kernels, and RBF kernels
    in a product, that have no more columns than rows. Any other kernel is a full matrix, and those
    beyond 1 GB are computed again at every step. Classes train in parallel. One set of weights
    trains on one core, unless it is for a sum of short factors.

    A column that is constant in the training rows has no effect on predictions. If the values of
    a polynomial or precomputed kernel are so large that rounding hides the differences between
    rows, `fit` warns and names the kernel.

    References
    ----------
    Varma and Babu, "More Generality in Efficient Multiple Kernel Learning", ICML 2009.

    Jain, Vishwanathan and Varma, "SPG-GMKL: Generalized Multiple Kernel Learning with a Million
    Kernels", KDD 2012.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import GMKLClassifier
    >>> X, X_new = np.random.default_rng(0).normal(size=(2, 200, 6))
    >>> model = GMKLClassifier(max_features=2).fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.get_feature_names_out().tolist()
    ['x0', 'x1']
    >>> model.score(X_new, X_new[:, 0] * X_new[:, 1] > 0) > 0.9
    True
    """

    C: Positive = 1.0

    def _sigma_against_noise(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        return sigma_for_labels(unpenalised, unpenalised.initial_weights, svms.C)


@estimator_class(kw_only=True)
class GMKLRegressor(_GMKL, Regression):
    """Generalised multiple kernel learning for support vector regression.

    It learns the kernel of `GMKLClassifier`, by default
    ``K(x, z) = exp(-sum_l d_l (x_l - z_l)^2 / variance_l)``. For targets t, the weights d >= 0
    minimise::

        T(d) = sigma r(d) + max_a [t'a - epsilon |a|_1 - a'K(d)a / 2],   sum(a) = 0, |a_i| <= C

    Parameters
    ----------
    C : float or "auto"
        The weight of the epsilon-insensitive loss, as in scikit-learn's `SVR`. "auto" is the
        target's standard deviation.

    Notes
    -----
    With a product and the l1 penalty, ``sigma="auto"`` makes the penalty at the start
    ``W^2 / (W + 300 C s)``, where W is the dual there and s is the target's standard deviation.
    The other notes of `GMKLClassifier` apply as they are.

    References
    ----------
    Varma and Babu, "More Generality in Efficient Multiple Kernel Learning", ICML 2009.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import GMKLRegressor
    >>> X = np.random.default_rng(0).normal(size=(150, 5))
    >>> prices = 1e6 * X[:, 1] * X[:, 3]
    >>> GMKLRegressor(max_features=2).fit(X, prices).selected_
    array([1, 3])
    """

    _automatic_C: ClassVar[float] = 1.0

    def _sigma_against_noise(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        error_cost = svms.C * svms.target_scale
        return sigma_for_targets(unpenalised, unpenalised.initial_weights, error_cost)
