"""The default weight of the l1 penalty on a product of kernels, which follows the noise.

A narrow kernel can save a fixed share of the SVM's loss by memorising, however many rows there are.
So the penalty at the start of the descent is a share of the loss there, and less if errors are few.
In both rules, `unpenalised` is the objective at a `sigma` of zero, and `start` has shape (M,).
"""

from collections.abc import Callable

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.solvers.projected_gradient import Point

PLAIN_SIGMA = 3.0  # for labels, wherever the kernel is no product or the penalty is not l1

_LABELS_SHARE, _TARGETS_SHARE = 0.3, 1.0
_FEW_ERRORS = 300.0  # with fewer, a heavy penalty would hide more signal than noise
_LEAST_PENALTY = 1e-3  # of one error's cost


def sigma_for_labels(unpenalised: Callable[[Floats], Point], start: Floats, C: float) -> float:
    """Return `sigma` for a classification.

    The penalty is at most what the starting kernel gains over none. So the descent cannot end at a
    constant score, with which a class that overlaps others would never be predicted.
    """
    loss = unpenalised(start).value
    gain = unpenalised(np.zeros_like(start)).value - loss
    return _sigma(min(_LABELS_SHARE * _discounted(loss, C), gain), start, error_cost=C)


def sigma_for_targets(
    unpenalised: Callable[[Floats], Point], start: Floats, error_cost: float
) -> float:
    """Return `sigma` for a regression, in which a typical error adds `error_cost` to the loss."""
    loss = unpenalised(start).value
    return _sigma(_TARGETS_SHARE * _discounted(loss, error_cost), start, error_cost)


def _discounted(loss: float, error_cost: float) -> float:
    return loss**2 / (loss + _FEW_ERRORS * error_cost)


def _sigma(penalty: float, start: Floats, error_cost: float) -> float:
    return float(max(penalty, _LEAST_PENALTY * error_cost) / (start.sum() or 1.0))
