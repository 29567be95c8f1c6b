"""Find the label and the other columns that a user names, in whichever files hold them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import in_words, option, printable, quoted
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.joining import id_column, merged
from r2mkl.datasets.tables.names import folded, is_called_a_label
from r2mkl.datasets.tables.options import Roles
from r2mkl.datasets.tables.sheets.sheet import Sheet

_WEAK_LABELS = ("outcome", "response", "diagnosis", "dx")  # names that features have too
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tables:
    """Sheets by the names of their files, and what the user calls their columns.

    `first` and `last` are in the sheet `main`, or else in the first and the last sheet.
    """

    sheets: Mapping[str, Sheet]
    roles: Roles
    main: str | None

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(s, n) for s in self.sheets.values() for n in range(len(s.names))]

    @cached_property
    def ids(self) -> list[Column]:
        found = (id_column(sheet, self.roles.id) for sheet in self.sheets.values() if self.roles.id)
        return list(filter(None, found))

    @cached_property
    def declared(self) -> set[Column]:
        """The columns that the user declares to be categorical."""
        return self.every(self.roles.categorical, "--categorical")

    def find(self, name: str | None, flag: str = "") -> list[Column]:
        """Return a column's copies in all files. `flag` is the option that lists its name."""
        if not name:
            return []
        sheets = self.sheets.values()
        if found := [Column(sheet, n) for sheet in sheets for n in sheet.find(name)]:
            return found
        view, _, own = name.partition(":")
        if own and view in self.sheets:
            return [Column(self.sheets[view], self.sheets[view].position(own))]
        parts = [part.strip() for part in name.split(",")]
        if flag and all(any(sheet.find(part) for sheet in sheets) for part in parts):
            flags = " ".join(f"{flag} {part}" for part in parts)
            raise InputError(
                f"unknown column {name!r}; repeat the flag, as in {flags}, or give a config a list"
            )
        home = self.sheets[self.main or list(self.sheets)[-1 if name == "last" else 0]]
        if len(sheets) > 1 and not home.find_end(name):
            names = (printable(each) for sheet in sheets for each in sheet.names)
            raise InputError(unknown("column", name, names))
        end = Column(home, home.position(name))
        copies = self.find(end.name) if home.has_header else []  # which would leak it
        return [end, *(copy for copy in copies if copy.table is not home)]

    def every(self, names: Sequence[str], flag: str) -> set[Column]:
        return {column for name in names for column in self.find(name, flag)}

    def single(self, name: str | None) -> Column:
        copies = self.find(name)
        return merged(copies, is_categorical=not self.declared.isdisjoint(copies))

    def with_defaults(self) -> Self:
        """Check the names, and fill in the label and the groups if the user has not."""
        dropped = self.every(self.roles.drop, "--drop")
        for sheet in self.sheets.values():
            for name, count in Counter(sheet.names).items():
                is_repeated = count > 1 and name not in sheet.annotations
                if is_repeated and any(Column(sheet, n) not in dropped for n in sheet.find(name)):
                    raise sheet.repeats(name, count)
        declared = next((sheet.groups for sheet in self.sheets.values() if sheet.groups), None)
        named = replace(self, roles=replace(self.roles, groups=self.roles.groups or declared))
        label = self.roles.label or named._default_label()
        others = {*self.ids, *self.every(self.roles.confounds, "--confound")}
        if both := others.intersection(self.find(label)):
            problem = f"{both.pop().title} cannot be the label and also the ID or a confound"
            raise InputError(f"{problem}; name another with {option('label')}")
        return replace(self, roles=replace(named.roles, label=label))

    def among(self, sheets: Mapping[str, Sheet]) -> Self:
        """Take the same files from `sheets`, which have other rows."""
        return replace(self, sheets={view: sheets[view] for view in self.sheets})

    def features(self) -> list[Column]:
        """Return the columns that have no other role."""
        features, taken = [], self._with_a_role()
        for column in (column for column in self.columns if column not in taken):
            if column.table.has_row_names and column.position == 0:
                message = "%s only names the rows, so it is no feature; %s makes it the ID"
                _log.info(message, column.title, option("id", "first"))
            elif column.name not in column.table.annotations:
                features.append(column)
        return features

    def _with_a_role(self) -> set[Column]:
        roles = self.roles
        listed = self.every(roles.drop, "--drop") | self.every(roles.confounds, "--confound")
        return listed.union(self.ids, self.find(roles.label), self.find(roles.groups))

    def _default_label(self) -> str:
        """Return the name of the one column that is called like a label, or else `last`."""
        home = self.sheets[self.main or list(self.sheets)[-1]]
        last, is_declared = home.names[home.find_end("last")[0]], "last" in home.aliases
        takes_weak = not (is_called_a_label(last) or in_words(last) in _WEAK_LABELS)
        taken = self._with_a_role()
        found = {
            folded(name): name
            for sheet in ([] if is_declared else self.sheets.values())
            for n, name in enumerate(sheet.names)
            if is_called_a_label(name) or (takes_weak and in_words(name) in _WEAK_LABELS)
            if Column(sheet, n) not in taken
            if not (folded(name) == "y" and sheet.find("x"))  # coordinates
        }
        if in_words(last) in _WEAK_LABELS:
            found[folded(last)] = last
        if len(found) > 1:
            choices = f"the label could be any of {quoted(found.values())}"
            raise InputError(f"{home.path}: {choices}; name it with {option('label')}")
        name = next(iter(found.values()), last)
        which = f"the last column, {name!r}," if name == last else f"the column {name!r}"
        _log.info("taking %s as the label; %s names another", which, option("label"))
        return "last" if name == last else name
