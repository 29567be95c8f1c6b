"""Names and counts, made fit to show."""

import re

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
