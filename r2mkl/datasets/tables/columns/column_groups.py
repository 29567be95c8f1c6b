"""Named sets of columns, such as pathways, from a GMT file or a table of two columns."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from r2mkl.core.errors import InputError, within
from r2mkl.core.layout import Layout
from r2mkl.core.text import counted, quoted
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.options import Input
from r2mkl.datasets.tables.sheets.content import load
from r2mkl.datasets.tables.sheets.reading import read_sheet

_log = logging.getLogger(__name__)


def read_column_groups(file: Input, layout: Layout) -> dict[str, list[int]]:
    """Return each group's columns. A member stands for the columns of its name in every view."""
    columns = _columns_by_name(layout)
    pairs = _gmt_pairs(file) or _table_pairs(file, columns)
    groups: dict[str, set[int]] = {}
    for group, member in pairs:
        groups.setdefault(group, set()).update(columns.get(folded(member), ()))
    unmatched = list(dict.fromkeys(member for _, member in pairs if folded(member) not in columns))
    if not any(groups.values()):
        raise InputError(
            f"{file.path}: no member is the name of a feature: {quoted(unmatched)} against "
            f"{quoted(layout.names)}"
        )
    if clashes := sorted(groups.keys() & layout.views.keys()):
        raise InputError(
            f"{file.path}: groups and views share the names {quoted(clashes)}; rename either"
        )
    grouped = set().union(*groups.values())
    reached = [own for own in layout.views.values() if not grouped.isdisjoint(own)]
    ungrouped = {column for own in reached or columns.values() for column in own} - grouped
    for names, noun, fault in (
        (unmatched, "member", "matched no feature"),
        ([group for group, own in groups.items() if not own], "group", "had no feature"),
        ([layout.names[n] for n in sorted(ungrouped)], "feature", "in no group will get no kernel"),
    ):
        if names:
            _log.warning(
                "%s: %s %s: %s", file.path, counted(len(names), noun), fault, quoted(names)
            )
    return {group: sorted(own) for group, own in groups.items() if own}


def _columns_by_name(layout: Layout) -> dict[str, list[int]]:
    views = layout.views or {"": sorted(set(range(len(layout.names))) - set(layout.confounds))}
    columns: dict[str, list[int]] = {}
    for view in views.keys() - set(layout.kernels):
        for column in views[view]:
            name = layout.names[column]
            for spelling in {name, name.removeprefix(f"{view}:")}:
                columns.setdefault(folded(spelling), []).append(column)
    return columns


def _gmt_pairs(file: Input) -> list[tuple[str, str]]:
    """Read lines of a name, a description and members, between tabs. Other files give nothing."""
    with within(file.path):
        content = load(file.path, file.format)
        texts = content.lines[file.format.skip :] if content.is_text else []
    lines = ([cell.strip('" ') for cell in text.split("\t")] for text in texts)
    return [(line[0], member) for line in lines for member in line[2:] if member]


def _table_pairs(file: Input, columns: Mapping[str, Sequence[int]]) -> list[tuple[str, str]]:
    """The members are in whichever column names more features."""
    sheet = read_sheet(
        file.path,
        replace(
            file.format, header=bool(file.format.header), skip_footer=file.format.skip_footer or 0
        ),
    )
    if len(sheet.names) != 2:
        raise InputError(
            f"{file.path}: column groups come from a GMT file, or from two columns of groups and "
            f"members; it has {counted(len(sheet.names), 'column')}"
        )
    groups, members = sorted(
        (sheet.cells[:, column].texts() for column in (0, 1)),
        key=lambda texts: len(columns.keys() & map(folded, texts)),
    )
    is_header = folded(members[0]) not in columns and groups.count(groups[0]) == 1
    start = int(is_header and file.format.header is None and not sheet.has_header)
    return [pair for pair in zip(groups[start:], members[start:], strict=True) if all(pair)]
