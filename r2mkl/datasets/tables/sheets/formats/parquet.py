"""Parquet files, and the pandas frames that they and other typed formats are read into."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_contents, require_room
from r2mkl.datasets.tables.sheets.header import with_header
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered

_ROW_NAMES = "__index_level_0__"


def recognises(content: Content) -> bool:
    return content.starts_with(rb"PAR1[^\0]*\0")


def read(content: Content) -> Sheet:
    with suspecting_damage():
        table = _table(content.read())
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    if frame.index.nlevels == 1 and _ROW_NAMES in table.column_names:
        frame.index.name = _ROW_NAMES
    return sheet_of_frame(frame, content.options, content.path, "Parquet")


def sheet_of_frame(frame: Any, options: Format, path: str, format_name: str) -> Sheet:
    """Read a pandas frame. Its index names the rows, unless it only numbers them."""
    index = _index_columns(frame.index)
    named = [*index.items(), *((str(name).strip(), values) for name, values in frame.items())]
    if not named:
        raise InputError("it has no columns")
    names, columns = [name for name, _ in named], [_arrow(values) for _, values in named]
    cells = Cells.beside([_cells(*each, options) for each in zip(names, columns, strict=True)])
    types = [column.type for column in columns]
    sheet = Sheet(
        path,
        names,
        # These formats have their own mark for a missing cell, so "NA" among words is a word.
        cells.marking(options.missing or ()),
        counting(len(cells)),
        {"format": format_name},
        unit="row",
        has_row_names=bool(index),
        categorical=frozenset(n for n, each in enumerate(types) if pa.types.is_dictionary(each)),
        textual=frozenset(n for n, each in enumerate(types) if each in ("string", "large_string")),
        annotations=frozenset(list(index)[1:]),
    )
    if not options.transpose:
        return sheet
    cells = Cells.beside([Cells.of_texts(names), sheet.cells.T])
    turned = Sheet(
        path, numbered(len(sheet) + 1), cells, counting(len(names)), sheet.details, "column"
    )
    return with_header(turned, options)


def _index_columns(index: Any) -> dict[str, Any]:
    """Return the rows' names, and after them the levels that they are made of, if several."""
    if index.nlevels > 1:
        levels = index.to_frame(allow_duplicates=True)
        joined = levels.astype(str).fillna("").agg("/".join, axis=1)
        return {_ROW_NAMES: joined} | {str(name): values for name, values in levels.items()}
    only_numbers = index.name is None and index.dtype.kind in "iu"
    return {} if only_numbers else {str(index.name or _ROW_NAMES): index}


def _arrow(values: Any) -> pa.Array:
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(values.astype("string"), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _cells(name: str, column: pa.Array, options: Format) -> Cells:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= 2**53).any():
            return Cells.of_numbers(numbers)
    try:
        return Cells.of_texts(column, options.decimal)
    except pa.ArrowException as error:
        raise InputError(
            f"the column {name!r} holds {column.type}; save it as numbers or text"
        ) from error


def _table(data: bytes) -> pa.Table:
    """Read a Parquet file, once it is clear that it fits in memory."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    require_room(sum(chunk.num_values for chunk in chunks))
    # A dictionary lets a few bytes repeat a long text, so those are first read as they are stored.
    coded = {each.path_in_schema for each in chunks if each.physical_type == "BYTE_ARRAY"}
    coded -= {each.path_in_schema for each in chunks if "DELTA" in " ".join(each.encodings)}
    require_contents(
        sum(each.total_uncompressed_size for each in chunks if each.path_in_schema in coded)
    )
    stored = ParquetFile(pa.BufferReader(data), read_dictionary=coded)
    parts = [part for column in stored.read(coded, use_threads=False) for part in column.chunks]
    texts = [part for part in parts if pa.types.is_dictionary(part.type)]
    sizes = (pc.sum(pc.binary_length(each.dictionary).take(each.indices)) for each in texts)
    require_contents(sum(size.as_py() or 0 for size in sizes))
    table = file.read(use_threads=False)
    table.validate(full=True)
    return table
