"""Find the label and the other columns that a user names, in whichever files hold them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import in_words, option, printable, quoted
from r2mkl.datasets.tables.columns.joining import id_column
from r2mkl.datasets.tables.names import folded, is_called_a_label
from r2mkl.datasets.tables.options import IF_TURNED, Roles
from r2mkl.datasets.tables.sheets.sheet import Sheet

Sheets: TypeAlias = Mapping[str, Sheet]  # by the files' names
ColumnKey: TypeAlias = tuple[str, int]  # a file's name, and a position in it
Copies: TypeAlias = dict[str, int]  # a column's position in each file that has it

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ColumnRoles:
    """`Roles` by position. `features` lists each file's columns that have no other role."""

    label: Copies
    id: Copies
    groups: Copies
    confounds: list[Copies]
    features: dict[str, list[int]]
    categorical: set[ColumnKey]
    as_is: set[ColumnKey]
    groups_by_stem: bool = False  # of the texts in their column


def assign_roles(sheets: Sheets, roles: Roles, main: str | None) -> ColumnRoles:
    """`first` and `last` are in the sheet `main`, or else in the first and the last sheet."""

    def every(names: Sequence[str], flag: str) -> set[ColumnKey]:
        return {column for name in names for column in _find(sheets, name, main, flag)}

    def single(name: str | None, flag: str = "") -> Copies:
        found = _find(sheets, name, main, flag) if name else []
        for view, count in Counter(view for view, _ in found).items():
            if count > 1:
                raise sheets[view].repeats(str(name), count)
        return dict(found)

    groups = single(roles.groups or next((s.groups for s in sheets.values() if s.groups), None))
    ids = {view: _id(sheet, roles.id) for view, sheet in sheets.items()} if roles.id else {}
    confounds = [single(name, "--confound") for name in dict.fromkeys(roles.confounds)]
    others = {column for copies in (ids, *confounds) for column in copies.items()}
    taken = {*others, *groups.items(), *every(roles.drop, "--drop")}
    label = single(roles.label or _default_label(sheets, taken, main))
    for view, column in others & label.items():
        raise InputError(
            f"{sheets[view].path}: the label {sheets[view].names[column]!r} cannot also be the ID "
            f"or a confound; name another with {option('label')}"
        )
    taken |= label.items()
    return ColumnRoles(
        label=label,
        id=ids,
        groups=groups,
        confounds=confounds,
        features={view: _features(view, sheet, taken) for view, sheet in sheets.items()},
        categorical=every(roles.categorical, "--categorical"),
        as_is=every(roles.as_is, "--as-is"),
    )


def _default_label(sheets: Sheets, taken: set[ColumnKey], main: str | None) -> str:
    """Return the name of the one column that is called like a label, or else `last`."""
    home = sheets[main or list(sheets)[-1]]
    last = home.names[home.find_end("last")[0]]
    takes_weak = not (is_called_a_label(last) or _is_weak_label(last))
    found = {
        folded(name): name
        for view, sheet in sheets.items()
        for column, name in enumerate(sheet.names)
        if is_called_a_label(name) or (takes_weak and _is_weak_label(name))
        if (view, column) not in taken
        if not (folded(name) == "y" and sheet.find("x"))  # coordinates
    }
    if _is_weak_label(last):
        found[folded(last)] = last
    is_declared = "last" in home.aliases
    if len(found) > 1 and not is_declared:
        raise InputError(
            f"{home.path}: the label could be any of {quoted(found.values())}; name it with "
            f"{option('label')}"
        )
    name = last if is_declared else next(iter(found.values()), last)
    which = f"the last column, {name!r}," if name == last else f"the column {name!r}"
    _log.info("taking %s as the label; %s names another", which, option("label"))
    return "last" if name == last else name


def _is_weak_label(name: str) -> bool:
    """Whether it is a name that features have too."""
    return in_words(name) in ("outcome", "response", "diagnosis", "dx")


def _find(sheets: Sheets, name: str, main: str | None, flag: str = "") -> list[ColumnKey]:
    if found := [(view, column) for view, sheet in sheets.items() for column in sheet.find(name)]:
        return found
    view, _, own = name.partition(":")
    if own and view in sheets:
        return [(view, sheets[view].position(own))]
    view = main or list(sheets)[-1 if name == "last" else 0]
    if ends := sheets[view].find_end(name):
        # The same column in another file would leak it.
        is_named = sheets[view].has_header and len(sheets) > 1
        copies = _find(sheets, sheets[view].names[ends[0]], main) if is_named else []
        return [(view, ends[0]), *(column for column in copies if column[0] != view)]
    parts = [part.strip() for part in name.split(",")]
    if flag and all(any(sheet.find(part) for sheet in sheets.values()) for part in parts):
        flags = " ".join(f"{flag} {part}" for part in parts)
        raise InputError(
            f"unknown column {name!r}; repeat the flag, as in {flags}, or in a config give a list"
        )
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


def _features(view: str, sheet: Sheet, taken: set[ColumnKey]) -> list[int]:
    columns = [
        column
        for column, name in enumerate(sheet.names)
        if (view, column) not in taken and name not in sheet.annotations
    ]
    if sheet.has_row_names and columns[:1] == [0]:
        message = "%s: %r only names the rows, so it is no feature; %s makes it the ID"
        _log.info(message, sheet.path, sheet.names[columns.pop(0)], option("id", "first"))
    counts = Counter(sheet.names)
    for name in (sheet.names[column] for column in columns):
        if counts[name] > 1:
            raise sheet.repeats(name, counts[name])
    return columns


def _absent(sheet: Sheet, name: str) -> InputError:
    hint = f". A row is called that; {IF_TURNED}" if name in sheet.cells[:, 0].texts() else ""
    return InputError(f"{sheet.path}: {sheet.lacks(name)}{hint}")
