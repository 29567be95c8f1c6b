"""Short overlapping windows of recorded sound, as rows that share their audio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Count, Positive, check_value
from r2mkl.core.types import Array, Ints

FULL_SCALE = 32768


@dataclass(frozen=True, eq=False)
class Frames:
    """Short overlapping windows of a set of utterances, as the rows that `MFCC` takes.

    Make them by `from_waveforms`. Indexing chooses frames, and copies no audio. An utterance of n
    samples has `1 + (n - window) // step` frames, or none if it is shorter than a window.

    Attributes
    ----------
    samples : ndarray of shape (n_audio_samples,)
        Every utterance, end to end: int16, or float32 on the same scale.
    sample_bounds : ndarray of shape (n_utterances + 1,)
        Where each utterance starts, and where the last one ends.
    rate : int
        The samples per second.
    window, step : int
        The length of a frame and the distance between frames, in samples.
    numbers : ndarray of shape (n_frames,)
        The frame of each row, counted through all utterances.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import Frames
    >>> frames = Frames.from_waveforms([np.zeros(800), np.zeros(560)], 16_000)
    >>> frames.utterances
    array([0, 0, 0, 1, 1])
    >>> len(frames[1:3])
    2
    """

    samples: Array
    sample_bounds: Ints
    rate: int
    window: int
    step: int
    numbers: Ints

    @classmethod
    def from_waveforms(
        cls, waveforms: Sequence[Any], rate: int, window_ms: float = 25, step_ms: float = 10
    ) -> Self:
        """Return every frame of mono waveforms, each int16 or floats between -1 and 1.

        `rate` is in samples per second. A frame lasts `window_ms`, and one starts every `step_ms`.
        """
        if not len(waveforms):
            raise InputError("there are no waveforms")
        scaled = [_on_int16_scale(waveform, index) for index, waveform in enumerate(waveforms)]
        bounds = np.cumsum([0, *map(len, scaled)])
        return cls.from_samples(np.concatenate(scaled), bounds, rate, window_ms, step_ms)

    @classmethod
    def from_samples(
        cls, samples: Array, bounds: Ints, rate: Count, window_ms: Positive, step_ms: Positive
    ) -> Self:
        """Return every frame of the utterances that `bounds` marks in `samples`."""
        for name, value in {"rate": rate, "window_ms": window_ms, "step_ms": step_ms}.items():
            check_value(cls.from_samples, name, value)
        window, step = round(rate * window_ms / 1000), round(rate * step_ms / 1000)
        if min(window, step) < 1:
            raise InputError(f"window_ms and step_ms must be at least one sample at {rate} Hz")
        empty = cls(
            samples=samples,
            sample_bounds=bounds,
            rate=int(rate),
            window=window,
            step=step,
            numbers=np.arange(0),
        )
        return replace(empty, numbers=np.arange(empty.frame_bounds[-1]))

    @property
    def frame_bounds(self) -> Ints:
        """The number of each utterance's first frame, then the count of all frames."""
        counts = np.maximum(1 + (np.diff(self.sample_bounds) - self.window) // self.step, 0)
        return np.concatenate([[0], counts.cumsum()])

    @property
    def utterances(self) -> Ints:
        """The utterance of each row, shape (n_frames,)."""
        return np.searchsorted(self.frame_bounds, self.numbers, side="right") - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.window

    @property
    def nbytes(self) -> int:
        return self.samples.nbytes + self.sample_bounds.nbytes + self.numbers.nbytes

    def waveform(self, utterance: int) -> Array:
        """Return the samples of the utterance with this number."""
        return self.samples[self.sample_bounds[utterance] : self.sample_bounds[utterance + 1]]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> Self:
        numbers = self.numbers[rows]
        if numbers.ndim != 1:
            raise TypeError("frames are chosen by a slice, or by a 1-D array of rows or booleans")
        return replace(self, numbers=numbers)


def _on_int16_scale(waveform: Any, index: int) -> Array:
    samples = np.asarray(waveform)
    if samples.ndim != 1 or not (samples.dtype == np.int16 or samples.dtype.kind == "f"):
        raise InputError(
            f"waveform {index} must be a 1-D array of int16, or of floats between -1 and 1; got "
            f"{samples.dtype} of shape {samples.shape}"
        )
    if samples.dtype == np.int16:
        return samples
    if not np.isfinite(samples).all():
        raise InputError(f"waveform {index} holds NaN or infinity")
    return samples.astype(np.float32) * FULL_SCALE
