"""Data frames, and the formats that a library reads into one: Parquet, Stata, SPSS and SAS."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2mkl.core.errors import InputError, suspecting, suspecting_damage
from r2mkl.core.text import option, quoted
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_contents, require_room
from r2mkl.datasets.tables.sheets.header import with_header
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting

_ROW_NAMES = "__index_level_0__"
_PYREADSTAT = {"Stata": "dta", "SPSS": "sav", "SAS": "sas7bdat", "SAS transport": "xport"}


def sheet_of_frame(content: Content, frame: Any, format_name: str) -> Sheet:
    """Read a pandas frame. Its index names the rows, unless it only numbers them."""
    index, options = _index_columns(frame.index), content.options
    if not (named := [*index.items(), *((str(name).strip(), own) for name, own in frame.items())]):
        raise InputError("it has no columns")
    names, columns = [name for name, _ in named], [_arrow(values) for _, values in named]
    cells = Cells.beside(list(map(partial(_cells, decimal=options.decimal), names, columns)))
    # These formats have their own mark for a missing cell, so "NA" among words is a word.
    cells, types = cells.marking(options.missing or ()), [column.type for column in columns]
    sheet = Sheet(content.path, names, cells, counting(len(cells)), {"format": format_name}, "row")
    if options.transpose:
        cells = Cells.beside([Cells.of_texts(names), cells.rearranged(np.transpose)])
        turned = replace(sheet, cells=cells, places=counting(len(cells)), unit="column")
        return with_header(content, turned)
    return replace(
        sheet,
        has_row_names=bool(index),
        categorical=frozenset(n for n, each in enumerate(types) if pa.types.is_dictionary(each)),
        textual=frozenset(n for n, each in enumerate(types) if each in ("string", "large_string")),
        annotations=frozenset(list(index)[1:]),
    )


def read_parquet(content: Content, format_name: str) -> Sheet:
    """Read a Parquet file, once it is clear that it fits in memory."""
    from pyarrow.parquet import ParquetFile

    with suspecting_damage():
        file = ParquetFile(source := pa.BufferReader(content.read()))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        require_room(sum(chunk.num_values for chunk in chunks))
        # A dictionary lets a few bytes repeat a long text, so texts are first read as stored.
        texts = [each for each in chunks if each.physical_type == "BYTE_ARRAY"]
        require_contents(sum(each.total_uncompressed_size for each in texts))
        coded = {each.path_in_schema for each in texts}
        coded -= {each.path_in_schema for each in texts if "DELTA" in " ".join(each.encodings)}
        stored = ParquetFile(source, read_dictionary=coded).read(coded, use_threads=False)
        parts = [part for own in stored if pa.types.is_dictionary(own.type) for part in own.chunks]
        sizes = (pc.sum(pc.binary_length(each.dictionary).take(each.indices)) for each in parts)
        require_contents(sum(size.as_py() or 0 for size in sizes))
        (table := file.read(use_threads=False)).validate(full=True)
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    if frame.index.nlevels == 1 and _ROW_NAMES in table.column_names:
        frame.index.name = _ROW_NAMES
    return sheet_of_frame(content, frame, format_name)


def read_statistical(content: Content, format_name: str) -> Sheet:
    """Read a file with its value labels and declared missing values."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_PYREADSTAT[format_name]}")
    catalogue = Path(content.path).with_name("formats.sas7bcat")  # where SAS keeps value labels
    encoding, remedy = content.options.encoding, f"save it again, or name its {option('encoding')}"
    with content.copy_on_disk() as path, suspecting(f"it cannot be read as {format_name}", remedy):
        _, about = read(path, encoding=encoding, metadataonly=True)
        require_room(abs(about.number_rows or 0) * about.number_columns)
        frame, about = read(path, encoding=encoding)
        labels = about.variable_value_labels
        if format_name.startswith("SAS") and catalogue.is_file():
            sets = pyreadstat.read_sas7bcat(catalogue, encoding=encoding)[1].value_labels
            sets = {_sas_name(name): own for name, own in sets.items()}
            formats = about.original_variable_types
            labels = {name: sets.get(_sas_name(formats[name] or ""), {}) for name in frame}
    sheet = sheet_of_frame(content, frame, format_name)
    return sheet if content.options.transpose else _labelled(content, sheet, frame, labels)


def _sas_name(format: str) -> str:
    """Return SMOKER for `smoker8.`, since a column's format may state a width."""
    return format.rstrip("0123456789.").upper()


def _labelled(content: Content, sheet: Sheet, frame: Any, labels: dict[str, Any]) -> Sheet:
    """Write each code as its label. A column is categorical if all of its codes have one."""
    texts = frame.apply(lambda codes: codes.map(labels.get(codes.name, {})).astype(object))
    is_labelled, has_labels = texts.notna().to_numpy(), texts.count() > 0
    is_categorical = has_labels & (texts.count() == frame.count())
    if partly := frame.columns[has_labels & ~is_categorical].tolist():
        remedy = f"name any that mean no answer under {option('missing')}"
        content.note(
            f"only some values of {quoted(partly)} have labels, so they stay numbers; {remedy}"
        )
    cells = sheet.cells.written_as(is_labelled, texts.to_numpy()[is_labelled].tolist())
    categorical = frozenset(np.flatnonzero(is_categorical).tolist())
    return replace(sheet, cells=cells.marking(content.options.missing), categorical=categorical)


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


def _cells(name: str, column: pa.Array, decimal: str | None) -> Cells:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= 2**53).any():
            return Cells.of_numbers(numbers)
    with suspecting(f"the column {name!r} holds {column.type}", "save it as numbers or text"):
        texts = column.cast(pa.large_string()).fill_null("")
    return Cells.of_texts(texts, decimal)
