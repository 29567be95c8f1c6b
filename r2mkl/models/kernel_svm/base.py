"""What the kernel SVM's classifier and regressor share: parameters, input, precision and paths."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from time import perf_counter
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.memory import memory_budget
from r2mkl.core.parameters import Count, Positive, check_params, check_value
from r2mkl.core.threads import thread_budget
from r2mkl.core.types import Array, Floats
from r2mkl.kernels.base import BaseKernel, Rescaled
from r2mkl.kernels.gram import GramColumns, GramEntries, called_kernel, expect_gram_columns
from r2mkl.kernels.precomputed import StoredMatrix, expect_row_indices
from r2mkl.kernels.settings import Gamma, KernelSettings, MatrixSource, SVMKernelName
from r2mkl.kernels.sparse import DenseOrSparse, canonical_rows
from r2mkl.kernels.tiled import Subset
from r2mkl.kernels.widths import sample_rows
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.kernel_svm.memory_plan import Resources
from r2mkl.models.kernel_svm.prediction import KernelExpansions
from r2mkl.models.kernel_svm.training import Solutions, TrainingSetup
from r2mkl.models.path import Stage
from r2mkl.rows.devices import DeviceName, resolve_device
from r2mkl.rows.validation import refuse_list_of_matrices

# Rows of these types are converted one tile at a time. Any other type becomes the first.
_ROW_TYPES = [np.dtype(code) for code in "df?bBhHiIlLqQ"]
_CHECK_BYTES_PER_ENTRY = 40  # what the check of a stored matrix holds
_PROBED_ROWS = 16
_LARGEST_IN_FLOAT32 = 1e5  # a kernel's value, whose rounding is then a hundredth of the margin


class _Trained(NamedTuple):
    """The SVMs for some `stages` of a path, and whether each of those reached its tolerance."""

    stages: list[int]
    solutions: Solutions
    svms: KernelExpansions
    converged: Array


@offers(cost=True, path="C", device=True, memory_budget=True)
@estimator_class(kw_only=True)
class KernelSVM(BaseEstimator, ABC):
    """The base of the exact SVMs on one kernel.

    Parameters
    ----------
    C : float
        The weight of the loss against that of the regulariser, as in scikit-learn.
    kernel : str, BaseKernel or callable
        "rbf" is `exp(-gamma |x - z|^2)`, "laplace" is `exp(-gamma sum |x - z|)`, and "chi2", for
        histograms, is `exp(-gamma sum (x - z)^2 / (x + z))`. "linear" is `x'z`, "poly" and
        "polynomial" are `(gamma x'z + coef0)^degree`, and "sigmoid" is `tanh(gamma x'z + coef0)`.
        With "precomputed", `X` is the Gram matrix against the training rows, unless there is a
        `store`. "precomputed_distance" is `exp(-gamma d)` for the distances d in `store`. A
        callable is given all of `X` and all training rows, which may be any objects, and returns
        their Gram matrix. A `BaseKernel` is computed one tile at a time, within `memory_gb`.
    gamma : float or {"robust", "scale", "mean", "auto"}
        A number, or a rule: "scale" is 1 / (columns * variance of all values), "mean" is 1 / (mean
        distance between training rows), and "auto" is 1 / columns. "robust" equals "scale" on most
        data, or "mean" for "laplace" and "chi2". It also ignores constant columns, shrinks up to
        half of the columns if their variance is 1,000 times that of all smaller ones together, and
        subtracts offsets that would swamp the variance.
    width : float
        It divides `gamma`, which lets one grid serve any number of columns.
    degree : int
        The degree of the polynomial kernel.
    coef0 : float or None
        The constant in the polynomial and sigmoid kernels. None is 1 for "polynomial", and 0 for
        "poly" and "sigmoid" as in `SVC`.
    store : ndarray, path or None
        A precomputed matrix between all rows, training and new, or its `.npy` file. `X` is then
        one column of row indices.
    tol : float
        The violation of optimality that is accepted, as in LIBSVM.
    max_iter : int or None
        The most steps of SMO for one SVM. None is a million plus 100 per row, and -1 is no limit.
    memory_gb : float or None
        The most memory that `fit` may take beside its input. None is half of what is available.
    device : str or None
        Where torch computes the kernel of dense rows, such as "cuda". With None, NumPy does.
    cache_size : float
        It is accepted from scripts written for scikit-learn, and has no effect: see `memory_gb`.
    shrinking : bool
        It is accepted likewise. The solver always shrinks, which does not change the optimum.
    verbose : bool or int
        Whether `fit` prints its numbers of steps and of support vectors.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The indices of the support vectors, class by class.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
        Those rows, or an empty array for a Gram matrix or a callable. If a copy would exceed
        `memory_gb`, the model refers to `X`, which must then stay as it is.
    coef_ : ndarray or sparse matrix of shape (n_svms, n_features)
        The weights of the columns, for the linear kernel only.
    intercept_ : ndarray of shape (n_svms,)
        The constant terms.
    kernel_ : BaseKernel
        The kernel, with the `gamma` that the training rows gave. If columns were dropped or
        shrunk, it holds their `shifts` and `scales`, and the `kernel` that is applied after them.
    converged_ : bool
        Whether every SVM reached `tol`, with a kernel whose rounding is below `tol` too.
    fit_status_ : int
        It is 0 if the fit converged, and else 1.
    shape_fit_ : tuple of int
        The shape of the training `X`.
    """

    C: Positive = 1.0
    kernel: SVMKernelName | BaseKernel | Callable[[Any, Any], Any] = "rbf"
    gamma: Gamma = "robust"
    width: Positive = 1.0
    degree: Annotated[int, Field(ge=0)] = 3
    coef0: Annotated[float, Field(allow_inf_nan=False)] | None = None
    store: MatrixSource | None = None
    tol: Positive = 1e-3
    max_iter: Count | Literal[-1] | None = None
    memory_gb: Positive | None = None
    device: DeviceName = None
    cache_size: Positive = 200.0
    shrinking: bool = True
    verbose: bool | Annotated[int, Field(ge=0)] = False

    @abstractmethod
    def _targets(self, y: Array, sample_weight: Array | None) -> tuple[Array, Floats]:
        """Check `y`, and return what is to be learnt for each row and its factor on C."""

    @abstractmethod
    def _train(self, training: TrainingSetup) -> tuple[Solutions, KernelExpansions]: ...

    @abstractmethod
    def _predictions(self, scores: Floats) -> Array: ...

    @abstractmethod
    def _describe(self, training: TrainingSetup, solutions: Solutions) -> None:
        """Set the fitted attributes that classifier and regressor do not share."""

    def _tolerance(self, C: float) -> float:
        return self.tol

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        """Train on `X` (n_samples, n_features), dense or sparse, and `y` (n_samples,).

        `sample_weight`, of shape (n_samples,), multiplies each row's `C`.
        """
        training = self._training(X, y, sample_weight, [self.C])
        *_, trained = self._train_precisely(training)
        self.support_ = trained.svms.support.indices
        self._svms = _with_own_rows(trained.svms, training.budget - trained.solutions.coef.nbytes)
        self.converged_ = bool(trained.converged[0])
        self._describe(training, trained.solutions)
        if self.verbose:
            n_steps = trained.solutions.n_iter.sum()
            sys.stdout.write(f"{n_steps:,} steps of SMO, {len(self.support_):,} support vectors\n")
        if not self.converged_:
            warn_unconverged(self)
        return self

    def predict_path(
        self, X: Any, y: Any, X_new: Any, values: Sequence[float], with_scores: bool = False
    ) -> Iterator[Stage]:
        """Yield what a fit on `X` and `y` would predict for `X_new`, for each C in `values`.

        The values share the kernel, and the estimator is left as it was.
        """
        for value in values:
            check_value(type(self), "C", value)
        model, start = copy(self), perf_counter()  # `clone` would copy a stored matrix
        training = model._training(X, y, None, values)
        preparation, stages = perf_counter() - start, {}
        for trained in model._train_precisely(training):
            start = perf_counter()
            scores, elapsed = model._scores_of(trained.svms, X_new), perf_counter() - start
            for place, stage in enumerate(trained.stages):
                stages[stage] = Stage(
                    predictions=model._predictions(scores[place]),
                    fit_seconds=preparation + float(trained.solutions.seconds[place]),
                    converged=bool(trained.converged[place]),
                    scores=scores[place] if with_scores else None,
                    predict_seconds=elapsed,
                )
        if not all(stage.converged for stage in stages.values()):
            warn_unconverged(self)
        yield from stages.values()

    @property
    def support_vectors_(self) -> DenseOrSparse:
        if isinstance(self.kernel_, GramColumns):
            return np.empty((0, 0))
        rows = self._svms.support.gather()
        return self._as_fitted(rows if rows.dtype.kind == "f" else rows.astype(float))

    @property
    def intercept_(self) -> Floats:
        return self._sign() * self._svms.intercept[0]

    @property
    def coef_(self) -> DenseOrSparse:
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for kernel='linear'; see dual_coef_")
        rows = self._svms.support.gather().astype(float)
        if isinstance(self.kernel_, Rescaled):
            rows = self.kernel_.rescale(rows)
        coef = self._sign() * self._svms.expansion_coef()
        return self._as_fitted((csr_array(coef) if issparse(rows) else coef) @ rows)

    @property
    def fit_status_(self) -> int:
        return 0 if self.converged_ else 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._takes_gram()
        tags.input_tags.sparse = self._sparse_format() == "csr"
        return tags

    def _sign(self) -> float:
        """Return the factor that turns the SVMs' outputs into scikit-learn's."""
        return 1.0

    def _as_fitted(self, values: DenseOrSparse) -> DenseOrSparse:
        """scikit-learn's SVMs have sparse attributes if they were trained on sparse rows."""
        return csr_matrix(values) if issparse(self._svms.support.X) else values

    def _takes_gram(self) -> bool:
        return self.kernel == "precomputed" and self.store is None

    def _calls_kernel(self) -> bool:
        return not isinstance(self.kernel, str | BaseKernel)

    def _resources(self, n_features: int) -> Resources:
        """Return what a fit would have, on the runner's features, which are mostly float32."""
        check_params(self)
        budget, n_threads = memory_budget(self.memory_gb), thread_budget()
        return Resources(n_features=n_features, itemsize=4, budget=budget, n_threads=n_threads)

    def _training(
        self, X: Any, y: Any, sample_weight: Array | None, Cs: Sequence[float]
    ) -> TrainingSetup:
        check_params(self)
        budget, device = memory_budget(self.memory_gb), resolve_device(self.device)
        X, y = self._checked_input(X, y)
        targets, weights = self._targets(y, sample_weight)
        if self._takes_gram() or self._calls_kernel():
            kernel: BaseKernel = GramEntries.checked(X)
            self.kernel_: BaseKernel = GramColumns()
            X = np.arange(len(X), dtype=X.dtype)[:, None]
        else:
            kernel = self.kernel_ = self._build_kernel(X, budget)
        return TrainingSetup(
            kernel=kernel,
            X=X,
            targets=targets,
            weights=weights,
            Cs=Cs,
            tols=[self._tolerance(C) for C in Cs],
            max_iter=sys.maxsize if self.max_iter == -1 else self.max_iter,
            precision=_first_precision(kernel, X),
            budget=budget,
            device=device,
        )

    def _checked_input(self, X: Any, y: Any) -> tuple[DenseOrSparse, Array]:
        """Return the rows or their Gram matrix, and `y` of shape (n_samples,)."""
        if self._calls_kernel():
            if self.store is not None:
                raise InputError("a callable kernel cannot use `store`; set kernel='precomputed'")
            y = validate_data(self, y=y)
            check_consistent_length(X, y)
            self._training_rows = validate_data(self, X, skip_check_array=True)
            self.shape_fit_ = getattr(X, "shape", (len(y),))
            return called_kernel(self.kernel, X, X), y
        refuse_list_of_matrices(X)
        types = _ROW_TYPES[:2] if self._takes_gram() else _ROW_TYPES
        X, y = validate_data(self, X, y, dtype=types, accept_sparse=self._sparse_format())
        self.shape_fit_ = X.shape
        return (canonical_rows(X) if issparse(X) else X), y

    def _sparse_format(self) -> str | bool:
        """Return `accept_sparse` for scikit-learn's input checks."""
        return "csr" if self.store is None and not self._takes_gram() else False

    def _build_kernel(self, X: DenseOrSparse, budget: float) -> BaseKernel:
        assert isinstance(self.kernel, str | BaseKernel)
        usual_coef0 = 1.0 if self.kernel == "polynomial" else 0.0
        coef0 = usual_coef0 if self.coef0 is None else self.coef0
        settings = KernelSettings(self.gamma, self.degree, coef0, self.width)
        if self.store is None:
            return settings.build(self.kernel, X)
        checked = X if _CHECK_BYTES_PER_ENTRY * len(X) ** 2 <= budget else sample_rows(X)
        return settings.build(self.kernel, checked.astype(float), StoredMatrix("store", self.store))

    def _train_precisely(self, training: TrainingSetup) -> Iterator[_Trained]:
        """Train at every C, and then in float64 at those where float32 was too coarse for `tol`."""
        first = self._trained(training, list(range(len(training.Cs))))
        yield first
        again = np.flatnonzero(~_is_precise(training, first.solutions)).tolist()
        if again and training.precision is np.float32:
            Cs, tols = [training.Cs[i] for i in again], [training.tols[i] for i in again]
            yield self._trained(replace(training, Cs=Cs, tols=tols, precision=np.float64), again)

    def _trained(self, training: TrainingSetup, stages: list[int]) -> _Trained:
        solutions, svms = self._train(training)
        svms = replace(svms, kernel=replace(svms.kernel, kernel=self.kernel_))
        converged = solutions.converged.all(axis=1) & _is_precise(training, solutions)
        return _Trained(stages, solutions, svms, converged)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._scores_of(self._svms, X)[0]

    def _scores_of(self, svms: KernelExpansions, X: Any) -> Floats:
        return svms.scores(self._new_rows(svms, X), resolve_device(self.device))

    def _new_rows(self, svms: KernelExpansions, X: Any) -> DenseOrSparse:
        if self._calls_kernel():
            return called_kernel(self.kernel, X, self._training_rows)
        refuse_list_of_matrices(X)
        if self._takes_gram():
            expect_gram_columns(X, self.n_features_in_)
        elif self.store is not None:
            expect_row_indices(X)
        dtype, sparse_format = svms.kernel.origin.dtype, self._sparse_format()
        X = validate_data(self, X, reset=False, dtype=dtype, accept_sparse=sparse_format)
        return canonical_rows(X) if issparse(X) else X


def _first_precision(kernel: BaseKernel, X: DenseOrSparse) -> type[np.floating[Any]]:
    """Return float32 for float32 rows, unless the kernel's values are plainly too large for it."""
    if X.dtype != np.float32:
        return np.float64
    largest = kernel.diagonal(sample_rows(X, _PROBED_ROWS).astype(float)).max()
    return np.float32 if largest < _LARGEST_IN_FLOAT32 else np.float64


def _is_precise(training: TrainingSetup, solutions: Solutions) -> Array:
    """Return, for each value of C, whether the kernel's rounding is small beside the tolerance."""
    return solutions.rounding.max(axis=1) <= np.array(training.tols) / 2


def _with_own_rows(svms: KernelExpansions, budget: float) -> KernelExpansions:
    """Copy the support vectors out of the training rows, if `budget` bytes allow."""
    support = svms.support
    if svms.coef.nbytes + support.nbytes > budget:
        return svms
    return replace(svms, support=Subset.whole(support.gather()))
