"""Numbers as people write them: with a decimal point or comma, and with thousands set apart."""

from math import isnan
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.types import Array, Floats, Ints

EXACT_DIGITS = 15  # a float64 holds any number of so many digits
_SIGN = "[-+\u2212]?"
_SPACERS = " '\u00a0\u2009\u202f\u2019"
_OTHER_MARK = {".": ",", ",": "."}
_SAMPLE = 5000


class Notation(NamedTuple):
    """The decimal mark, and whether the other mark is known to set off thousands, as in 1,234."""

    decimal: str
    has_thousands: bool = False

    @classmethod
    def of(cls, texts: pa.Array, decimal: str | None) -> Self:
        """Take `decimal` if it is given, or else the marks that some of the `texts` prove."""
        if decimal:
            return cls(decimal, has_thousands=True)
        if not len(with_commas := _holding(texts, ",")):
            return cls(".")
        holding = {",": with_commas, ".": _holding(texts, ".")}

        def proofs(mark: str, decimal: str) -> int:
            """Count the texts with `mark` that are numbers only under this `decimal`."""
            fits = _matches(holding[mark], _number(decimal))
            return int(np.sum(fits & ~_matches(holding[mark], _number(_OTHER_MARK[decimal]))))

        decimal = "," if proofs(",", ",") > proofs(".", ".") else "."
        return cls(decimal, has_thousands=proofs(_OTHER_MARK[decimal], decimal) > 0)

    def read(self, texts: pa.Array) -> Floats:
        """Return each text's value, or NaN."""
        thousands, is_number = _OTHER_MARK[self.decimal], _matches(texts, _number(self.decimal))
        if not self.has_thousands:
            is_number &= ~_matches(texts, two_ways(thousands))
        written = pc.if_else(is_number, texts, None)
        written = pc.replace_substring_regex(written, rf"^\+|[{_SPACERS}{thousands}]", "")
        written = pc.replace_substring(pc.replace_substring(written, ",", "."), "\u2212", "-")
        return written.cast(pa.float64()).to_numpy(zero_copy_only=False)


def read_plain(texts: pa.Array, decimal: str) -> tuple[Floats, Ints]:
    """Read, quickly, the numbers whose texts need not be kept. All others are NaN.

    The value and the length give back a text such as 250.10 or -7, but not 007, +1 or 2E3. The
    length is 0 for a fraction with an exponent or very many digits, which is surely no name.
    """
    _, bounds, characters = texts.buffers()
    offsets = np.frombuffer(bounds, np.int64, len(texts) + 1)
    if decimal == ",":
        characters = pa.py_buffer(bytes(characters).translate(bytes.maketrans(b",.", b".,")))
    data = (
        np.frombuffer(characters, np.uint8, offsets[-1]) if offsets[-1] else np.zeros(1, np.uint8)
    )
    first, last = offsets[:-1] + (data.take(offsets[:-1], mode="clip") == ord("-")), offsets[1:] - 1
    head, second, tail = (data.take(at, mode="clip") - ord("0") for at in (first, first + 1, last))
    is_padded = (head == 0) & (second < 10) & (first < last)  # only digits come out below 10
    is_likely = (head < 10) & (tail < 10) & (first <= last) & ~is_padded

    def only(mask: Array) -> pa.Array:
        validity = pa.py_buffer(np.packbits(mask, bitorder="little"))
        return pa.Array.from_buffers(texts.type, len(texts), [validity, bounds, characters])

    try:
        values = only(is_likely).cast(pa.float64())
    except pa.ArrowInvalid:  # dates and the like begin and end with digits too
        is_likely &= _matches(only(is_likely), r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
        values = only(is_likely).cast(pa.float64())
    numbers, lengths = values.to_numpy(zero_copy_only=False, writable=True), np.diff(offsets)
    lengths[lengths > EXACT_DIGITS] = 0
    lengths[np.searchsorted(offsets, np.flatnonzero(data > ord("9")), "right") - 1] = 0
    respelt = np.flatnonzero(lengths == 0)
    numbers[respelt[numbers[respelt] == np.floor(numbers[respelt])]] = np.nan
    return numbers, lengths


def number_text(number: float, length: int = 0, decimal: str = ".") -> str:
    """Write a number in the shortest way, or as it was written in `length` characters."""
    if not length:
        return "" if isnan(number) else repr(number + 0.0).removesuffix(".0")
    n_decimals = length - len(f"{number:.{EXACT_DIGITS}f}".partition(".")[0]) - 1
    return f"{number:.{max(n_decimals, 0)}f}".replace(".", decimal)


def two_ways(mark: str) -> str:
    """Return the pattern of numbers such as 1,234, whose `mark` may mean decimals or thousands."""
    return rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def _number(decimal: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{_SPACERS}{_OTHER_MARK[decimal]}]\d{{3}})+)"
    return rf"{_SIGN}(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


def _matches(texts: pa.Array, pattern: str) -> Array:
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False)
    return found.to_numpy(zero_copy_only=False)


def _holding(texts: pa.Array, mark: str) -> pa.Array:
    found = texts.filter(pc.match_substring(texts, mark))
    return pc.ascii_trim_whitespace(found)[:: len(found) // _SAMPLE + 1]
