"""Praat's TextGrid. Its long and short text forms hold the same numbers and quoted strings."""

import re
from collections.abc import Iterator
from pathlib import Path

from r2mkl.core.errors import InputError, unknown
from r2mkl.datasets.speech.segment import Segment, fault

_PHONE_TIERS = ("phones", "phone", "phonemes", "phoneme")
_TOKEN = re.compile(
    r"""
    "(?P<text>(?:[^"]|"")*)"
    | (?<![^\s=])(?P<number>[-+]?\.?\d\S*)
    | \[[^\]\n]*\] | ![^\n]*  # an index or a comment, either of which may hold digits
    """,
    re.VERBOSE,
)


def parse_textgrid(text: str, path: Path, tier: str | None) -> list[Segment]:
    """Return the intervals of `tier`: by default of the only tier, or of the one for phones."""
    tiers = dict(_interval_tiers(_Values(text, path)))
    if tier is None:
        likely = [name for name in tiers if len(tiers) == 1 or name.casefold() in _PHONE_TIERS]
        if len(likely) != 1:
            listed = ", ".join(map(repr, tiers)) or "none"
            raise InputError(f"{path}: set `tier` to one of its interval tiers: {listed}")
        tier = likely[0]
    if tier not in tiers:
        raise InputError(f"{path}: {unknown('interval tier', tier, tiers)}")
    return tiers[tier]


class _Values:
    """The numbers and strings of a file, in turn. `line` is that of the last one taken."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path = text, path
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self._position = 0
        self.line = 1

    def text(self) -> str:
        return self._take("text").replace('""', '"').strip()

    def number(self) -> float:
        written = self._take("number")
        try:
            return float(written)
        except ValueError:
            raise self.fault(f"expected a number; got {written}") from None

    def count(self) -> int:
        if not re.fullmatch(r"\d{1,18}", written := self._take("number")):
            raise self.fault(f"expected a count; got {written[:80]}")
        return int(written)

    def fault(self, message: str) -> InputError:
        return fault(self._path, self.line, message)

    def _take(self, kind: str) -> str:
        if (token := next(self._tokens, None)) is None:
            raise self.fault("the TextGrid ends too early")
        self.line += self._text.count("\n", self._position, token.start())
        self._position = token.start()
        if token.lastgroup != kind:
            wanted = "a number" if kind == "number" else "text in quotes"
            raise self.fault(f"expected {wanted}; got {token[0].splitlines()[0]}")
        return token[kind]


def _interval_tiers(values: _Values) -> Iterator[tuple[str, list[Segment]]]:
    if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise values.fault("this is not a TextGrid in Praat's long or short text form")
    _skip_time_span(values)
    for _ in range(values.count()):
        kind, name = values.text(), values.text()
        _skip_time_span(values)
        if kind == "IntervalTier":
            yield name, [_interval(values) for _ in range(values.count())]
        else:
            for _ in range(values.count()):  # points: a time and a mark
                values.number()
                values.text()


def _skip_time_span(values: _Values) -> None:
    values.number()
    values.number()


def _interval(values: _Values) -> Segment:
    start, line = values.number(), values.line
    return Segment(start, values.number(), values.text(), line)
