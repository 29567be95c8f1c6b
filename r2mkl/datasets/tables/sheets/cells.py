"""The cells of a table, each both as written and as a number, without a Python object for each."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.tables.options import Marks
from r2mkl.datasets.tables.sheets.content import require_contents
from r2mkl.datasets.tables.sheets.numerals import read_numbers

# The kinds of cell. The first three are missing wherever they stand, a DASH only among numbers.
EMPTY, MARKED, USUAL_MARK, DASH, NUMBER, WORD = range(6)

_USUAL_MARKS = ("?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n")
_DASHES = ("-", "--", "\u2013", "\u2014", ".", "none", "missing")
_TYPED = -1


@dataclass(frozen=True)
class Cells:
    """Three arrays of one shape, which are indexed together.

    Attributes
    ----------
    numbers
        NaN where a cell is no number.
    kinds
        EMPTY, NUMBER and so on. Infinity is a WORD.
    index
        Where each cell's text is in `pool`, or -1 if it was stored as a number.
    decimal
        The decimal mark of the texts.
    """

    numbers: Floats
    kinds: Array
    index: Ints
    pool: pa.Array
    decimal: str = "."

    @classmethod
    def of_texts(cls, texts: pa.Array | Sequence[str], decimal: str | None = None) -> Self:
        if not isinstance(texts, pa.Array):
            require_contents(sum(map(len, texts)))  # a file may repeat a text by reference
            texts = pa.array(texts, pa.large_string())
        pool = pc.utf8_trim(texts.cast(pa.large_string()).fill_null(""), " \t\n\0\u00a0\ufeff")
        numbers, decimal = read_numbers(pool, decimal)
        kinds = np.full(len(pool), NUMBER, np.int8)
        others = np.flatnonzero(~np.isfinite(numbers))
        kinds[others] = WORD
        lower = pc.utf8_lower(pool.take(others))
        for kind, marks in ((EMPTY, [""]), (USUAL_MARK, _USUAL_MARKS), (DASH, _DASHES)):
            kinds[others[_is_in(lower, marks)]] = kind
        return cls(numbers, kinds, np.arange(len(pool)), pool, decimal)

    @classmethod
    def of_numbers(cls, values: Array) -> Self:
        numbers = np.asarray(values, dtype=np.float64)
        kinds = np.full(numbers.shape, NUMBER, np.int8)
        kinds[np.isnan(numbers)], kinds[np.isinf(numbers)] = EMPTY, WORD
        return cls(numbers, kinds, np.broadcast_to(_TYPED, numbers.shape), _NO_TEXTS)

    @classmethod
    def beside(cls, parts: Sequence[Self]) -> Self:
        """Put columns and matrices side by side."""
        starts = np.cumsum([0, *(len(part.pool) for part in parts)])
        index = [
            np.where(part.index == _TYPED, _TYPED, part.index + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        return cls(
            np.column_stack([part.numbers for part in parts]),
            np.column_stack([part.kinds for part in parts]),
            np.column_stack(index),
            pa.concat_arrays([part.pool for part in parts]),
        )

    def with_numbers(self, values: Floats) -> Self:
        """Fill in the cells that were stored as numbers: those where `values` is not NaN."""
        typed, is_typed = self.of_numbers(values), ~np.isnan(values)
        return replace(
            self,
            numbers=np.where(is_typed, values, self.numbers),
            kinds=np.where(is_typed, typed.kinds, self.kinds),
            index=np.where(is_typed, _TYPED, self.index),
        )

    def marking(self, marks: Marks | None) -> Self:
        """Take `marks` as missing, and the usual marks so only among numbers."""
        if marks is None:
            return self
        texts = [str(mark).strip().lower() for mark in marks]
        is_marked = np.append(_is_in(pc.utf8_lower(self.pool), texts), False)[self.index]
        for text in texts:
            with suppress(ValueError):
                is_marked |= self.numbers == float(text)
        kinds = np.where(self.kinds == USUAL_MARK, DASH, self.kinds)
        kinds[is_marked & (kinds != EMPTY)] = MARKED
        return replace(self, kinds=kinds, numbers=np.where(is_marked, np.nan, self.numbers))

    def emptied(self, key: Any) -> Self:
        numbers, kinds, index = self.numbers.copy(), self.kinds.copy(), self.index.copy()
        numbers[key], kinds[key], index[key] = np.nan, EMPTY, _TYPED
        return replace(self, numbers=numbers, kinds=kinds, index=index)

    def __getitem__(self, key: Any) -> Self:
        return replace(
            self, numbers=self.numbers[key], kinds=self.kinds[key], index=self.index[key]
        )

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def T(self) -> Self:
        return replace(self, numbers=self.numbers.T, kinds=self.kinds.T, index=self.index.T)

    def texts(self) -> list[str]:
        """Return a row or column as it was written."""
        is_typed = self.index == _TYPED
        written = self.pool.take(pa.array(self.index, mask=is_typed))
        texts: list[str] = written.to_numpy(zero_copy_only=False).tolist()
        if pc.all(pc.string_is_ascii(written)).as_py() is False:
            texts = [text and unicodedata.normalize("NFC", text) for text in texts]
        typed = zip(np.flatnonzero(is_typed).tolist(), self.numbers[is_typed].tolist(), strict=True)
        for position, number in typed:
            texts[position] = number_text(number)
        return texts

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the distinct texts of a row or column as they appear, and each cell's."""
        codes: dict[str, int] = {}
        positions = [codes.setdefault(text, len(codes)) for text in self.texts()]
        return list(codes), np.array(positions, int)


def number_text(number: float) -> str:
    return "" if number != number else repr(number + 0.0).removesuffix(".0")


def _is_in(texts: pa.Array, marks: Sequence[str]) -> Array:
    return pc.is_in(texts, pa.array(marks, pa.large_string())).to_numpy(zero_copy_only=False)


_NO_TEXTS = pa.nulls(0, pa.large_string())
