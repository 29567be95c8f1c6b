"""Compiled passes over the linear SVM's per-row state, of shape (n_problems, n_rows).

The loss of a slack s is 0 below 0, s^2 up to `cap`, and its tangent from there on. A row is
active where it is the square, and m = clip(s, 0, cap) is half the slope. With no cap, the compiler
drops those branches.
"""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints

_kernel = compiled(fastmath=True)
_ZERO, _ONE = np.float32(0), np.float32(1)
_SUM_ROWS = 512  # float32 partial sums are flushed to float64 this often


def line_sums(
    slack: Floats, rate: Floats, weights: Floats, steps: Floats, cap: float | None
) -> Floats:
    """Return the sums of c r m, and of c r r over active rows, in shape (2, n_problems).

    c is the row's weight, r its rate, and s = slack - step * r its slack after the step.
    """
    sums = np.zeros((2, len(slack)))
    _add_line_sums(slack, rate, weights, steps, cap, sums)
    return sums


@_kernel
def _add_line_sums(
    slack: Floats, rate: Floats, weights: Floats, steps: Floats, cap: float | None, sums: Floats
) -> None:
    for k in range(len(slack)):
        step = np.float32(steps[k])
        for top in range(0, len(weights), _SUM_ROWS):
            c, r, before = weights[top : top + _SUM_ROWS], rate[k, top:], slack[k, top:]
            first = second = _ZERO
            for i in range(len(c)):
                s, cr = before[i] - step * r[i], c[i] * r[i]
                active = cr if s > 0 else _ZERO
                if cap is not None and s > np.float32(cap):
                    first += active * np.float32(cap)
                    active = _ZERO
                first += active * s
                second += active * r[i]
            sums[0, k] += first
            sums[1, k] += second


def take_step(
    slack: Floats,
    rate: Floats,
    weights: Floats,
    signs: Ints,
    steps: Floats,
    cap: float | None,
    pull: Floats,
) -> Floats:
    """Lower `slack` by step * rate, and set `pull` to c y m.

    Returns the sums of pull and of c times the loss, and over active rows those of c, c f and
    c f^2, where f = y (1 - s) is the score: (n_problems, 5).
    """
    sums = np.zeros((len(slack), 5))
    _take_step(slack, rate, weights, signs, steps, cap, pull, sums)
    return sums


@_kernel
def _take_step(
    slack: Floats,
    rate: Floats,
    weights: Floats,
    signs: Ints,
    steps: Floats,
    cap: float | None,
    pull: Floats,
    sums: Floats,
) -> None:
    for k in range(len(slack)):
        step = np.float32(steps[k])
        for top in range(0, len(weights), _SUM_ROWS):
            c, r, s = weights[top : top + _SUM_ROWS], rate[k, top:], slack[k, top:]
            y, p = signs[k, top:], pull[k, top:]
            total = loss = mass = first = second = _ZERO
            for i in range(len(c)):
                after, weight = s[i] - step * r[i], c[i]
                active = weight if after > 0 else _ZERO
                s[i], p[i] = after, active * after * np.float32(y[i])
                if cap is not None and after > np.float32(cap):
                    p[i] = active * np.float32(cap) * np.float32(y[i])
                    loss += active * np.float32(cap) * (after + after - np.float32(cap))
                    active = _ZERO
                total += p[i]
                loss += active * after * after
                score = np.float32(y[i]) * (_ONE - after)
                mass += active
                first += active * score
                second += active * score * score
            sums[k, 0] += total
            sums[k, 1] += loss
            sums[k, 2] += mass
            sums[k, 3] += first
            sums[k, 4] += second
