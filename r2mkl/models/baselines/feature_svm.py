"""An RBF SVM on a single feature, as a weak classifier.

Boosting trains one for every column, so this calls the solver without an estimator's checks,
which would take longer than the training.
"""

from dataclasses import dataclass

import numpy as np

from r2mkl.core import progress
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.kernels.base import RBF
from r2mkl.solvers.kernel_svm.smo import SVMProblem, solve_svm

_BATCH_ROWS = 1024


@dataclass(frozen=True, eq=False)
class FeatureSVM:
    """`support` has shape (S, 1) and `coef` (S,)."""

    features: tuple[int]
    kernel: RBF
    support: Floats
    coef: Floats
    intercept: float
    converged: bool

    def predict(self, X: Floats) -> Floats:
        batches = np.array_split(X[:, self.features], len(X) // _BATCH_ROWS + 1)
        scores = np.concatenate([self.kernel(rows, self.support) @ self.coef for rows in batches])
        return np.where(scores + self.intercept > 0, 1.0, -1.0)


def train_feature_svms(
    X: Floats, signs: Floats, C: float, gammas: Floats
) -> tuple[list[FeatureSVM], Floats]:
    """Return an SVM for each column of `X` (n, M), and their predictions for `X`, (M, n).

    `gammas`, of shape (M,), are those of the columns' kernels.
    """
    problem = SVMProblem.classification(signs > 0, C)

    def train(feature: int) -> tuple[FeatureSVM, Floats]:
        column, kernel = X[:, [feature]], RBF(float(gammas[feature]))
        K = kernel(column, column)
        solved = solve_svm(K, problem)
        used = solved.coef != 0
        svm = FeatureSVM(
            features=(feature,),
            kernel=kernel,
            support=column[used],
            coef=solved.coef[used],
            intercept=solved.intercept,
            converged=solved.converged,
        )
        advance(1)
        return svm, np.where(K @ solved.coef + solved.intercept > 0, 1.0, -1.0)

    with thread_team() as team, progress.bar("one SVM per feature", X.shape[1]) as advance:
        svms, predictions = zip(*team.map(train, range(X.shape[1])), strict=True)
    return list(svms), np.array(predictions)
