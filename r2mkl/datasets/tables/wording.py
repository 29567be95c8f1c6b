"""Phrases that the readers' messages share. A user's text is always shown through `repr`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from r2mkl.core.errors import InputError

_MAX_LISTED = 5


def option(key: str, value: str = "", flag: str = "") -> str:
    """Name a setting both as a config's key and as a flag."""
    flag = flag or f"--{key.replace('_', '-')} {value}".strip()
    return f"`{key}: {value}` ({flag})" if value else f"`{key}` ({flag})"


HEADER_OR_NOT = (
    f"{option('header', 'true', '--header')} or {option('header', 'false', '--no-header')}"
)
TRANSPOSE = option("transpose", "true", "--transpose FILE")


def some(phrases: Iterable[str], separator: str = ", ") -> str:
    first = list(islice(phrases, _MAX_LISTED + 1))
    return separator.join(first[:_MAX_LISTED] + ["..."] * (len(first) > _MAX_LISTED))


def quoted(texts: Iterable[str]) -> str:
    return some(repr(str(text)) for text in texts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (int(number) != 1)


@contextmanager
def within(path: str) -> Iterator[None]:
    """Say which file any bad input in this scope is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
