"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from r2mkl.core.errors import suspecting
from r2mkl.core.text import quoted
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.content import Content, import_extra, require_room
from r2mkl.datasets.tables.sheets.formats.parquet import sheet_of_frame
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

_SIGNATURES = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\$FL[23]@": ("SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS transport", "read_xport"),
}
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return any(map(content.starts_with, _SIGNATURES))


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    """Read the file. A labelled code keeps its number, and is written as its label."""
    name, function = _SIGNATURES[next(filter(content.starts_with, _SIGNATURES))]
    pyreadstat = import_extra("pyreadstat", name)
    reader, remedy = (
        getattr(pyreadstat, function),
        f"save it again, or name its {option('encoding')}",
    )
    with content.copy_on_disk() as path, suspecting(f"it cannot be read as {name} data", remedy):
        _, about = reader(path, metadataonly=True, encoding=options.encoding)
        require_room(abs(about.number_rows or 0) * about.number_columns)
        frame, about = reader(path, encoding=options.encoding)
        label_sets = about.value_labels
        if (
            catalogue := Path(content.path).with_name("formats.sas7bcat")
        ).is_file() and name == "SAS":
            label_sets = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
    sheet = sheet_of_frame(frame, options, content.path, name)
    if options.transpose:
        return sheet
    labels = {column: label_sets.get(about.variable_to_label.get(column), {}) for column in frame}
    texts = frame.apply(lambda codes: codes.map(labels[codes.name]).astype(object))
    is_labelled = texts.notna()
    are_all_labelled = is_labelled.any() & (is_labelled == frame.notna()).all()
    if partly := frame.columns[is_labelled.any() & ~are_all_labelled].tolist():
        _log.info(
            "%s: only some values of %s have labels, so they stay numbers; name any that mean no "
            "answer under %s",
            content.path,
            quoted(partly),
            option("missing"),
        )
    mask = is_labelled.to_numpy()
    cells = sheet.cells.written_as(mask, texts.to_numpy()[mask].tolist())
    categorical = frozenset(np.flatnonzero(are_all_labelled).tolist())
    return replace(sheet, cells=cells.marking(options.missing), categorical=categorical)
