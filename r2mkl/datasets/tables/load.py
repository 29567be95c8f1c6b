"""The data source `table`: a user's own tables, in one file or several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import check_value, parameter_names
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.codes import refuse_missing_codes
from r2mkl.datasets.tables.columns.column_groups import read_column_groups
from r2mkl.datasets.tables.columns.training import TrainingData, read_training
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
from r2mkl.datasets.tables.sparse_table import read_sparse_table, sparse_content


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
    """Your own tables, in one file or in several that describe the same subjects.

    A file's contents decide its format: delimited text, xlsx, Parquet, ARFF, KEEL, LIBSVM, NumPy,
    MATLAB or a GEO series matrix, and with `pip install 'r2mkl[formats]'` Stata, SPSS, SAS or
    MATLAB 7.3. It may be packed with gzip, bzip2, xz or zip. A column is named without regard to
    case, or as VIEW:COLUMN, first or last. A LIBSVM file of over 1,000 columns, of which a row
    fills under 5%, stays a sparse matrix.

    Parameters
    ----------
    path : str or None
        A single table.
    label : str or None
        The column to predict. By default it is the one that is called like a label, or else the
        last.
    groups : str or None
        The column that ties together rows which no split may part.
    drop : list of str
        Columns to leave out.
    header : bool or None
        Whether the first row names the columns. By default its contents tell.
    views : dict or None
        Tables by the names of their views. Each is `{path: ...}`, with `kernel: true` for a
        precomputed kernel, and with any of `header` and the keys from `header_rows` down. Given
        here, those keys hold for every view, except `transpose`.
    id : str or None
        The column that names each subject and joins the files.
    confounds : list of str
        Columns that belong to no view, and whose effect is to be removed.
    categorical : list of str
        Columns whose values are categories, as they are written, whatever they look like.
    as_is : list of str
        Columns to take for no ID, no subject and no holder of missing-value codes.
    target : {"auto", "classes", "number"}
        What the label is.
    column_groups : dict or None
        `{path: ...}` of named sets of columns, in a GMT file or a table of two columns.
    test : dict or None
        `{path: ...}` of a separate test file, or `{views: ...}` with one for each training file.
    header_rows : int or None
        The rows of the header: the names, and any units, types or descriptions below them. 0 is no
        header. By default the contents tell.
    separator : str or None
        One character, tab or whitespace. By default it is the one that fits the most lines.
    decimal : {".", ","} or None
        The decimal mark. The other one then marks thousands.
    encoding : str or None
        Any encoding that Python knows, for text that is not UTF-8 and has no byte-order mark.
    sheet : str, int or None
        A worksheet's name or number, or one of several matrices.
    skip : int or None
        The lines above the table. By default a title and comments are found.
    skip_footer : int or None
        The rows below the table. By default totals and notes are found.
    transpose : bool
        Whether each column is a subject.
    missing : list or None
        What marks a missing cell, such as -999. The usual marks, such as NA, then count only among
        numbers.
    """
    arguments = dict(locals())
    if data := _sparse_table(**arguments):
        return data
    data = read_tables(**arguments).dataset
    refuse_missing_codes(data)
    return replace(data, X=np.ascontiguousarray(data.X))


def _sparse_table(
    path: str | None,
    label: str | None,
    groups: str | None,
    target: Target,
    test: Mapping[str, Any] | None,
    encoding: str | None,
    skip: Lines | None,
    **for_cells: Any,
) -> Dataset | None:
    """Read one wide LIBSVM file as a sparse matrix, unless an option needs its cells."""
    has_own_roles = label in (None, "label", "first", "last") and groups in (None, "qid")
    if path is None or not has_own_roles or any(for_cells.values()):
        return None
    file = Input(view_name(str(path)), str(path), Format(encoding=encoding, skip=skip))
    if (content := sparse_content(file)) is None:
        return None
    data = read_sparse_table(content, target, _test_files(test, [file])[0] if test else None)
    if groups and data.groups is None:
        raise InputError(f"{path} has no qid to group its rows by")
    return data


def read_tables(
    path: str | None = None,
    views: Mapping[str, Mapping[str, Any]] | None = None,
    target: Target = "auto",
    column_groups: Mapping[str, Any] | None = None,
    test: Mapping[str, Any] | None = None,
    **keys: Any,
) -> TrainingData:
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
    training = read_training(files, roles, target, main[0].name if main else None)
    data = training.dataset if test is None else with_test_rows(training, _test_files(test, files))
    if column_groups is not None:
        file = Input.from_config("column_groups", column_groups, Format(encoding=shared.encoding))
        layout = replace(data.layout, groups=read_column_groups(file, data.layout))
        data = replace(data, layout=layout)
    return replace(training, dataset=data)


def _test_files(test: Mapping[str, Any], training: Sequence[Input]) -> list[Input]:
    """List the test files, which by default are saved like the training files of their names."""
    formats = {file.name: file.format for file in training}
    if set(test) != {"views"}:
        return [Input.from_config("test", test, training[0].format)]
    if strangers := [name for name in test["views"] if name not in formats]:
        raise InputError(f"test: {unknown('view', strangers[0], formats)}")
    return [Input.from_config(name, keys, formats[name]) for name, keys in test["views"].items()]
