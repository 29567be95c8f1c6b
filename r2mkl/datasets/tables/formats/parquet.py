"""Parquet files, and the Arrow columns that they and data frames hold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.cells import Cells
from r2mkl.datasets.tables.content import Content, damaged, require_room
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheet import Sheet, counting

UNNAMED_INDEX = "__index_level_0__"


def recognises(content: Content) -> bool:
    return content.data.startswith(b"PAR1") and b"\0" in content.data


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content.data))
        require_room(file.metadata.num_rows * file.metadata.num_columns)
        table = file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from error
    # pandas stores its index last, where it would be taken for the label.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    columns = [table.column(column).combine_chunks() for column in order]
    return sheet_of(content.path, [names[column] for column in order], columns, options)


def sheet_of(
    path: str, names: Sequence[str], columns: Sequence[pa.Array], options: Format
) -> Sheet:
    if not columns:
        raise InputError("it has no columns")
    cells = Cells.beside([_cells(*named, options) for named in zip(names, columns, strict=True)])
    sheet = Sheet(
        path,
        [name.strip() for name in names],
        cells,
        counting(len(cells)),
        {"format": "Parquet"},
        unit="row",
        has_row_names=names[0] == UNNAMED_INDEX,
        categorical=frozenset(
            n for n, each in enumerate(columns) if pa.types.is_dictionary(each.type)
        ),
    )
    sheet = _transposed(sheet) if options.transpose else sheet
    # The format has its own mark for a missing cell, so "NA" among words is a word.
    return replace(sheet, cells=sheet.cells.marking(options.missing or ()))


def _cells(name: str, column: pa.Array, options: Format) -> Cells:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= 2**53).any():
            return Cells.of_numbers(numbers)
    try:
        return Cells.of_texts(column.cast(pa.large_string()), options.decimal)
    except pa.ArrowException as error:
        raise InputError(
            f"the column {name!r} holds {column.type}; save it as numbers or text"
        ) from error


def _transposed(sheet: Sheet) -> Sheet:
    """The first column holds the features' names, and the other columns' names are subjects."""
    cells = Cells.beside([Cells.of_texts(sheet.names[1:]), sheet.cells[:, 1:].T])
    names = [sheet.names[0], *sheet.cells[:, 0].texts()]
    places = counting(len(cells)) + 1
    return Sheet(sheet.path, names, cells, places, sheet.details, "column", has_row_names=True)
