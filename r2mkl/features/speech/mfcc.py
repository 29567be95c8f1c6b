"""Speech features: the cepstra of a frame and of its neighbours."""

from dataclasses import KW_ONLY
from math import prod
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, check_params
from r2mkl.core.types import Floats
from r2mkl.features.speech.cepstra import N_CEPSTRA, N_FILTERS, N_VALUES, Cepstra, cepstra, fft_size
from r2mkl.features.speech.frames import Frames
from r2mkl.features.standardize import Standardizer
from r2mkl.rows.cutting import row_slices


@offers(cost=True)
@estimator_class()
class MFCC(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Mel-frequency cepstral coefficients of each frame of speech, and of its neighbours.

    The input is `Frames`, or a list of mono waveforms, each int16 or floats between -1 and 1. The
    rows are then their frames of 25 ms every 10 ms. The output is float32 of shape (n_frames, 39 *
    context), earliest frame first. A frame's 39 values follow HTK's `MFCC_E_D_A`:

    1. After pre-emphasis by 0.97 and a Hamming window, mel filters sum the magnitude spectrum.
    2. The logs of those sums give the cepstra 1 to 12, with a lifter of 22.
    3. The log energy is floored 50 dB under the utterance's peak, and becomes
       `1 - 0.1 (peak - energy)`.
    4. The first and second differences of those 13 values are taken over five frames.

    Parameters
    ----------
    context : int
        The odd number of frames in a row. An utterance's end frames are repeated.
    standardize : bool
        Whether each of the 39 values gets zero mean and unit variance on the training rows.
    n_filters : int
        The number of mel filters, from 0 Hz to half the rate.
    rate : int or None
        The samples per second of waveforms. `Frames` know their own.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (39,)
        What is subtracted from each value, and what it is then divided by.
    framing_ : dict
        The rate, window and step of the training frames.

    Notes
    -----
    The filters are librosa's triangles, whose sides are straight in hertz where HTK's are straight
    in mels. The first use on a machine takes about 15 s longer, while librosa compiles.

    References
    ----------
    S. Young and others, "The HTK Book", version 3.4, chapter 5, 2006.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import MFCC
    >>> waveform = np.random.default_rng(0).normal(0, 0.1, 10_160)
    >>> MFCC(context=3, rate=16_000).fit_transform([waveform]).shape
    (62, 117)
    """

    context: Count = 11
    _: KW_ONLY
    standardize: bool = True
    n_filters: Annotated[int, Field(gt=N_CEPSTRA)] = N_FILTERS
    rate: Count | None = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the framing, and the mean and spread of each value; `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Do both `fit` and `transform`, analysing the audio once."""
        return self._stack(self._fit(X))

    def transform(self, X: Any) -> Floats:
        """Return shape (n_frames, 39 * context). The framing must be that of `fit`."""
        check_is_fitted(self)
        frames = self._frames(X)
        if (framing := _framing(frames)) != self.framing_:
            raise InputError(f"fitted on frames with {self.framing_}; got {framing}")
        return self._stack(cepstra(frames, self.n_filters))

    def _fit(self, X: Any) -> Cepstra:
        frames = self._frames(X)
        if not len(frames):
            raise InputError(f"no frames to fit on; a frame takes {frames.window} samples")
        analysed = cepstra(frames, self.n_filters)
        if self.standardize:
            scaler = Standardizer().fit(analysed.table[analysed.rows])
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        else:
            self.mean_, self.scale_ = np.zeros(N_VALUES), np.ones(N_VALUES)
        self.framing_ = _framing(frames)
        self._n_features_out = N_VALUES * self.context
        return analysed

    def _frames(self, X: Any) -> Frames:
        self._check_params()
        if isinstance(X, Frames):
            if self.rate not in (None, X.rate):
                raise InputError(f"rate is {self.rate}, but the audio is at {X.rate} Hz")
            return X
        if not isinstance(X, list | tuple):
            raise InputError(
                "mfcc takes the frames of a speech source, as the first step, or a list of "
                f"waveforms; got {type(X).__name__}"
            )
        if self.rate is None:
            raise InputError("a list of waveforms needs rate, in samples per second")
        return Frames.from_waveforms(X, self.rate)

    def _check_params(self) -> None:
        check_params(self)
        if self.context % 2 == 0:
            raise InputError(f"context must be odd, to centre on its frame; got {self.context}")

    def _stack(self, analysed: Cepstra) -> Floats:
        table = analysed.table
        table -= self.mean_.astype(np.float32)
        table /= self.scale_.astype(np.float32)
        n_rows, width = self.output_shape(analysed.rows.shape)
        stacked = np.empty((n_rows, self.context, N_VALUES), np.float32)
        offsets = np.arange(self.context) - self.context // 2

        def fill(rows: slice) -> None:
            places = analysed.rows[rows, None] + offsets
            places.clip(analysed.first[rows, None], analysed.last[rows, None], out=places)
            table.take(places, axis=0, out=stacked[rows], mode="clip")  # "raise" would buffer

        row_slices(n_rows, width).map(fill)
        return stacked.reshape(n_rows, width)

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], N_VALUES * self.context

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        self._check_params()
        values = prod(self.output_shape(shape))
        return Cost(
            flops=1500.0 * shape[0] * fft_size(shape[1]) + 100.0 * values,
            memory=4.0 * (values + 2 * shape[0] * N_VALUES),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _framing(frames: Frames) -> dict[str, int]:
    return {"rate": frames.rate, "window": frames.window, "step": frames.step}
