"""Read and check alignment files: TIMIT's .phn, HTK's and Festival's .lab, and TextGrids."""

import codecs
from collections.abc import Iterator
from math import inf
from pathlib import Path

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.datasets.speech.segment import Segment, fault
from r2mkl.datasets.speech.textgrid import parse_textgrid

_HTK_TICKS_PER_SECOND = 10_000_000
_ROUNDING_SECONDS = 1e-6
_MAX_OVERRUN_SECONDS = 0.25


def read_alignment(path: Path, rate: int, duration: float, tier: str | None) -> list[Segment]:
    """Return the labelled segments, in order, of a recording that lasts `duration` seconds."""
    text, suffix = _read_text(path), path.suffix.lower()
    if suffix == ".textgrid":
        segments = parse_textgrid(text, path, tier)
    elif suffix == ".lab":
        segments = _parse_lab(text.splitlines(), path)
    else:
        segments = _parse_spans(text.splitlines(), path, rate)
    if not segments:
        raise InputError(f"{path} holds no segments")
    _check_times(segments, path, duration)
    return [segment for segment in segments if segment.label]


def _read_text(path: Path) -> str:
    try:
        limits.require_size(path.stat().st_size, limits.TEXT_BYTES, str(path), "cut the recording")
        raw = path.read_bytes()
        is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return raw.decode("utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text") from None


def _parse_lab(lines: list[str], path: Path) -> list[Segment]:
    stripped = [line.strip() for line in lines]
    if "#" in stripped:
        return _parse_festival(lines, path, header=stripped.index("#") + 1)
    is_in_seconds = any("." in time for line in lines for time in line.split()[:2])
    return _parse_spans(lines, path, 1 if is_in_seconds else _HTK_TICKS_PER_SECOND)


def _parse_spans(lines: list[str], path: Path, per_second: int) -> list[Segment]:
    return [
        Segment(start / per_second, end / per_second, label, line)
        for start, end, label, line in _records(lines, path, "start end label")
    ]


def _parse_festival(lines: list[str], path: Path, header: int) -> list[Segment]:
    segments: list[Segment] = []
    for end, _, label, line in _records(lines, path, "end colour label", header):
        segments.append(Segment(segments[-1].end if segments else 0, end, label, line))
    return segments


def _records(
    lines: list[str], path: Path, form: str, header: int = 0
) -> Iterator[tuple[float, float, str, int]]:
    """Give two numbers, a label and the line's number. Further fields, such as scores, are left."""
    for number, line in enumerate(lines[header:], header + 1):
        if fields := line.split():
            try:
                yield float(fields[0]), float(fields[1]), fields[2], number
            except (IndexError, ValueError):
                raise fault(path, number, f"expected `{form}`; got {line[:80]!r}") from None


def _check_times(segments: list[Segment], path: Path, duration: float) -> None:
    reached = 0.0
    for start, end, _, line in segments:
        if not 0 <= start <= end < inf:
            raise fault(path, line, f"a segment cannot run from {start:g} s to {end:g} s")
        if start < reached - _ROUNDING_SECONDS:
            message = f"this segment starts at {start:g} s, before the last ends at {reached:g} s"
            raise fault(path, line, message)
        if end > duration + _MAX_OVERRUN_SECONDS:
            message = f"this segment ends at {end:g} s, but the audio lasts {duration:g} s"
            raise fault(path, line, message)
        reached = end
