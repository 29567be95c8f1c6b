"""How the attributes in an older file become today's.

Attribute names are a stored format. A change that adds, renames, drops or redefines an attribute
or a parameter of a stored class appends a migration, which raises the format's version by one:

    {"Standardizer": lambda state: state.update(centre_=state.pop("mean_"))}
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from r2mkl.persistence.classes import State

# By class, what edits the attributes of an object whose parts are up to date.
Migration: TypeAlias = Mapping[str, Callable[[State], None]]

MIGRATIONS: list[Migration] = [
    {  # to version 2
        "PatchCoder": lambda state: state.update(min_gain=0.0),
        "ThresholdCoder": lambda state: state.update(min_gain=0.0, explained_=[]),
    },
    {  # to version 3
        "Model": lambda state: state.update(predicts_most_probable=state["calibrator"] is not None),
    },
]


def format_version() -> int:
    return 1 + len(MIGRATIONS)


def migrate(name: str, state: State, version: int) -> None:
    """Update the attributes that format `version` stored for an object of the class `name`."""
    for migration in MIGRATIONS[version - 1 :]:
        if name in migration:
            migration[name](state)
