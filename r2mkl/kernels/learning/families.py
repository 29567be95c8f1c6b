"""Kernel families: how weights d combine the base kernels into one kernel K(d)."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.bank import Candidate
from r2mkl.kernels.base import RBF, BaseKernel, Linear, column_means
from r2mkl.kernels.elementwise import decay
from r2mkl.kernels.terms.training import Terms, TrainingTerms
from r2mkl.rows.devices import HOST, Device, Tensor


class KernelFamily(ABC):
    """The base class of the ways in which weights combine base kernels into one kernel K(d).

    Subclass it, and define `matrix` and `gradient`. An instance then serves as GMKL's `family`.
    Both methods get the M base kernels as `terms`, and the weights `d` of shape (M,):

    - ``terms.total(d)`` is ``sum_m d_m K_m``.
    - ``terms.inner(W)`` is ``sum(W * K_m)`` for every m.

    Notes
    -----
    Each entry of K(d) must depend on its own pair of rows alone, because both methods are also
    given parts of the matrix. A subclass always gets NumPy arrays, whatever the `device`.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import GMKLClassifier, KernelFamily
    >>> class ExpOfSum(KernelFamily):
    ...     def matrix(self, terms, d):
    ...         return np.exp(terms.total(d))
    ...
    ...     def gradient(self, terms, d, K, V):
    ...         return terms.inner(V @ V.T * K)
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> model = GMKLClassifier(family=ExpOfSum(), max_features=2).fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.selected_, model.converged_
    (array([0, 1]), True)
    """

    convex: ClassVar[bool] = False
    """Whether the SVM's objective is convex in d, so that a duality gap means something."""

    column_rank: ClassVar[int] = 16
    """The usual rank of the term for an RBF kernel on one column, for estimates of cost."""

    @abstractmethod
    def matrix(self, terms: Terms, d: Floats) -> Floats:
        """Return K(d) between the rows of `terms`."""

    @abstractmethod
    def gradient(self, terms: TrainingTerms, d: Floats, K: Floats, V: Floats) -> Floats:
        """Return the gradient of trace(V' K(d) V), given `K` = K(d) and `V` of shape (n, k)."""

    def term(self, kernel: BaseKernel, X: Floats) -> BaseKernel:
        """Return the term that stands for a base kernel with the training rows `X`."""
        return kernel

    def initial_weights(self, terms: TrainingTerms) -> Floats:
        """Return where a descent starts, which also sets the unit of each weight."""
        return 1 / (len(terms) * np.maximum(terms.variances, 1.0))


@dataclass(frozen=True)
class Sum(KernelFamily):
    """The weighted sum K = sum_m d_m K_m."""

    convex: ClassVar[bool] = True

    def initial_weights(self, terms: TrainingTerms) -> Floats:
        # T is about n / sum(d) + sum(d), which is least at sum(d) = sqrt(n).
        return terms.n_rows**0.5 * super().initial_weights(terms)

    def matrix(self, terms: Terms, d: Floats) -> Tensor:
        return terms.total(d)

    def gradient(self, terms: TrainingTerms, d: Floats, K: Tensor, V: Floats) -> Floats:
        return terms.quadratic(V)


@dataclass(frozen=True)
class Product(KernelFamily):
    """K = exp(-sum_m d_m D_m), the product of the kernels exp(-D_m) to the powers d_m.

    For a base kernel of another form, D_m is the squared distance in its feature space.
    """

    column_rank: ClassVar[int] = 1

    def term(self, kernel: BaseKernel, X: Floats) -> BaseKernel:
        return kernel.exponent(X)

    def initial_weights(self, terms: TrainingTerms) -> Floats:
        # 1 / M on standardised columns. Much more, and K would be the identity, which is flat in d.
        variances = terms.variances
        varying = variances > 0
        return np.divide(1 / len(terms), variances, out=np.zeros(len(terms)), where=varying)

    def matrix(self, terms: Terms, d: Floats) -> Tensor:
        if isinstance(terms, TrainingTerms):
            return terms.decayed_distances(d)
        return decay(terms.distances(d), 1.0)

    def gradient(self, terms: TrainingTerms, d: Floats, K: Tensor, V: Floats) -> Floats:
        # With A = VV' * K, the gradient -sum(A * D_m) is 2 sum((A - diag(A 1)) * G_m).
        return 2 * terms.laplacian_inner(K, _support(V), V)


@dataclass(frozen=True)
class PolynomialOfSum(KernelFamily):
    """The power K = (offset + sum_m d_m K_m) ** degree."""

    degree: int = 2
    offset: float = 1.0

    def matrix(self, terms: Terms, d: Floats) -> Tensor:
        return (self.offset + terms.total(d)) ** self.degree

    def gradient(self, terms: TrainingTerms, d: Floats, K: Tensor, V: Floats) -> Floats:
        rows = _support(V)
        terms, V = terms.on_rows(rows), terms.put(V[rows])
        slope = self.degree * (self.offset + terms.total(d)) ** (self.degree - 1)
        return terms.inner(slope * terms.device.xp.inner(V, V))


def as_terms(family: KernelFamily, candidates: Sequence[Candidate], X: Floats) -> list[Candidate]:
    """Replace each candidate's kernel by the family's `term` for it on the training rows `X`."""
    means = column_means(X)

    def term(candidate: Candidate) -> BaseKernel:
        kernel, columns = candidate.kernel, candidate.columns
        if type(family) is Product and type(kernel) is RBF and len(columns) == 1:
            return Linear(kernel.gamma, means[columns])  # the same, without a pass for each column
        return family.term(kernel, candidate.read(X))

    return [Candidate(each.name, term(each), each.columns) for each in candidates]


def device_for_family(family: KernelFamily, device: Device) -> Device:
    """Return `device` if the family takes its arrays, and else the host. No subclass does."""
    return device if type(family) in (Sum, Product, PolynomialOfSum) else HOST


def _support(V: Floats) -> Ints:
    """Return the rows of `V` that are not zero. An SVM's other rows add nothing to a gradient."""
    return np.flatnonzero(V.any(axis=1))
