"""Parquet files, and the Arrow columns that they and data frames hold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_contents, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting

UNNAMED_INDEX = "__index_level_0__"


def recognises(content: Content) -> bool:
    return content.data.startswith(b"PAR1") and b"\0" in content.data


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    with suspecting_damage():
        table = _table(content.data)
        names, about = table.column_names, table.schema.pandas_metadata or {}
        # pandas stores its index last, where it would be taken for the label.
        index = list(about.get("index_columns", []))
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    columns = [table.column(column).combine_chunks() for column in order]
    return sheet_of(content.path, [names[column] for column in order], columns, options)


def _table(data: bytes) -> pa.Table:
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
    stored = ParquetFile(pa.BufferReader(data), read_dictionary=coded).read(
        coded, use_threads=False
    )
    require_contents(sum(_spelt_out(part) for column in stored for part in column.chunks))
    table = file.read(use_threads=False)
    table.validate(full=True)
    return table


def _spelt_out(texts: pa.Array) -> int:
    """Count the bytes of a dictionary's texts, each as often as it is used."""
    if not pa.types.is_dictionary(texts.type):
        return 0
    return pc.sum(pc.binary_length(texts.dictionary).take(texts.indices)).as_py() or 0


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
