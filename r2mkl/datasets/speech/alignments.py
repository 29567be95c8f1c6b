"""Read and check alignment files: TIMIT's .phn, HTK's and Festival's .lab, and TextGrids."""

import re
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import NamedTuple

from praatio.utilities.textgrid_io import parseTextgridStr

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting, unknown, within
from r2mkl.core.files.decoding import decode
from r2mkl.core.text import quoted

_HTK_TICKS_PER_SECOND = 10_000_000
_ROUNDING_SECONDS = 1e-6
_MAX_OVERRUN_SECONDS = 0.25
_PHONE_TIERS = ("phones", "phone", "phonemes", "phoneme")

# What ends a label: HTK's score, which has a sign or a decimal point, or Festival's semicolon.
_AFTER_LABEL = re.compile(r"\s(?:-\d+|[-+]?\d*\.\d+(?:[eE][-+]?\d+)?|;)(?:\s|$)")
_HTK_STATE = re.compile(r"s\d+")
# The number of intervals that a tier declares, after its name, start and end.
_TIER_SIZE = re.compile(r'"IntervalTier"[^"]*"(?:[^"]|"")*+"(?:\D++\S++){2}\D++(\d+)')
_SMALL_TIME = re.compile(r"(?m)(?<== )\d[\d.]*e-\d+(?= *$)")


class Segment(NamedTuple):
    """A labelled stretch of a recording, in seconds, and its `place` in the file, as "line 3"."""

    start: float
    end: float
    label: str
    place: str


def read_alignment(path: Path, rate: int, duration: float, tier: str | None) -> list[Segment]:
    """Return the labelled segments, in order, of a recording that lasts `duration` seconds."""
    with within(str(path)):
        text, suffix = _read_text(path), path.suffix.lower()
        if suffix == ".textgrid":
            segments = _parse_textgrid(text, tier)
        elif suffix == ".lab":
            segments = _parse_lab(text.split("\n"))
        else:
            segments = _parse_spans(text.split("\n"), rate)
        if not segments:
            raise InputError("it holds no segments")
        _check_times(segments, duration)
    return [segment for segment in segments if segment.label]


def _read_text(path: Path) -> str:
    try:
        limits.require_size(path.stat().st_size, limits.TEXT_BYTES, "it", "cut the recording")
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def _parse_textgrid(text: str, wanted: str | None) -> list[Segment]:
    """Return the intervals of a tier: by default of the only one, or of the one for phones."""
    tiers = _interval_tiers(text)
    names = [name for name, _ in tiers]
    if wanted is None:
        likely = {name for name in names if len(set(names)) == 1 or name.casefold() in _PHONE_TIERS}
        if len(likely) != 1:
            raise InputError(f"set `tier` to one of its interval tiers: {quoted(names) or 'none'}")
        (wanted,) = likely
    if wanted not in names:
        raise InputError(unknown("interval tier", wanted, names))
    if names.count(wanted) > 1:
        raise InputError(f"{names.count(wanted)} tiers are named {wanted!r}; rename all but one")
    return dict(tiers)[wanted]


def _interval_tiers(text: str) -> list[tuple[str, list[Segment]]]:
    # praatio reads no exponents, and stops without a word where a file was cut short.
    text = _SMALL_TIME.sub(lambda time: f"{float(time[0]):.20f}", text) + "\n"
    with suspecting("it is no TextGrid in Praat's long or short text form", "save it as one"):
        grid = parseTextgridStr(text, includeEmptyIntervals=True)
        tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
        for tier, size in zip(tiers, _TIER_SIZE.findall(text), strict=True):
            if len(tier["entries"]) != int(size):
                raise InputError(
                    f"the tier {tier['name']!r} declares {size} intervals, and "
                    f"{len(tier['entries'])} can be read; save the file again"
                )
        return [(tier["name"], _intervals(tier["entries"])) for tier in tiers]


def _intervals(entries: list[tuple[str, str, str]]) -> list[Segment]:
    return [
        Segment(float(start), float(end), label, f"interval {number}")
        for number, (start, end, label) in enumerate(entries, 1)
    ]


def _parse_lab(lines: list[str]) -> list[Segment]:
    stripped = [line.strip() for line in lines]
    if "#" in stripped:
        return _parse_festival(lines, n_header_lines=stripped.index("#") + 1)
    is_in_seconds = any("." in time for line in lines for time in line.split()[:2])
    return _parse_spans(lines, 1 if is_in_seconds else _HTK_TICKS_PER_SECOND)


def _parse_spans(lines: list[str], per_second: int) -> list[Segment]:
    """Read `start end label`. HTK's states s2, s3 of the model ay become ay_s2, ay_s3."""
    segments, model = [], ""
    for start, end, rest, place in _records(lines, "start end label"):
        label, *higher_levels = _AFTER_LABEL.sub(" ", rest).split()
        if _HTK_STATE.fullmatch(label) and (higher_levels or model):
            model = higher_levels[0] if higher_levels else model  # only its first state names it
            label = f"{model}_{label}"
        else:
            label = _label(rest)
        segments.append(Segment(start / per_second, end / per_second, label, place))
    return segments


def _parse_festival(lines: list[str], n_header_lines: int) -> list[Segment]:
    segments: list[Segment] = []
    for end, _, rest, place in _records(lines, "end colour label", n_header_lines):
        segments.append(Segment(segments[-1].end if segments else 0, end, _label(rest), place))
    return segments


def _label(rest: str) -> str:
    """Return the label that begins the rest of a line. It may hold spaces, or be in quotes."""
    if in_quotes := re.match(r'"([^"]+)"(\s|$)', rest):
        return in_quotes[1]
    return _AFTER_LABEL.split(rest)[0].partition("\t")[0].strip()


def _records(
    lines: list[str], form: str, n_header_lines: int = 0
) -> Iterator[tuple[float, float, str, str]]:
    """Yield each line's two numbers, the rest of it, and its place."""
    for number, line in enumerate(lines[n_header_lines:], n_header_lines + 1):
        if fields := line.split(maxsplit=2):
            try:
                yield float(fields[0]), float(fields[1]), fields[2], f"line {number}"
            except (IndexError, ValueError):
                raise InputError(f"line {number}: expected `{form}`; got {line[:80]!r}") from None


def _check_times(segments: list[Segment], duration: float) -> None:
    reached = 0.0
    for start, end, _, place in segments:
        if not 0 <= start <= end < inf:
            raise InputError(f"{place}: a segment cannot run from {start:g} s to {end:g} s")
        if start < reached - _ROUNDING_SECONDS:
            raise InputError(
                f"{place}: it starts at {start:g} s, before the last ends at {reached:g} s"
            )
        if end > duration + _MAX_OVERRUN_SECONDS:
            raise InputError(f"{place}: it ends at {end:g} s, but the audio lasts {duration:g} s")
        reached = end
