"""GEO's series matrix: lines about the series and its samples, then a column for each sample."""

import logging
from collections import defaultdict
from dataclasses import replace

from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content
from r2mkl.datasets.tables.sheets.formats import delimited
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return content.first_block.lstrip().startswith(("!Series_", "!Sample_"))


def read(content: Content) -> Sheet:
    """Return a row for each sample: its ID, its characteristics as annotations, and its values."""
    options = content.options
    n_above = next((n for n, line in enumerate(content.lines) if line.strip()[:1] not in "!"), 0)
    if not options.transpose:
        _log.info("%s: its columns are the samples, as in every GEO series matrix", content.path)
    n_below = int(any(line.startswith("!") for line in content.lines[n_above:]))
    options = replace(options, header=True, transpose=True, skip=n_above, skip_footer=n_below)
    sheet = delimited.read(replace(content, options=options))
    notes: dict[str, list[str]] = defaultdict(lambda: [""] * len(sheet))
    for line in content.lines[:n_above]:
        field, *values = (cell.strip('" ') for cell in line.split("\t"))
        for row, value in enumerate(values[: len(sheet)]):
            if field.startswith("!Sample_characteristics") and ": " in value:
                name, _, text = value.partition(": ")
                notes[name][row] = text
            elif field.startswith(("!Sample_title", "!Sample_source", "!Sample_characteristics")):
                notes[field.removeprefix("!Sample_")][row] = value
    columns = [Cells.of_texts(texts, ".").marking(options.missing) for texts in notes.values()]
    return replace(
        sheet,
        names=[sheet.names[0], *notes, *sheet.names[1:]],
        cells=Cells.beside([sheet.cells[:, 0], *columns, sheet.cells[:, 1:]]),
        details={**sheet.details, "format": "GEO series matrix"},
        annotations=frozenset(notes),
    )
