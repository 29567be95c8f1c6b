from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm

from r2mkl.solvers.viterbi import cheapest_path, thirds, viterbi_states


def brute_force(costs):
    n = len(costs)
    paths = [np.repeat([0, 1, 2], [a, b - a, n - b]) for a, b in combinations(range(1, n), 2)]
    return min(paths, key=lambda path: costs[np.arange(n), path].sum())


def segments(n_segments=60, noise=0.3):
    """Two phones whose three states have their own means and uneven lengths."""
    rng = np.random.default_rng(0)
    parts, phones = rng.integers(1, 5, (n_segments, 3)), np.arange(n_segments) % 2
    states = np.concatenate([np.repeat([0, 1, 2], part) for part in parts])
    lengths = parts.sum(axis=1)
    X = np.eye(6)[3 * np.repeat(phones, lengths) + states] + rng.normal(0, noise, (len(states), 6))
    return X.astype(np.float32), lengths, phones, states


def test_thirds():
    expected = [[1], [0, 2], [0, 1, 2], [0, 1, 1, 2], [0, 0, 1, 2, 2], [0, 0, 1, 1, 1, 2, 2]]
    assert thirds(np.array([1, 2, 3, 4, 5, 7])).tolist() == np.concatenate(expected).tolist()


@pytest.mark.parametrize("n_frames", [3, 4, 7, 15])
def test_the_cheapest_path_is_that_of_brute_force(n_frames):
    for costs in np.random.default_rng(0).normal(size=(20, n_frames, 3)):
        path = np.empty(n_frames, int)
        cheapest_path(costs.copy(), path)
        assert path.tolist() == brute_force(costs).tolist()


def test_a_round_is_brute_force_under_the_gaussians_of_the_training_thirds():
    X, lengths, phones, _ = segments(noise=0.8)
    is_training = np.arange(len(lengths)) < 40
    rows = np.repeat(is_training, lengths)
    labels = 3 * np.repeat(phones, lengths) + thirds(lengths)
    members = [X[rows & (labels == label)].astype(float) for label in range(6)]
    scales = [np.sqrt((len(m) * m.var(0) + X[rows].var(0)) / (len(m) + 1)) for m in members]
    costs = np.column_stack(
        [-norm.logpdf(X, m.mean(0), s).sum(1) for m, s in zip(members, scales, strict=True)]
    )
    expected = [
        brute_force(part[:, 3 * phone : 3 * phone + 3])
        for part, phone in zip(np.split(costs, lengths.cumsum()[:-1]), phones, strict=True)
    ]
    found = viterbi_states(X, lengths, phones, is_training, n_rounds=1)
    assert found.tolist() == np.concatenate(expected).tolist()


def test_it_finds_planted_states():
    X, lengths, phones, states = segments()
    assert np.mean(thirds(lengths) == states) < 0.85
    assert np.mean(viterbi_states(X, lengths, phones, np.ones(60, bool)) == states) > 0.97


def test_short_segments_and_phones_unseen_in_training_keep_their_thirds():
    X = np.random.default_rng(0).normal(size=(23, 2)).astype(np.float32)
    X[:, 1] = 5
    lengths = np.array([9, 2, 12])
    found = viterbi_states(X, lengths, np.array([0, 0, 1]), np.array([True, True, False]))
    assert found[9:].tolist() == thirds(lengths)[9:].tolist()
