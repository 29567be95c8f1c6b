"""Centred alignment: the sum of centred kernels that is nearest, in angle, to the targets' yy'.

With Kc the centred kernels, b_m = y' Kc_m y and G_ml = sum(Kc_m * Kc_l), it minimises
v'Gv - 2 v'b, and the weights are v / |v|.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import nnls
from scipy.sparse import csr_array

from r2mkl.core.types import Floats
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.terms.training import TrainingTerms
from r2mkl.rows.devices import to_host

_BATCH_ROWS = 256


def align(objective: Objective, *, signed: bool) -> Floats:
    """Return the kept terms' weights, which are non-negative unless `signed`."""
    targets = np.transpose([problem.targets for problem in objective.problems])
    kept, terms = objective.kept, objective.terms
    b = terms.quadratic(targets - targets.mean(axis=0))[kept]
    G = _centred_products(terms)[np.ix_(kept, kept)]
    rounding = float(np.finfo(terms.dtype).eps)
    norms, v = np.sqrt(np.abs(G.diagonal())), np.zeros(len(kept))
    # A constant column's centred kernel is all rounding error.
    if (varies := norms > 100 * rounding * norms.max()).any():
        norms = norms[varies]
        cosines = G[np.ix_(varies, varies)] / np.outer(norms, norms)
        v[varies] = _minimise(cosines, b[varies] / norms, rounding, signed) / norms
    return v / (np.linalg.norm(v) or 1.0)


def _minimise(G: Floats, b: Floats, rounding: float, signed: bool) -> Floats:
    """Solve as least squares in the range of G, which repeated columns make singular."""
    values, vectors = eigh(G)
    in_range = values > rounding * values.max()
    roots, basis = np.sqrt(values[in_range]), vectors[:, in_range].T
    goal = basis @ b / roots
    return (goal / roots) @ basis if signed else nnls(roots[:, None] * basis, goal)[0]


def _centred_products(terms: TrainingTerms) -> Floats:
    """Return G, of shape (M, M)."""
    factor = terms.factor - terms.factor.mean(axis=1, keepdims=True)
    n_factors = len(factor)
    owns = csr_array(
        (np.ones(n_factors, terms.dtype), (np.arange(n_factors), terms.owner)),
        shape=(n_factors, len(terms)),
    )
    # Between factors, sum(Kc_m * Kc_l) = |F_m F_l'|^2. Only the upper triangle is multiplied out.
    half = np.zeros((len(terms), len(terms)))
    for start in range(0, n_factors, _BATCH_ROWS):
        stop = start + _BATCH_ROWS
        squares = np.square(to_host(factor[start:] @ factor[start:stop].T))
        squares[:_BATCH_ROWS] /= 2
        half += (owns[start:].T @ squares) @ owns[start:stop]
    products = half + half.T
    for m, term in terms.full.items():
        matrix = term.matrix()
        centred = matrix - matrix.mean(axis=0)
        products[m] = products[:, m] = terms.inner(centred - centred.mean(axis=1, keepdims=True))
    return products
