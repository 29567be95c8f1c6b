"""Read the rows to predict, from files or a data frame."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from logging.handlers import MemoryHandler
from pathlib import Path
from typing import Any

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import check_value, parameter_names
from r2mkl.datasets.tables.columns.recoding import view_values
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.names import split_name, view_name
from r2mkl.datasets.tables.new_rows.assembly import NewRows, assemble
from r2mkl.datasets.tables.new_rows.matching import MatchedSheet, match_sheet
from r2mkl.datasets.tables.options import Format, Input
from r2mkl.datasets.tables.sheets.reading import read_input

_KEYS_THAT_CUT = ("skip", "skip_footer", "header", "header_rows")  # rows, unless 0 or false
_log = logging.getLogger("r2mkl.datasets.tables")  # above those of all the readers


def read_new_rows(
    schema: Schema | Mapping[str, Any],
    files: Sequence[str | Path],
    id: str | None = None,
    *,
    transpose: Sequence[str] | set[str] = (),
    by_file: Mapping[str, Mapping[str, Any]] | None = None,
    **format_options: Any,
) -> NewRows:
    """Read files into the columns of a data set, in the order of the first file's rows.

    Parameters
    ----------
    schema : dict
        The data set's `schema`.
    files : list of str
        Each is a path, or `view=path`.
    id : str, optional
        The column that names the rows, if not that of training.
    transpose : list of str
        The files or views whose columns are subjects. This is found out if it was so in training.
    by_file : dict, optional
        Format options for single files or views.
    **format_options
        Such as `separator` and `sheet`. Those of training apply where they fit the file.

    Returns
    -------
    NewRows
        Its `X` has shape (rows, columns), with NaN for gaps and codes for categories.
    """
    for key, value in {"id": id, "transpose": transpose, "by_file": by_file}.items():
        check_value(read_new_rows, key, value)
    if strangers := sorted(format_options.keys() - parameter_names(Format)):
        raise InputError(unknown("option", strangers[0], parameter_names(Format)))
    schema, parts = Schema.model_validate(schema), []
    for argument in map(str, files):
        name, path = split_name(argument)
        if name is not None and name not in (names := [file.name for file in schema.files]):
            raise InputError(unknown("view", name, names))
        given, spellings = dict(format_options), {argument, name, path, view_name(path)}
        for key, own in (by_file or {}).items():
            given |= own if key in spellings else {}
        if not spellings.isdisjoint(transpose):
            given["transpose"] = True
        parts.append(read_matched(schema, Input(name or "", path, Format()), given, id))
    return assemble(schema, parts, id)


def rows_from_frame(schema: Schema | Mapping[str, Any], data_frame: Any) -> NewRows:
    """Read a pandas frame into the columns of a data set, as `read_new_rows` reads a file.

    It holds the columns of any of the views, and its index may be the ID.
    """
    schema = Schema.model_validate(schema)
    decimal = schema.views[0].format.get("decimal")  # for any numbers that it holds as text
    sheet = read_input(Input("frame", "the data frame", Format(decimal=decimal), frame=data_frame))
    return assemble(schema, [match_sheet(schema, sheet, schema.files)])


def read_matched(
    schema: Schema, new: Input, given: Mapping[str, Any], id: str | None = None
) -> MatchedSheet:
    """Read a file in the first of its training file's formats that gives the training columns.

    If none does, the error is that of the format which found the most of their names.
    """
    candidates = [file for file in schema.files if file.name == new.name] or schema.files
    if new.frame is not None:
        return match_sheet(schema, read_input(new), candidates)
    names = {n for file in candidates if file.has_header for n in file.columns or file.features}
    expected = [*names, *filter(None, [id or schema.id])]
    candidates = sorted(candidates, key=lambda file: not file.is_transposed)
    formats = {file.name: _formats(file, given) for file in candidates}
    ranked = chain(*zip(*formats.values(), strict=True))
    failures = []
    for options in {repr(each): each for each in ranked}.values():
        n_found = 0
        try:
            with _held_notes() as notes:
                sheet = read_input(replace(new, format=options), expected)
                n_found = len(names.intersection(sheet.names))
                part = match_sheet(schema, sheet, candidates, id)
            with _held_notes():  # which `assemble` gives
                for view in filter(lambda file: file.features, part.files):
                    view_values(part.sheet, view)
        except InputError as error:
            failures.append((n_found, error))
            continue
        # In another view's format, its decimal mark may be wrong.
        owners = part.files[:1] or [file for file in candidates if not file.features]
        if any(options in formats[f.name] for f in owners) or not (part.files or options.transpose):
            for note in notes:
                _log.handle(note)
            return part
    unclear = 0, InputError(f"it is unclear which view {new.path} is; name it as VIEW=FILE")
    raise max(failures, key=lambda failure: failure[0], default=unclear)[1]


def _formats(file: FileSchema, given: Mapping[str, Any]) -> list[Format]:
    """List ways to read a new file. Only the last may cut rows off, as training did."""
    whole = {key: own for key, own in file.format.items() if not (own and key in _KEYS_THAT_CUT)}
    # Nearly any bytes pass in a legacy encoding, so UTF-8 goes first.
    ways = [whole | {"encoding": None}]
    # A decimal comma carries over to any separator but the comma.
    ways += [{"separator": mark, "decimal": whole.get("decimal")} for mark in (";", "tab")]
    ways += [{}, whole]
    turned: dict[str, Any] = {"transpose": file.is_transposed}
    if file.is_transposed and file.has_header:
        turned["header"] = True
    ways = [*(way | turned for way in ways), *ways, file.format | turned]
    return [Format(**{**way, **given}) for way in ways]


@contextmanager
def _held_notes() -> Iterator[list[logging.LogRecord]]:
    """Hold back what the readers log, since a reading that fails would only mislead."""
    _log.addHandler(held := MemoryHandler(capacity=0))
    _log.propagate = False
    try:
        yield held.buffer
    finally:
        _log.removeHandler(held)
        _log.propagate = True
