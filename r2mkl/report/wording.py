"""Small parts of sentences."""

from collections.abc import Iterable

_LEAST_P = 0.001


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def listed(names: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    """Write "a, b and c", and count the names that would make more than `most`."""
    words = list(names)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def p_cell(p: float) -> str:
    if p < _LEAST_P:
        return f"< {_LEAST_P}"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_words(p: float) -> str:
    return f"p {p_cell(p)}" if p < _LEAST_P else f"p = {p_cell(p)}"
