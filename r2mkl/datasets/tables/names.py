"""When two texts name the same thing. The command line imports this, so it stays light."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from r2mkl.core.text import in_words

_LABEL = "labels?|class|classes|targets?|y|gnd|ground ?truth"
_LABEL_NAME = re.compile(rf"((true|class|target|y) ?)?({_LABEL})( ?(name|value|variable|true))?")
_QUOTES_AND_DASHES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def folded(name: str) -> str:
    """Return a column's name without regard to letter case and the spaces around and within it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def simplified(text: str) -> str:
    """Return `folded` text without a final full stop, curly quotes and zero padding."""
    plain = folded(text).translate(_QUOTES_AND_DASHES).rstrip(".")
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", plain)


def matches(
    texts: Sequence[str], known: Sequence[str], keys: Callable[[Sequence[str]], Iterable[str]]
) -> list[int | None]:
    """Find each text among those `known`: as it is, or else as the only one with the same key."""
    by_text = {text: position for position, text in enumerate(known)}
    by_key: dict[str, int | None] = {}
    for position, key in enumerate(keys(known)):
        by_key[key] = None if key in by_key else position
    return [by_text.get(text, by_key.get(k)) for text, k in zip(texts, keys(texts), strict=True)]


def is_called_a_label(name: str) -> bool:
    """Whether a name is `label`, `Class`, `y_true` or the like."""
    return bool(_LABEL_NAME.fullmatch(in_words(name)))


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
