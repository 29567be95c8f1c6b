"""The 39 values of a frame: 12 mel cepstra, energy and their two differences, as in HTK."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from r2mkl.core import progress
from r2mkl.core.errors import InputError
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.features.speech.frames import Frames

N_CEPSTRA = 12
N_VALUES = 3 * (N_CEPSTRA + 1)
N_FILTERS = 26
_PRE_EMPHASIS = 0.97
_LIFTER = 22
_ENERGY_RANGE = np.log(1e5).item()  # 50 dB


@dataclass(frozen=True)
class Cepstra:
    """The values of every frame of the utterances that some rows come from.

    Attributes
    ----------
    table
        Float32 of shape (n, 39), utterance after utterance.
    rows
        The place of each of those rows in `table`.
    first, last
        For each row, the places of the end frames of its utterance.
    """

    table: Floats
    rows: Ints
    first: Ints
    last: Ints


def cepstra(frames: Frames, n_filters: int = N_FILTERS) -> Cepstra:
    """Return the values of whole utterances, so that none depends on which rows are asked for."""
    analyser = _analyser(frames.rate, frames.window, frames.step, n_filters)
    owners, bounds = frames.utterances, frames.frame_bounds
    counts = np.diff(bounds) * (np.bincount(owners, minlength=len(bounds) - 1) > 0)
    ends = counts.cumsum()
    starts = ends - counts
    table = np.empty((ends[-1], N_VALUES), np.float32)

    def analyse(utterance: int) -> None:
        table[starts[utterance] : ends[utterance]] = analyser.values(frames.waveform(utterance))
        advance(1)

    needed = np.flatnonzero(counts).tolist()
    with progress.bar("analysing utterances", len(needed)) as advance, thread_team() as team:
        team.map(analyse, needed)
    rows = frames.numbers - bounds[owners] + starts[owners]
    return Cepstra(table=table, rows=rows, first=starts[owners], last=ends[owners] - 1)


def fft_size(window: int) -> int:
    """Return the least power of two that holds a window."""
    return 1 << (window - 1).bit_length()


class _Analyser:
    def __init__(self, rate: int, window: int, step: int, n_filters: int) -> None:
        # librosa compiles as it is imported, which only an analysis should have to wait for.
        from librosa.feature import delta
        from librosa.util import frame

        self._window, self._step = window, step
        self._taper = np.hamming(window).astype(np.float32)
        self._filters = _mel_filters(rate, window, n_filters)
        k, j = np.arange(1, N_CEPSTRA + 1), np.arange(n_filters)[:, None] + 0.5
        lifter = 1 + _LIFTER / 2 * np.sin(np.pi * k / _LIFTER)
        cosines = np.sqrt(2 / n_filters) * np.cos(np.pi * k * j / n_filters)
        self._cosines = (cosines * lifter).astype(np.float32)
        self._frame, self._delta = frame, delta

    def values(self, waveform: Array) -> Floats:
        """Return the values of one utterance, shape (n_frames, 39)."""
        samples = waveform.astype(np.float32)
        static = np.column_stack([self._cepstra(samples), self._energy(samples)])
        velocity = self._difference(static)
        return np.hstack([static, velocity, self._difference(velocity)])

    def _frames(self, samples: Floats) -> Floats:
        return self._frame(samples, frame_length=self._window, hop_length=self._step, axis=0)

    def _cepstra(self, samples: Floats) -> Floats:
        emphasised = samples.copy()
        emphasised[1:] -= _PRE_EMPHASIS * samples[:-1]
        frames = self._frames(emphasised)
        padded = np.zeros((len(frames), fft_size(self._window)), np.float32)
        np.multiply(frames, self._taper, out=padded[:, : self._window])
        # Pre-emphasis stays within a frame, so its first sample stands in for the one before.
        padded[:, 0] = (1 - _PRE_EMPHASIS) * self._taper[0] * self._frames(samples)[:, 0]
        bands = np.abs(scipy.fft.rfft(padded)) @ self._filters
        return np.log(np.maximum(bands, 1)) @ self._cosines

    def _energy(self, samples: Floats) -> Floats:
        frames = self._frames(samples)
        energy = np.log(np.maximum(np.einsum("ij,ij->i", frames, frames), 1))
        return 1 - 0.1 * np.minimum(energy.max() - energy, _ENERGY_RANGE)

    def _difference(self, values: Floats) -> Floats:
        """d[t] = (x[t+1] - x[t-1] + 2 (x[t+2] - x[t-2])) / 10, with the end frames repeated."""
        return self._delta(values, width=5, axis=0, mode="nearest")


_analyser = cache(_Analyser)


def _mel_filters(rate: int, window: int, n_filters: int) -> Floats:
    """Return triangles of height 1, shape (n_bins, n_filters)."""
    from librosa.filters import mel

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Empty filters")
        filters = mel(sr=rate, n_fft=fft_size(window), n_mels=n_filters, htk=True, norm=None)
    if not filters.any(axis=1).all():
        raise InputError(
            f"a window of {window} samples at {rate} Hz is too short for {n_filters} mel filters; "
            "raise window_ms or lower n_filters"
        )
    return np.ascontiguousarray(filters.T)
