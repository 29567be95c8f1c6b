"""Read the rows to predict, from files or a data frame."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from logging.handlers import MemoryHandler
from pathlib import Path
from typing import Any

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import check_value, parameter_names
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.names import split_name, view_name
from r2mkl.datasets.tables.new_rows.assembly import MatchedSheet, NewRows, assemble, match_sheet
from r2mkl.datasets.tables.options import Format, Input
from r2mkl.datasets.tables.sheets.reading import read_input, read_sheet

_KEYS_THAT_CUT = ("skip", "skip_footer", "header", "header_rows")  # rows, unless 0 or false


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
    schema, parts = Schema.model_validate(schema), []
    by_name = {file.name: file for file in schema.files}
    for argument in map(str, files):
        name, path = split_name(argument)
        if name is not None and name not in by_name:
            raise InputError(unknown("view", name, by_name))
        given, spellings = dict(format_options), {argument, name, path, view_name(path)}
        for key, own in (by_file or {}).items():
            given |= own if key in spellings else {}
        if not spellings.isdisjoint(transpose):
            given["transpose"] = True
        parts.append(
            read_matched(schema, path, [by_name[name]] if name else schema.files, given, id)
        )
    return assemble(schema, parts, id)


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse the keywords that `read_new_rows` does not take."""
    owners: dict[str, Any] = dict.fromkeys(parameter_names(Format), Format)
    owners |= dict.fromkeys(["id", "transpose", "by_file"], read_new_rows)
    for name, value in options.items():
        if name not in owners:
            raise InputError(unknown("option", name, owners))
        check_value(owners[name], name, value)


def rows_from_frame(schema: Schema | Mapping[str, Any], data_frame: Any) -> NewRows:
    """Read a pandas frame into the columns of a data set, as `read_new_rows` reads a file.

    It holds the columns of any of the views, and its index may be the ID.
    """
    schema = Schema.model_validate(schema)
    decimal = schema.views[0].format.get("decimal")  # for any numbers that it holds as text
    sheet = read_input(Input("frame", "the data frame", Format(decimal=decimal), frame=data_frame))
    return assemble(schema, [match_sheet(schema, sheet, schema.files)])


def read_matched(
    schema: Schema,
    path: str,
    candidates: Sequence[FileSchema],
    given: Mapping[str, Any],
    id: str | None = None,
) -> MatchedSheet:
    """Read a file in the first of its training file's formats that gives the training columns.

    If none does, the error is that of the format which found the most of their names.
    """
    names = {n for file in candidates if file.has_header for n in file.columns or file.features}
    expected = [*names, *filter(None, [id or schema.id])]
    candidates = sorted(candidates, key=lambda file: not file.is_transposed)
    failures: dict[str, tuple[int, InputError]] = {}
    for formats in zip(*(_formats(file, given) for file in candidates), strict=True):
        for key, options in {repr(each): each for each in formats}.items():
            if key in failures:
                continue
            n_found = 0
            try:
                with _notes_unless_it_fails() as notes:
                    sheet = read_sheet(path, options, expected)
                    n_found = len(names.intersection(sheet.names))
                    part = match_sheet(schema, sheet, candidates, id)
                    owners = part.files[:1] or [file for file in candidates if not file.features]
                    is_own = any(options == formats[candidates.index(file)] for file in owners)
                    if is_own or not (part.files or options.transpose):
                        return part
                    notes.clear()  # it is another view, whose decimal mark may differ
            except InputError as error:
                failures[key] = n_found, error
    unclear = 0, InputError(f"it is unclear which view {path} is; name it as VIEW=FILE")
    raise max(failures.values(), key=lambda failure: failure[0], default=unclear)[1]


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
def _notes_unless_it_fails() -> Iterator[list[logging.LogRecord]]:
    """Hold back what the readers log, since a reading that fails would only mislead."""
    log, held = logging.getLogger("r2mkl.datasets.tables"), MemoryHandler(capacity=0)
    log.addHandler(held)
    log.propagate = False
    try:
        yield held.buffer
    finally:
        log.removeHandler(held)
        log.propagate = True
    for record in held.buffer:
        log.handle(record)
