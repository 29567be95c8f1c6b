"""The columns that are screened, and what their names say of them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from r2mkl.core.text import in_words
from r2mkl.core.types import Array, Floats, Ints

FEW = 10  # so many distinct values may well be categories, even if they look like numbers
MAX_ROWS = 10_000  # that are examined


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of one file. All tables of a data set have the same rows.

    Attributes
    ----------
    numbers
        Of shape (rows, columns), with NaN for gaps and text.
    places
        Where each row is in the file, of shape (rows,).
    features
        The columns that would be features. The others may still name subjects.
    categorical
        The columns that the user declares to be categories.
    exempt
        The columns that the user vouches for, or that have a role such as the label's.
    categories
        Given rows and a column, returns its distinct texts and each row's position among them,
        which is -1 for a gap. For a column of numbers it returns None.
    """

    path: str
    names: Sequence[str]
    numbers: Array
    places: Ints
    features: Collection[int]
    categorical: Collection[int] = ()
    exempt: Collection[int] = ()
    categories: Callable[[Ints, int], tuple[list[str], Ints] | None] = lambda rows, column: None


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
    def is_feature(self) -> bool:
        return self.position in self.table.features

    @property
    def is_categorical(self) -> bool:
        return self.position in self.table.categorical

    def numbers(self, rows: Ints) -> Floats:
        return self.table.numbers[rows, self.position].astype(float)

    def categories(self, rows: Ints) -> tuple[list[str], Ints] | None:
        return self.table.categories(rows, self.position)

    def codes(self, rows: Ints) -> Ints:
        """Number the distinct values of these rows from 0, with -1 for a gap."""
        if categories := self.categories(rows):
            return categories[1]
        numbers = self.numbers(rows)
        return np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether rows with the same code in `inner` have the same in `outer`, gaps apart."""
    is_known = (inner >= 0) & (outer >= 0)
    inner, outer = inner[is_known], outer[is_known]
    holder = np.zeros(inner.max(initial=0) + 1, int)
    holder[inner] = outer
    return bool((holder[inner] == outer).all())
