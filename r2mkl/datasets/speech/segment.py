"""What every alignment format is read into."""

from pathlib import Path
from typing import NamedTuple

from r2mkl.core.errors import InputError


class Segment(NamedTuple):
    """A labelled stretch of a recording, in seconds, and the line of the file that gives it."""

    start: float
    end: float
    label: str
    line: int


def fault(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")
