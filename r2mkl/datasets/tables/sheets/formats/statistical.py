"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl.core.errors import suspecting
from r2mkl.core.text import option, quoted
from r2mkl.datasets.tables.options import Marks
from r2mkl.datasets.tables.sheets.content import Content, import_extra, require_room
from r2mkl.datasets.tables.sheets.formats.parquet import sheet_of_frame
from r2mkl.datasets.tables.sheets.sheet import Sheet

_SIGNATURES = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\$FL[23]@": ("SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS transport", "read_xport"),
}
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return any(map(content.starts_with, _SIGNATURES))


def read(content: Content) -> Sheet:
    name, function = _SIGNATURES[next(filter(content.starts_with, _SIGNATURES))]
    pyreadstat, options = import_extra("pyreadstat", name), content.options
    reader = partial(getattr(pyreadstat, function), encoding=options.encoding)
    catalogue = Path(content.path).with_name("formats.sas7bcat")  # where SAS keeps value labels
    remedy = f"save it again, or name its {option('encoding')}"
    with content.copy_on_disk() as path, suspecting(f"it cannot be read as {name} data", remedy):
        _, about = reader(path, metadataonly=True)
        require_room(abs(about.number_rows or 0) * about.number_columns)
        frame, about = reader(path)
        has_catalogue = name == "SAS" and catalogue.is_file()
        label_sets = (
            pyreadstat.read_sas7bcat(catalogue)[1] if has_catalogue else about
        ).value_labels
    sheet = sheet_of_frame(frame, options, content.path, name)
    labels = {column: label_sets.get(about.variable_to_label.get(column), {}) for column in frame}
    return sheet if options.transpose else _labelled(sheet, frame, labels, options.missing)


def _labelled(sheet: Sheet, frame: Any, labels: dict[str, Any], marks: Marks | None) -> Sheet:
    """Write each code as its label. A column is categorical if all of its codes have one."""
    texts = frame.apply(lambda codes: codes.map(labels[codes.name]).astype(object))
    is_labelled = texts.notna().to_numpy()
    has_labels = is_labelled.any(axis=0)
    is_categorical = has_labels & (is_labelled == frame.notna().to_numpy()).all(axis=0)
    if partly := frame.columns[has_labels & ~is_categorical].tolist():
        problem = f"only some values of {quoted(partly)} have labels, so they stay numbers"
        remedy = f"name any that mean no answer under {option('missing')}"
        _log.info("%s: %s; %s", sheet.path, problem, remedy)
    cells = sheet.cells.written_as(is_labelled, texts.to_numpy()[is_labelled].tolist())
    categorical = frozenset(np.flatnonzero(is_categorical).tolist())
    return replace(sheet, cells=cells.marking(marks), categorical=categorical)
