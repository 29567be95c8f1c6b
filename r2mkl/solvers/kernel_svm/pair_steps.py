"""The inner loop of SMO: a round of steps, each of which moves weight from one row to another.

A step makes two passes over the rows, and each pass is one vectorised loop. For that, what the rows
earn and cost is held in float32, in units of the violation at the start of the round and relative
to the best row. This only steers the round: `smo` judges its result in float64.
"""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints

BLOCKED = 1e150  # stands for infinity, which fast-math code must not meet
_FAR = 1e30  # the same in float32
_MIN_CURVATURE = 1e-12
_RELAXATION = 1.35  # overshooting, as in successive over-relaxation, saves up to a third of steps
_EXACT_STEPS = 10  # at the start of a round, which may be all that it needs
_RESOLUTION = 1e-4  # a round ends when the violation has shrunk or grown by this factor
_LOWEST, _MAGNITUDE = np.int32(-(2**31)), np.int32(2**31 - 1)

_loop = compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")


@_loop
def take_steps(
    K: Floats,
    rows: Ints,
    coef: Floats,
    residual: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    best: float,
    violation: float,
    tol: float,
    max_steps: int,
) -> int:
    """Improve `coef` in place by up to `max_steps` steps among the rising `rows`; count them.

    `best` is the most that any of them earns, and `violation` how much less the cheapest costs.
    """
    n, unit = len(rows), 1 / violation
    earns, costs = np.empty(n, np.float32), np.empty(n, np.float32)
    diagonal, space = np.empty(n, K.dtype), np.empty((2, n), K.dtype)
    largest, i = _MIN_CURVATURE, int(np.intp(0))  # a literal would compile `_row` twice
    for k in range(n):
        row = rows[k]
        offsets = offset(coef[row], lower[row], upper[row], epsilon)
        earns[k], costs[k] = _prices(residual[row], offsets, best, unit)
        diagonal[k] = K[row, row]
        largest, i = max(largest, abs(diagonal[k])), k if earns[k] > earns[i] else i

    goal = max(0.99 * tol * unit, _RESOLUTION)  # a little lower, so that float64 agrees
    for step in range(max_steps):
        K_i, top = _row(K, rows, i, space[0]), earns[i]
        j, steepest = _best_partner(K_i, diagonal, diagonal[i], 1 / largest, top, costs)
        if not goal <= steepest < 1 / _RESOLUTION or top <= costs[j]:
            return max(step, 1)  # counting a step guarantees an end, whatever rounding does
        a, b = rows[i], rows[j]
        curvature = np.float64(diagonal[i]) + diagonal[j] - 2.0 * K_i[j]
        wanted = (top - costs[j]) * violation / max(curvature, _MIN_CURVATURE)
        wanted *= _RELAXATION if step >= _EXACT_STEPS else 1.0
        raising = offset(coef[a], lower[a], upper[a], epsilon)[0]
        lowering = offset(coef[b], lower[b], upper[b], epsilon)[1]
        amount = _transfer(coef, a, b, wanted, upper[a], lower[b])
        for k, price, old in ((i, top, raising), (j, costs[j], lowering)):
            row = rows[k]
            new = offset(coef[row], lower[row], upper[row], epsilon)
            earns[k], costs[k] = _prices(-old, new, -price * violation, unit)
        i = _follow(earns, costs, K_i, _row(K, rows, j, space[1]), amount * unit, top)
    return max_steps


@_loop
def offset(coef: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return one row's raise_offset and lower_offset."""
    raising = -epsilon if coef >= 0 else epsilon
    lowering = -epsilon if coef > 0 else epsilon
    return raising if coef < upper else -BLOCKED, lowering if coef > lower else BLOCKED


@_loop
def _prices(
    residual: float, offsets: tuple[float, float], origin: float, unit: float
) -> tuple[float, float]:
    """Return what a row earns and costs, measured from `origin`."""
    earns, costs = (residual + offsets[0]) - origin, (residual + offsets[1]) - origin
    return max(earns * unit, -_FAR), min(costs * unit, _FAR)


@_loop
def _transfer(coef: Floats, a: int, b: int, wanted: float, upper: float, lower: float) -> float:
    """Raise `coef[a]` and lower `coef[b]` by as much of `wanted` as fits, and return that."""
    ceiling = 0.0 if coef[a] < 0 else upper  # |a| has a kink at zero
    floor = 0.0 if coef[b] > 0 else lower
    room_a, room_b = ceiling - coef[a], coef[b] - floor
    amount = min(wanted, min(room_a, room_b))
    coef[a] = ceiling if amount == room_a else coef[a] + amount
    coef[b] = floor if amount == room_b else coef[b] - amount
    return amount


@_loop
def _row(K: Floats, rows: Ints, k: int, space: Floats) -> Floats:
    """Return K[rows[k], rows], which is gathered in `space` unless it is the whole row."""
    whole = K[rows[k]]
    if len(rows) == len(whole):
        return whole
    for column in range(len(rows)):
        space[column] = whole[np.uint64(rows[column])]  # unsigned: no test for a negative index
    return space


@_loop
def _best_partner(
    K_i: Floats, diagonal: Floats, K_ii: float, scale: float, earns: float, costs: Floats
) -> tuple[int, float]:
    """Return the row to lower that gains most (Fan, Chen and Lin), and the steepest slope."""
    factor, mask = K_i.dtype.type(scale), _index_mask(len(costs))
    winner, steepest = np.int32(0), np.int32(0)
    for k in range(len(costs)):
        slope = max(earns - costs[k], np.float32(0))
        curvature = np.float32(((K_ii - K_i[k]) + (diagonal[k] - K_i[k])) * factor)
        gain = slope * slope / max(curvature, np.float32(_MIN_CURVATURE))
        winner = max(winner, _tagged(np.float32(gain).view(np.int32), k, mask))
        steepest = max(steepest, np.float32(slope).view(np.int32))
    return int(winner & mask), float(np.int32(steepest).view(np.float32))


@_loop
def _follow(
    earns: Floats, costs: Floats, K_i: Floats, K_j: Floats, amount: float, origin: float
) -> int:
    """Update the prices after a step, measure them from `origin`, and return who earns most."""
    factor, mask, winner = K_i.dtype.type(amount), _index_mask(len(costs)), _LOWEST
    for k in range(len(costs)):
        change = np.float32(factor * (K_i[k] - K_j[k])) + origin
        earns[k] -= change
        costs[k] -= change
        winner = max(winner, _tagged(_ordered(earns[k]), k, mask))
    return int(winner & mask)


@_loop
def _index_mask(n: int) -> np.int32:
    mask = 1
    while mask < n:
        mask += mask + 1
    return np.int32(mask)


# numba widens integers to 64 bits. Casting each result back keeps twice as many in a vector.


@_loop
def _ordered(value: float) -> np.int32:
    """Return an integer that sorts as `value`: its bits, with the magnitude flipped if negative."""
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ _MAGNITUDE) if bits < 0 else bits


@_loop
def _tagged(bits: np.int32, index: int, mask: np.int32) -> np.int32:
    """Put `index` in the last of a value's `bits`, so that one maximum finds value and place."""
    return np.int32(np.int32(bits & np.int32(~mask)) | np.int32(index))
