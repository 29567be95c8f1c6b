"""Numbers as people write them: with a decimal point or comma, and with thousands set apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.types import Array, Floats

_SIGN = "[-+\u2212]?"
_SPACERS = " '\u00a0\u2009\u202f\u2019"
_SAMPLE = 5000


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def _number(decimal: str, thousands: str = "") -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{_SPACERS}{thousands}]\d{{3}})+)"
    return rf"{_SIGN}(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


def two_ways(mark: str) -> str:
    """The pattern of numbers such as 1,234, whose `mark` may set off decimals or thousands."""
    return rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def read_numbers(texts: pa.Array, decimal: str | None) -> tuple[Floats, str]:
    """Return each text's value or NaN, and the decimal mark, which the texts tell if it is None."""
    decimal, thousands = (decimal, _other(decimal)) if decimal else _convention(texts)
    is_number = matches(texts, _number(decimal, thousands))
    written = texts.filter(is_number)
    if thousands:
        written = pc.replace_substring(written, thousands, "")
    if decimal == ",":
        written = pc.replace_substring(written, ",", ".")
    try:
        values = written.cast(pa.float64())
    except pa.ArrowInvalid:  # rare enough not to pay for on every file
        written = pc.replace_substring_regex(written, rf"^\+|[{_SPACERS}]", "")
        values = pc.replace_substring(written, "\u2212", "-").cast(pa.float64())
    numbers = np.full(len(texts), np.nan)
    numbers[is_number] = values.to_numpy()
    return numbers, decimal


def points_may_be_thousands(texts: pa.Array) -> bool:
    """Whether there are numbers with a point, and all of them are like 1.234."""
    sample = _holding(texts, ".")
    return 0 < matches(sample, two_ways(".")).sum() == matches(sample, _number(".")).sum()


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _holding(texts: pa.Array, mark: str) -> pa.Array:
    found = np.flatnonzero(pc.match_substring(texts, mark).to_numpy(zero_copy_only=False))
    return texts.take(found[:: len(found) // _SAMPLE + 1])


def _convention(texts: pa.Array) -> tuple[str, str]:
    """Return the decimal mark, and the thousands mark if some number proves that it is one."""
    if not len(with_commas := _holding(texts, ",")):
        return ".", ""
    holding = {",": with_commas, ".": _holding(texts, ".")}

    def proofs(mark: str, decimal: str) -> int:
        fits = matches(holding[mark], _number(decimal, _other(decimal)))
        return int((fits & ~matches(holding[mark], _number(_other(decimal), decimal))).sum())

    decimal = "," if proofs(",", ",") > proofs(".", ".") else "."
    return decimal, _other(decimal) * bool(proofs(_other(decimal), decimal))
