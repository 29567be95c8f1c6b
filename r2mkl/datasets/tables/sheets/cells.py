"""The cells of a table, each both as written and as a number, without a Python object for each."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.tables.options import Marks
from r2mkl.datasets.tables.sheets.content import require_contents, require_room
from r2mkl.datasets.tables.sheets.numerals import Notation, number_text, read_plain

# The kinds of cell. The first three are missing wherever they stand, a DASH only among numbers.
EMPTY, MARKED, USUAL_MARK, DASH, NUMBER, WORD = range(6)

_MARKS = {
    EMPTY: [""],
    USUAL_MARK: ["?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n"],
    DASH: ["-", "--", "\u2013", "\u2014", ".", "none", "missing"],
}
_PADDING = " \t\n\r\v\f\0\u00a0\ufeff"
_TYPED = np.int32(-1)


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
        Where each cell's text is in `pool`. Most numbers need none: -1 stands for the shortest
        spelling, and -1 - n for the spelling in n characters, with the mark `decimal`.
    """

    numbers: Floats
    kinds: Array
    index: Array
    pool: pa.Array
    decimal: str = "."

    @classmethod
    def of_texts(cls, texts: pa.Array | Sequence[str], marks: Notation | str | None = None) -> Self:
        """Read texts. `marks` is their notation or decimal mark, unless they are to tell it."""
        texts = as_arrow(texts)
        notation = marks if isinstance(marks, Notation) else Notation.of(texts, marks)
        numbers, lengths = read_plain(texts, notation.decimal)
        kinds, index = np.full(len(texts), NUMBER, np.int8), _TYPED - lengths.astype(np.int32)
        others = np.flatnonzero(np.isnan(numbers))
        encoded = texts.take(others).dictionary_encode()
        pool, codes = pc.utf8_trim(encoded.dictionary, _PADDING), encoded.indices.to_numpy()
        values = notation.read(pool)
        are_marks = [_is_in(pool, spellings) for spellings in _MARKS.values()]
        pool_kinds = np.select([np.isfinite(values), *are_marks], [NUMBER, *_MARKS], WORD)
        numbers[others], kinds[others], index[others] = values[codes], pool_kinds[codes], codes
        return cls(numbers, kinds, index, pool, notation.decimal)

    @classmethod
    def of_numbers(cls, values: Array) -> Self:
        numbers = np.asarray(values, dtype=np.float64)
        kinds = np.full(numbers.shape, NUMBER, np.int8)
        kinds[np.isnan(numbers)], kinds[np.isinf(numbers)] = EMPTY, WORD
        return cls(numbers, kinds, np.broadcast_to(_TYPED, numbers.shape), _NO_TEXTS)

    @classmethod
    def beside(cls, parts: Sequence[Self]) -> Self:
        """Put columns and matrices side by side."""
        starts = np.cumsum([0, *(len(part.pool) for part in parts[:-1])]).tolist()
        return cls(
            numbers=np.column_stack([part.numbers for part in parts]),
            kinds=np.column_stack([part.kinds for part in parts]),
            index=np.column_stack(list(map(cls._shifted_index, parts, starts))),
            pool=pa.concat_arrays([part.pool for part in parts]),
            decimal="," if any(part.decimal == "," for part in parts) else ".",
        )

    @classmethod
    def end_to_end(cls, parts: Iterable[Self]) -> Self:
        """Join flat parts as they come. A bytearray grows in place, so no cell is held twice."""
        numbers, kinds, index, pools, n_texts = bytearray(), bytearray(), bytearray(), [], 0
        for part in parts:
            require_room(len(kinds) + len(part))
            numbers += part.numbers.data
            kinds += part.kinds.data
            index += part._shifted_index(n_texts).data
            pools.append(part.pool)
            n_texts += len(part.pool)
        return cls(
            numbers=np.frombuffer(numbers),
            kinds=np.frombuffer(kinds, np.int8),
            index=np.frombuffer(index, np.int32),
            pool=pa.concat_arrays(pools),
            decimal=part.decimal,
        )

    def _shifted_index(self, n_texts_before: int) -> Array:
        return np.where(self.index < 0, self.index, self.index + n_texts_before)

    def rearranged(self, change: Callable[[Array], Array]) -> Self:
        numbers, kinds, index = map(change, (self.numbers, self.kinds, self.index))
        return replace(self, numbers=numbers, kinds=kinds, index=index)

    def __getitem__(self, key: Any) -> Self:
        return self.rearranged(lambda array: array[key])

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def T(self) -> Self:
        return self.rearranged(np.transpose)

    def emptied(self, key: Any) -> Self:
        copy = self.rearranged(np.copy)
        copy.numbers[key], copy.kinds[key], copy.index[key] = np.nan, EMPTY, _TYPED
        return copy

    def written_as(self, mask: Array, texts: Sequence[str]) -> Self:
        """Give other texts to the cells of `mask`, in their order, and keep their values."""
        encoded, index = as_arrow(texts).dictionary_encode(), self.index.copy()
        index[mask] = encoded.indices.to_numpy() + len(self.pool)
        return replace(self, index=index, pool=pa.concat_arrays([self.pool, encoded.dictionary]))

    def marking(self, marks: Marks | None) -> Self:
        """Take `marks` as missing, and the usual marks so only among numbers."""
        if marks is None:
            return self
        kinds = np.where(self.kinds == USUAL_MARK, DASH, self.kinds)
        if not marks:
            return replace(self, kinds=kinds)
        texts = [str(mark).strip().lower() for mark in marks]
        is_marked = np.append(_is_in(self.pool, texts), False)[np.maximum(self.index, -1)]
        for text in texts:
            with suppress(ValueError):
                is_marked |= self.numbers == float(text)
        kinds[is_marked & (kinds != EMPTY)] = MARKED
        kept = self.written_as(is_marked, self[is_marked].texts())
        return replace(kept, kinds=kinds, numbers=np.where(is_marked, np.nan, self.numbers))

    def texts(self) -> list[str]:
        """Return a row or column as it was written."""
        texts, codes = self.distinct()
        return np.array(texts, object)[codes].tolist()

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the distinct texts of a row or column as they appear, and each cell's code."""
        values = pa.array(self.numbers).dictionary_encode().indices.to_numpy().astype(np.int64)
        groups = pa.array((values << 32) + self.index).dictionary_encode().indices.to_numpy()
        firsts = self[np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))]
        codes: dict[str, int] = {}
        group_codes = [codes.setdefault(text, len(codes)) for text in firsts._spelt()]
        return list(codes), np.array(group_codes, int)[groups]

    def _spelt(self) -> list[str]:
        pooled = self.pool.take(pa.array(self.index, mask=self.index < 0)).to_numpy(False)
        lengths = (_TYPED - self.index).tolist()
        return [
            number_text(number, length, self.decimal)
            if text is None
            else unicodedata.normalize("NFC", text)
            for text, number, length in zip(pooled, self.numbers.tolist(), lengths, strict=True)
        ]


def as_arrow(texts: pa.Array | Sequence[str]) -> pa.Array:
    if not isinstance(texts, pa.Array):
        require_contents(sum(map(len, texts)))  # a file may repeat a text by reference
        texts = pa.array(texts, pa.large_string())
    return texts.cast(pa.large_string()).fill_null("")


def _is_in(texts: pa.Array, marks: Sequence[str]) -> Array:
    is_found = pc.is_in(pc.utf8_lower(texts), pa.array(marks, pa.large_string()))
    return is_found.to_numpy(zero_copy_only=False)


_NO_TEXTS = pa.nulls(0, pa.large_string())
