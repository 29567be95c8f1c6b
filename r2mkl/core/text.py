"""Names, lists and counts, made fit to show."""

import re
from collections.abc import Iterable
from itertools import islice

_MAX_LISTED = 5
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]")
# Control characters, marks that reorder the text around them, and halves of surrogate pairs.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Put `text` on one line, and spell out the characters that a display would obey."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], _BREAKS.sub(" ", text))


def shortened(text: str, length: int) -> str:
    """Cut a long name in the middle, since names often differ only at one end."""
    if len(text := printable(text)) <= length:
        return text
    return f"{text[: length // 2]}…{text[length // 2 + 1 - length :]}"


def in_words(name: str) -> str:
    """Return `patient id` for `PatientID`, `patient_id`, `Patient.Id` and the like."""
    return _WORD_BREAK.sub(" ", name).casefold().strip()


def option(key: str, value: str = "", flag: str = "") -> str:
    """Name a setting both as a config's key and as a flag."""
    flag = flag or f"--{key.replace('_', '-')} {value}".strip()
    return f"`{key}: {value}` ({flag})" if value else f"`{key}` ({flag})"


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 row" and "1,000 rows"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(phrases: Iterable[str], separator: str = ", ") -> str:
    """Join the first few phrases, with an ellipsis if there are more."""
    first = list(islice(phrases, _MAX_LISTED + 1))
    if len(first) > _MAX_LISTED:
        first[-1] = "..."
    return separator.join(first)


def quoted(texts: Iterable[str]) -> str:
    """List the first few texts, each in quotes."""
    return some(repr(str(text)) for text in texts)
