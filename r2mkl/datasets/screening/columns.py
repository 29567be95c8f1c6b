"""The columns that are screened, and what their names say of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, TypeVar

import numpy as np

from r2mkl.core.text import in_words
from r2mkl.core.types import Array, Floats, Ints

FEW = 10  # so many distinct values may well be categories, even if they look like numbers
MAX_ROWS = 10_000  # that are examined


class Table(Protocol):
    """One file's columns. All tables of a data set have the same rows.

    `numbers` has shape (rows, columns), with NaN for gaps and text. `places` has shape (rows,),
    and says where each row is in the file.
    """

    @property
    def path(self) -> str: ...
    @property
    def names(self) -> Sequence[str]: ...
    @property
    def numbers(self) -> Array: ...
    @property
    def places(self) -> Ints: ...


class Meaning(Enum):
    """What a column's name says that it holds."""

    SUBJECT = auto()  # patient, user_id
    ID = auto()  # sample_id, name
    ROW_NUMBER = auto()  # index, no
    QUANTITY = auto()  # age, dose_mg
    TIME = auto()  # day, time (s)
    UNKNOWN = auto()


_KEY = "u?id|no|nr|num|number|key|name"
_PATTERNS = {
    Meaning.SUBJECT: (
        rf"(id )?(u?subj(ect)?|patient|participant|speaker|donor|respondent|pid|mrn)"
        rf" ?({_KEY}|code)?"
        rf"|(pat|pt|person|individual|animal|mouse|user|customer|client|student|family)"
        rf" ?({_KEY}|code)"
    ),
    Meaning.ID: rf"(.* )?(u?id|identifier)|id .*|key|name|(sample|record|case|person) ?({_KEY})?",
    Meaning.ROW_NUMBER: rf"index|idx|(row)? ?({_KEY})?",
    Meaning.QUANTITY: (
        r"(.* )?(age|(age|birth)?(year|yr)|dose|dosage|conc|concentration|temp|temperature|ph"
        r"|pressure|weight|mass|height|length|width|depth|distance|area|volume|size|speed|angle"
        r"|frequency|wavelength|voltage|duration|price|cost|income|salary|amount|population|score"
        r")s?( .*)?"
    ),
    Meaning.TIME: r"(.* )?(t|time|second|minute|hour|day|week|month)s?( .*)?",
}
_MEANINGS = {meaning: re.compile(pattern) for meaning, pattern in _PATTERNS.items()}
NAMES_ROWS = (Meaning.SUBJECT, Meaning.ID, Meaning.ROW_NUMBER)
ROW_NAME = re.compile("|".join(_PATTERNS[meaning] for meaning in NAMES_ROWS))


def meaning_of(name: str) -> Meaning:
    words = in_words(name)
    found = (meaning for meaning, pattern in _MEANINGS.items() if pattern.fullmatch(words))
    return next(found, Meaning.UNKNOWN)


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.name)

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"{self.table.path}: {self.name!r}"

    def numbers(self, rows: Ints) -> Floats:
        return self.table.numbers[rows, self.position].astype(float)

    def categories(self, rows: Ints) -> tuple[list[str], Ints] | None:
        """Return the distinct texts of these rows, and their `codes`; None for mere numbers."""
        return None

    def codes(self, rows: Ints) -> Ints:
        """Number the distinct values of these rows from 0, with -1 for a gap."""
        if categories := self.categories(rows):
            return categories[1]
        numbers = self.numbers(rows)
        return np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])


AnyColumn = TypeVar("AnyColumn", bound=Column)


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether rows with the same code in `inner` have the same in `outer`, gaps apart."""
    is_known = (inner >= 0) & (outer >= 0)
    inner, outer = inner[is_known], outer[is_known]
    holder = np.zeros(inner.max(initial=0) + 1, int)
    holder[inner] = outer
    return bool((holder[inner] == outer).all())
