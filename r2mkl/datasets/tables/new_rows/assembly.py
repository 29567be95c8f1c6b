"""Join new sheets, and apply the schema that a model was trained with."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Array
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.joining import id_name, join, merged
from r2mkl.datasets.tables.columns.recoding import lacks_columns, matrix
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.new_rows.matching import MatchedSheet, holds_no_view
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewRows:
    """`X` has the training columns. `ids` is text of shape (rows,), if the files have IDs."""

    X: Any  # an array, or SciPy's compressed rows
    sheets: Sequence[Sheet]  # each with a row for every row of `X`
    ids: Array | None = None
    id_name: str | None = None

    def column(self, name: str) -> Column:
        """Return a column that is no feature, such as the label, from the files that have it."""
        copies = [Column(sheet, sheet.position(name)) for sheet in self.sheets if sheet.find(name)]
        if not copies:
            raise lacks_columns(self.sheets[0], [name])
        return merged(copies)


def assemble(schema: Schema, parts: Sequence[MatchedSheet], id: str | None = None) -> NewRows:
    """Join the parts, and lay their views and the confounds side by side."""
    if not any(file.features for part in parts for file in part.files):
        raise holds_no_view(schema, parts[0].sheet)
    spare = [name for part in parts for name in _ignored_columns(schema, part)]
    sheets, ids = join({part.sheet: part.ids for part in parts}, may_repeat=True)
    holders = {}
    for view in schema.views:
        own = [sheet for sheet, part in zip(sheets, parts, strict=True) if view in part.files]
        if len(own) > 1:
            raise InputError(
                f"{own[0].path} and {own[1].path} both hold the view {view.name!r}; give one file "
                "for each view, as VIEW=FILE if need be"
            )
        if own:
            holders[view.name] = own[0]
        elif view.unused != view.features:
            _warn_of_absent_view(view, spare)
    name = id_name([part.ids for part in parts], id) if id else schema.id or "id"
    new = NewRows(None, sheets, ids, id_name=None if ids is None else name)
    X = matrix(schema, holders, [new.column(confound) for confound, _ in schema.confounds])
    return replace(new, X=np.array(X, order="C"))


def _ignored_columns(schema: Schema, part: MatchedSheet) -> list[str]:
    """Return the names of the columns that training did not know, with a note."""
    known = [schema.label, *dict(schema.confounds), part.ids.name if part.ids else ""]
    for file in schema.files:
        if file in part.files or not file.features:
            known += part.sheet.names if file.is_kernel else file.columns
            known += [f"{file.name}:{name}" for name in file.features]
    keys = set(map(folded, known))
    if spare := [name for name in part.sheet.names if folded(name) not in keys]:
        _log.info(
            "%s: ignored %s: %s", part.sheet.path, counted(len(spare), "column"), quoted(spare)
        )
    return spare


def _warn_of_absent_view(view: FileSchema, spare: Sequence[str]) -> None:
    """It is an error if its columns are among the `spare` ones, under like names."""
    wanted = {_letters(name): name for name in view.features if view.has_header}
    if near := next((name for name in spare if _letters(name) in wanted), None):
        raise InputError(
            f"no file holds the view {view.name!r}, but the column {near!r} looks like "
            f"{wanted[_letters(near)]!r}; name the columns as in training"
        )
    _log.warning("no file holds the view %r, so all of its cells count as missing", view.name)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
