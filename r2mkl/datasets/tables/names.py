"""When two texts name the same thing. The command line imports this, so it stays light."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

_QUOTES_AND_DASHES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def folded(name: str) -> str:
    """Return a column's name without regard to letter case and the spaces around and within it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def simplified(text: str) -> str:
    """Return `folded` text without a final full stop, curly quotes and zero padding."""
    plain = folded(text).translate(_QUOTES_AND_DASHES).rstrip(".")
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", plain)


def twins(texts: Iterable[str]) -> tuple[str, str] | None:
    """Find two texts that differ and probably should not."""
    seen: dict[str, str] = {}
    for text in texts:
        twin = seen.setdefault(simplified(text), text)
        # Single letters may well differ only in case, as in character recognition.
        if twin != text and len(twin) + len(text) > 2:
            return twin, text
    return None


def view_name(path: str) -> str:
    """Return a file's name without its suffix, and without that of any compression."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", Path(path).name)).stem


def split_name(argument: str) -> tuple[str | None, str]:
    """Read `name=path` or a plain path. An existing file's name may hold `=`."""
    name, equals, path = argument.partition("=")
    if not (name and equals and path) or Path(argument).exists():
        return None, argument
    return name, str(Path(path).expanduser())
