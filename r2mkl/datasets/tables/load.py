"""The data source `table`: a user's own tables, in one file or several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import check_value, parameter_names
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.columns.checks import refuse_missing_codes
from r2mkl.datasets.tables.columns.column_groups import read_column_groups
from r2mkl.datasets.tables.columns.training import Reading, read_training
from r2mkl.datasets.tables.names import view_name
from r2mkl.datasets.tables.new_rows.held_out import with_test_rows
from r2mkl.datasets.tables.options import (
    Decimal,
    Format,
    Input,
    Lines,
    Marks,
    Roles,
    Separator,
    Target,
)


def table(
    path: str | None = None,
    label: str | None = None,
    groups: str | None = None,
    drop: Sequence[str] = (),
    header: bool | None = None,
    *,
    views: Mapping[str, Mapping[str, Any]] | None = None,
    id: str | None = None,
    confounds: Sequence[str] = (),
    categorical: Sequence[str] = (),
    as_is: Sequence[str] = (),
    target: Target = "auto",
    column_groups: Mapping[str, Any] | None = None,
    test: Mapping[str, Any] | None = None,
    header_rows: Lines | None = None,
    separator: Separator | None = None,
    decimal: Decimal | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    skip: Lines | None = None,
    skip_footer: Lines | None = None,
    transpose: bool = False,
    missing: Marks | None = None,
) -> Dataset:
    """Read the file `path`, the files of `views`, or both, joined by the column `id`.

    `label`, `groups`, `id`, `drop`, `confounds`, `categorical` and `as_is` name columns, or are
    `first` or `last`. The default `label` is the column that is called like one, or else the last.
    A column under `as_is` is taken for no ID, no subject and no holder of missing-value codes.

    A view, `column_groups` and `test` are each `{path: ...}` with any fields of `Format`. A view
    may add `kernel: true`, and `test` may be `{views: ...}`, with a file for each training file.
    The fields given here hold for every view, except `transpose`.
    """
    data = read_tables(**locals()).dataset
    refuse_missing_codes(data)
    return replace(data, X=np.ascontiguousarray(data.X))


def read_tables(
    path: str | None = None,
    views: Mapping[str, Mapping[str, Any]] | None = None,
    target: Target = "auto",
    column_groups: Mapping[str, Any] | None = None,
    test: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Reading:
    """Take the arguments of `table`, and tell how the files were read too."""
    check_value(table, "target", target)
    roles = Roles(**{key: keys.pop(key) for key in parameter_names(Roles) if key in keys})
    shared = Format(**keys)
    main = [] if path is None else [Input(view_name(str(path)), str(path), shared)]
    files = main + [
        Input.from_config(name, view, replace(shared, transpose=False), extra=["kernel"])
        for name, view in (views or {}).items()
    ]
    if not files:
        raise InputError("table needs the key 'path' or 'views'")
    if main and main[0].name in (views or {}):
        raise InputError(
            f"the file {path} and a view are both called {main[0].name!r}; rename the view"
        )
    reading = read_training(files, roles, target, main[0].name if main else None)
    data = reading.dataset if test is None else with_test_rows(reading, _test_files(test, files))
    if column_groups is not None:
        file = Input.from_config("column_groups", column_groups, Format(encoding=shared.encoding))
        data = replace(
            data, layout=replace(data.layout, groups=read_column_groups(file, data.layout))
        )
    return replace(reading, dataset=data)


def _test_files(test: Mapping[str, Any], training: Sequence[Input]) -> list[Input]:
    """Each is saved like the training file of its name, unless it says otherwise."""
    formats = {file.name: file.format for file in training}
    if set(test) != {"views"}:
        return [Input.from_config("test", test, training[0].format)]
    if strangers := [name for name in test["views"] if name not in formats]:
        raise InputError(f"test: {unknown('view', strangers[0], formats)}")
    return [Input.from_config(name, keys, formats[name]) for name, keys in test["views"].items()]
