"""Find the columns that a user names, in whichever files hold them."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import printable
from r2mkl.datasets.tables.columns.joining import id_column
from r2mkl.datasets.tables.options import Roles
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import IF_TURNED, option

Copies: TypeAlias = dict[str, int]  # a column's position in each file that has it
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cast:
    """`Roles` by position. `features` and `categorical` list each file's columns."""

    label: Copies
    id: Copies
    groups: Copies
    confounds: list[Copies]
    features: dict[str, list[int]]
    categorical: dict[str, set[int]]


def cast(sheets: Mapping[str, Sheet], roles: Roles, main: str | None) -> Cast:
    """`first` and `last` are in the sheet `main`, or else in the first and the last sheet."""

    def every(name: str) -> list[tuple[str, int]]:
        return _find(sheets, name, main)

    def single(name: str) -> Copies:
        found = every(name)
        for view, count in Counter(view for view, _ in found).items():
            if count > 1:
                raise sheets[view].repeats(name, count)
        return dict(found)

    _refuse_joined_names(sheets, roles)
    label, groups = single(roles.label), single(roles.groups) if roles.groups else {}
    ids = {view: _id(sheet, roles.id) for view, sheet in sheets.items()} if roles.id else {}
    confounds = [single(name) for name in dict.fromkeys(roles.confounds)]
    others = {pair for copies in (ids, *confounds) for pair in copies.items()}
    for view, column in others & label.items():
        raise InputError(
            f"{sheets[view].path}: the label {sheets[view].names[column]!r} cannot also be the ID "
            f"or a confound; name another with {option('label')}"
        )
    if len(sheets) > 1 and roles.label in ("first", "last"):
        sheet = sheets[view := next(iter(label))]
        _log.info("%s: the label is its column %r", sheet.path, sheet.names[label[view]])
    taken = {*others, *label.items(), *groups.items()}
    taken |= {pair for name in roles.drop for pair in every(name)}
    features = {view: _features(view, sheet, taken) for view, sheet in sheets.items()}
    declared = [pair for name in roles.categorical for pair in every(name)]
    categorical = {view: {column for own, column in declared if own == view} for view in sheets}
    return Cast(label, ids, groups, confounds, features, categorical)


def _refuse_joined_names(sheets: Mapping[str, Sheet], roles: Roles) -> None:
    def exists(name: str) -> bool:
        return any(sheet.find(name) for sheet in sheets.values())

    listed = {
        "--drop": roles.drop,
        "--confound": roles.confounds,
        "--categorical": roles.categorical,
    }
    for flag, names in listed.items():
        for name in names:
            parts = [part.strip() for part in name.split(",")]
            if not exists(name) and all(map(exists, parts)):
                raise InputError(
                    f"unknown column {name!r}; repeat the flag, as in "
                    f"{' '.join(f'{flag} {part}' for part in parts)}, or in a config give a list"
                )


def _find(sheets: Mapping[str, Sheet], name: str, main: str | None) -> list[tuple[str, int]]:
    if found := [(view, column) for view, sheet in sheets.items() for column in sheet.find(name)]:
        return found
    view, _, own = name.partition(":")
    if own and view in sheets:
        return [(view, sheets[view].position(own))]
    view = main or list(sheets)[-(name == "last")]
    if ends := sheets[view].find_end(name):
        # The same column in another file would leak it.
        is_named = sheets[view].has_header and len(sheets) > 1
        copies = _find(sheets, sheets[view].names[ends[0]], main) if is_named else []
        return [(view, ends[0]), *(pair for pair in copies if pair[0] != view)]
    if len(sheets) == 1:
        raise _absent(sheets[view], name)
    names = (printable(each) for sheet in sheets.values() for each in sheet.names)
    raise InputError(unknown("column", name, names))


def _id(sheet: Sheet, name: str) -> int:
    if (column := id_column(sheet, name)) is None:
        raise _absent(sheet, name)
    if not (sheet.find(name) or sheet.find_end(name)):
        _log.info("%s has no column %r, so its row names are the IDs", sheet.path, name)
    return column


def _features(view: str, sheet: Sheet, taken: set[tuple[str, int]]) -> list[int]:
    columns = [column for column in range(len(sheet.names)) if (view, column) not in taken]
    if sheet.has_row_names and columns[:1] == [0]:
        _log.info(
            "%s: %r only names the rows, so it is no feature; %s makes it the ID",
            sheet.path,
            sheet.names[0],
            option("id", "first"),
        )
        del columns[0]
    counts = Counter(sheet.names)
    for name in (sheet.names[column] for column in columns):
        if counts[name] > 1:
            raise sheet.repeats(name, counts[name])
    return columns


def _absent(sheet: Sheet, name: str) -> InputError:
    is_row = name in sheet.cells[:, 0].texts()
    hint = f". A row is called that; {IF_TURNED}"
    return InputError(f"{sheet.path}: {sheet.lacks(name)}{hint * is_row}")
