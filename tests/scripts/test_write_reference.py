from dataclasses import dataclass
from typing import Literal

import numpy as np

from r2mkl.core.parameters import Count, Fraction
from scripts import write_reference


@dataclass
class Example:
    """A component.

        y = 2 * x

    It has two_parts:
    - one, which is
      long;
    - and another.

    Parameters
    ----------
    path : str
        A file.
    low, high : float
        The ends
        of 2 * `a*b`.

    Attributes
    ----------
    path : str
        Not a parameter's meaning.
    """

    path: str
    low: Fraction | Literal["auto"] = 0.5
    high: Count | np.ndarray | None = None


def test_the_reference_has_a_keys_default_bounds_and_meaning():
    rows = write_reference.parameter_rows(Example, write_reference.meanings(Example))
    assert list(rows.values()) == [
        ("`path`", "required", "text", "A file."),
        ("`low`", "`0.5`", "number > 0 and < 1; `auto`", r"The ends of 2 \* `a*b`."),
        ("`high`", "", "integer ≥ 1", r"The ends of 2 \* `a*b`."),
    ]


def test_a_call_keeps_its_stars():
    def read(first: str, *files: str, **options: int): ...

    assert write_reference.call(read) == "`read(first, *files, **options)`"


def test_a_description_keeps_its_formulas_and_lists():
    assert list(write_reference.description(Example)) == [
        "A component.",
        "```text\ny = 2 * x\n```",
        "It has two_parts:\n- one, which is long;\n- and another.",
    ]
