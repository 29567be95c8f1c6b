"""Names, lists and counts, made fit to show."""

import re
from collections.abc import Iterable
from itertools import islice

_MAX_LISTED = 5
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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (int(number) != 1)


def some(phrases: Iterable[str], separator: str = ", ") -> str:
    first = list(islice(phrases, _MAX_LISTED + 1))
    return separator.join(first[:_MAX_LISTED] + ["..."] * (len(first) > _MAX_LISTED))


def quoted(texts: Iterable[str]) -> str:
    return some(repr(str(text)) for text in texts)
