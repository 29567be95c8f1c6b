"""Read audio files into one array. Their contents decide their format, never their names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from r2mkl.core import progress
from r2mkl.core.errors import InputError
from r2mkl.core.limits import require_memory
from r2mkl.core.types import Array, Ints
from r2mkl.features.speech.frames import FULL_SCALE

_FITS_INT16 = frozenset({"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"})
_SPHERE_HEADER_BYTES = 1024
_SUFFIXES = (".wav", ".flac", ".sph", ".ogg", ".mp3")


def is_audio(path: Path) -> bool:
    try:
        with _opened(path):
            return True
    except InputError:
        return path.suffix.lower() in _SUFFIXES  # a damaged recording is still one


def read_recordings(paths: Sequence[Path]) -> tuple[Array, Ints, int]:
    """Return the samples end to end, the bounds of each file in them, and their one rate.

    Samples are int16 if that loses nothing, or else float32 on the same scale. Channels are
    averaged.
    """
    lengths, n_values, is_compact = [], [], True
    by_rate: dict[int, list[Path]] = {}
    for path in paths:
        with _opened(path) as file:
            lengths.append(file.frames)
            n_values.append(file.frames * file.channels)
            by_rate.setdefault(file.samplerate, []).append(path)
            is_compact &= file.channels == 1 and file.subtype in _FITS_INT16
    if len(by_rate) > 1:
        raise _mixed_rates(by_rate)
    # The longest is also held as it is decoded.
    require_memory(
        (2 if is_compact else 4) * sum(lengths) + 8 * max(n_values),
        f"the recordings, of which {paths[n_values.index(max(n_values))]} is the longest,",
        "use fewer or shorter ones",
    )
    bounds = np.cumsum([0, *lengths])
    samples = np.empty(bounds[-1], np.int16 if is_compact else np.float32)
    for index, path in enumerate(progress.track("reading audio", paths)):
        _read_into(samples[bounds[index] : bounds[index + 1]], path)
    return samples, bounds, next(iter(by_rate))


def _read_into(out: Array, path: Path) -> None:
    with _opened(path) as file:
        channels = file.read(len(out), dtype=out.dtype.name, always_2d=True)
    if len(channels) < len(out):
        raise InputError(f"cannot read {path}: it is shorter than its header says")
    if out.dtype == np.int16:
        out[:] = channels[:, 0]
    elif np.isfinite(channels).all():
        out[:] = FULL_SCALE * channels.mean(axis=1)
    else:
        raise InputError(f"{path} holds NaN or infinity")


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot read {path}: {_diagnosis(path) or error.error_string}") from None


def _diagnosis(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            header = file.read(_SPHERE_HEADER_BYTES)
    except OSError as error:
        return error.strerror
    if header.startswith(b"NIST_1A") and b"embedded-shorten" in header:
        return "it is SPHERE compressed with shorten. Convert it with `sph2pipe -f wav`."
    return None


def _mixed_rates(by_rate: dict[int, list[Path]]) -> InputError:
    kinds = [
        f"{rate} Hz in {paths[0]}" + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        for rate, paths in sorted(by_rate.items())
    ]
    return InputError(f"the sample rates differ: {'; '.join(kinds)}. Resample to one of them.")
