from dataclasses import dataclass
from typing import Literal

import numpy as np

from r2mkl.core.parameters import Count, Fraction
from scripts import write_reference


@dataclass
class Example:
    """A component.

    Args:
        path: a file.
        low, high: the ends
            of 2 * `a*b`.

    Attributes:
        path: not a parameter's meaning.
    """

    path: str
    low: Fraction | Literal["auto"] = 0.5
    high: Count | np.ndarray | None = None


def test_the_reference_has_a_keys_default_bounds_and_meaning():
    rows = write_reference.parameter_rows(Example, write_reference.meanings(Example))
    assert list(rows.values()) == [
        ("`path`", "required", "text", "a file."),
        ("`low`", "`0.5`", "number > 0 and < 1; `auto`", r"the ends of 2 \* `a*b`."),
        ("`high`", "", "integer ≥ 1", r"the ends of 2 \* `a*b`."),
    ]


def test_a_call_keeps_its_stars():
    def read(first: str, *files: str, **options: int): ...

    assert write_reference.call(read) == "`read(first, *files, **options)`"


def test_every_source_is_described():
    assert all(write_reference.source_row(name)[1] for name in write_reference.SOURCES.entries)
