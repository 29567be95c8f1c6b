"""How the attributes in an older file become today's.

Attribute names are a stored format. A change that adds, renames, drops or redefines an attribute
or a parameter of a stored class appends a migration, which raises the format's version by one:

    Migration(["Standardizer"], lambda state: state.update(centre_=state.pop("mean_")))
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from r2mkl.storage.classes import State


@dataclass(frozen=True)
class Migration:
    """`change` edits the attributes of each object of `classes`, whose parts are up to date."""

    classes: Collection[str]
    change: Callable[[State], None]


MIGRATIONS: list[Migration] = []  # the first leads from version 1 to version 2


def format_version() -> int:
    return 1 + len(MIGRATIONS)


def migrate(name: str, state: State, version: int) -> None:
    """Update the attributes that format `version` stored for an object of the class `name`."""
    for migration in MIGRATIONS[version - 1 :]:
        if name in migration.classes:
            migration.change(state)
