"""Part segments of frames into three left-to-right states.

Segments lie end to end. `lengths` and `phones`, of shape (n_segments,), give each one's number of
frames and its class. The result is a state, 0, 1 or 2, for every frame.
"""

from typing import Any

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.cutting import row_slices

N_STATES = 3


def thirds(lengths: Ints) -> Ints:
    """Return states of equal length: frame j of a segment of L gets floor(3 (j + 1/2) / L)."""
    position = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    return N_STATES * (2 * position + 1) // np.repeat(2 * lengths, lengths)


def viterbi_states(
    X: Floats, lengths: Ints, phones: Ints, is_training: Array, n_rounds: int = 5
) -> Ints:
    """Start from thirds, then fit a diagonal Gaussian to each state and realign, in turn.

    `X` has shape (n_frames, n_values). Only the segments that `is_training` marks shape the
    Gaussians. A segment keeps its thirds if it is under three frames long, or if a state of its
    phone has no training frame.
    """
    states, ends = thirds(lengths), lengths.cumsum()
    first_labels = N_STATES * np.repeat(phones, lengths)
    training, n_phones = np.flatnonzero(np.repeat(is_training, lengths)), phones.max() + 1

    def realign(part: slice) -> None:
        segments = ends[part], lengths[part], phones[part]
        _realign(X, *segments, is_known, means, precisions, log_volumes, states)

    for _ in range(n_rounds):
        sums = _power_sums(X, training, first_labels + states, N_STATES * n_phones)
        is_known = (sums[0, :, 0] > 0).reshape(n_phones, N_STATES).all(axis=1)
        means, variances = _gaussians(sums)
        precisions, log_volumes = 1 / variances, np.log(variances).sum(axis=1)
        row_slices(len(lengths), N_STATES * X.size // len(lengths)).map(realign)
    return states


def _gaussians(sums: Floats) -> tuple[Floats, Floats]:
    """Return each state's means and variances.

    Each variance counts one more frame, with the spread of all states, so it is never zero.
    """
    n_all, first_all, second_all = sums.sum(axis=1)
    spread = np.maximum(second_all / n_all - (first_all / n_all) ** 2, 1e-6)
    count, first, second = sums
    means = first / np.maximum(count, 1)
    return means, (np.maximum(second - first * means, 0) + spread) / (count + 1)


@compiled()
def _power_sums(X: Floats, rows: Ints, labels: Ints, n_labels: int) -> Any:
    """Sum 1, x and x^2 over `rows` by label, shape (3, n_labels, n_values)."""
    sums = np.zeros((3, n_labels, X.shape[1]))
    for row in rows:
        label = labels[row]
        for j in range(X.shape[1]):
            value = np.float64(X[row, j])
            sums[0, label, j] += 1
            sums[1, label, j] += value
            sums[2, label, j] += value * value
    return sums


@compiled(fastmath={"reassoc", "contract"})
def _realign(
    X: Floats,
    ends: Ints,
    lengths: Ints,
    phones: Ints,
    is_known: Array,
    means: Floats,
    precisions: Floats,
    log_volumes: Floats,
    states: Ints,
) -> None:
    for segment in range(len(ends)):
        length, phone = lengths[segment], phones[segment]
        if length < N_STATES or not is_known[phone]:
            continue
        start = ends[segment] - length
        costs = np.empty((length, N_STATES))  # -2 log likelihood, less a constant
        for t in range(length):
            for state in range(N_STATES):
                label = N_STATES * phone + state
                cost = log_volumes[label]
                for j in range(X.shape[1]):
                    cost += (X[start + t, j] - means[label, j]) ** 2 * precisions[label, j]
                costs[t, state] = cost
        cheapest_path(costs, states[start : start + length])


@compiled()
def cheapest_path(costs: Floats, path: Ints) -> None:
    """Fill `path` with the states, in order and each at least once, of the least total cost.

    `costs` has shape (n_frames, n_states), and is overwritten by the costs of partial paths.
    """
    n_frames, n_states = costs.shape
    costs[0, 1:] = np.inf
    for t in range(1, n_frames):
        costs[t, 0] += costs[t - 1, 0]
        for state in range(1, n_states):
            costs[t, state] += min(costs[t - 1, state], costs[t - 1, state - 1])
    state = n_states - 1
    for t in range(n_frames - 1, -1, -1):
        path[t] = state
        if t > 0 and state > 0 and costs[t - 1, state - 1] < costs[t - 1, state]:
            state -= 1
