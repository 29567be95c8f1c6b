"""What a test cohort is checked against: the training samples, and their columns' distributions."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Floats

Profile: TypeAlias = Mapping[str, Array]

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_LEVEL = 0.05
_RARE_MATCH = 1e-3
_MOST_COPIES = 10  # of a sample; a row that more have is a common value, such as all zeros
_LEAST_SHIFT = 0.15  # of the rows: in a large cohort, a smaller shift is clear and harmless


def describe_training(X: Floats, ids: Array | None) -> dict[str, Array]:
    """Return the columns' profile, and digests by which the training samples can be recognised.

    Values that two samples could share by chance identify none, and get no digest.
    """
    digests, firsts, counts = np.unique(sample_digests(X), return_index=True, return_counts=True)
    rows = digests[counts <= _MOST_COPIES] if _identifies_samples(X[firsts]) else digests[:0]
    known_ids = np.unique(sample_digests([] if ids is None else ids))
    return column_profile(X) | {"rows": rows, "ids": known_ids}


def _identifies_samples(X: Floats) -> bool:
    """Whether two cohorts of this size would hardly ever share a row, were columns independent."""
    n_pairs, chance = len(X) * (len(X) - 1), 1.0
    for column in X.T:
        counts = np.unique(column, return_counts=True)[1]
        chance *= np.dot(counts, counts - 1.0) / max(n_pairs, 1)
        if chance * n_pairs < _RARE_MATCH:
            return True
    return False


def sample_digests(samples: Iterable[Array | str]) -> Array:
    """Hash each row or ID to 64 bits, by which it can be recognised but not read."""
    hashes = (hashlib.blake2b(_content(each), digest_size=8).digest() for each in samples)
    return np.frombuffer(b"".join(hashes), "<u8")


def _content(sample: Array | str) -> bytes:
    if isinstance(sample, str):
        return sample.encode(errors="surrogatepass")
    values = sample.astype("<f8") + 0.0  # which turns -0.0 into 0.0
    return np.where(np.isnan(values), np.nan, values).tobytes()


def column_profile(X: Floats) -> dict[str, Array]:
    """Describe each column's distribution by five quantiles, and the shares of rows below them."""
    n_known = np.count_nonzero(~np.isnan(X), axis=0)
    places = np.outer(_QUANTILES, np.maximum(n_known - 1, 0)).astype(np.intp)
    quantiles = np.take_along_axis(np.sort(X, axis=0), places, axis=0)  # gaps are sorted last
    shares = _shares(X, quantiles).astype(np.float32)
    return {
        "quantiles": quantiles,
        "shares": shares,
        "n_known": n_known,
        "n_rows": np.array(len(X)),
    }


def shifted_columns(profile: Profile, X: Floats, layout: Layout) -> list[dict[str, Any]]:
    """List the columns of `X` whose distribution differs from the `profile`, the furthest first.

    This is the Kolmogorov-Smirnov test at the profile's quantiles, with a Bonferroni correction.
    The share of missing cells is held to the same limit.
    """
    gaps = np.abs(_shares(X, profile["quantiles"]) - profile["shares"])
    n_known = np.count_nonzero(~np.isnan(X), axis=0)
    by_value = _beyond_chance(gaps[:-1].max(axis=0), profile["n_known"], n_known)
    by_missing = _beyond_chance(gaps[-1], profile["n_rows"], np.array(len(X)))
    shifts = np.maximum(by_value, by_missing)
    shifts[[column for view in layout.kernels for column in layout.views[view]]] = 0
    return [
        {
            "name": layout.names[column] if layout.names else f"x{column}",
            "shift": round(float(shifts[column]), 3),
            "in_missing_cells": bool(by_missing[column] > by_value[column]),
        }
        for column in np.argsort(-shifts, kind="stable")[: np.count_nonzero(shifts)]
    ]


def _shares(X: Floats, quantiles: Floats) -> Floats:
    """Return each column's shares of values under and over each quantile, and last of gaps."""
    is_missing = np.isnan(X)
    counts = [side(X, each).sum(axis=0) for each in quantiles for side in (np.less, np.greater)]
    n_known = np.maximum(np.count_nonzero(~is_missing, axis=0), 1)
    return np.vstack([np.array(counts) / n_known, is_missing.mean(axis=0)])


def _beyond_chance(distances: Floats, n_training: Array, n_test: Array) -> Floats:
    """Return the `distances` between two samples' shares, with 0 for those that chance explains."""
    with np.errstate(divide="ignore"):  # a column without values has no limit
        limits = np.sqrt(np.log(2 * len(distances) / _LEVEL) / 2 * (1 / n_training + 1 / n_test))
    return np.where(distances > np.maximum(limits, _LEAST_SHIFT), distances, 0)
