"""docs/performance.md: a section for each part, under a table of all their targets."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from r2mkl.core.files.atomic import write_text
from scripts.benchmarks import PARTS

ROOT = Path(__file__).resolve().parents[2]
PATH = ROOT / "docs" / "performance.md"
_INTRODUCTION = """\
# Performance

`python scripts/benchmark.py` installs the peers, runs every benchmark and writes this page, in
about 70 minutes on two cores. With the names of parts it renews only their sections. It unsets
every `OPENBLAS_`, `OMP_` and `MKL_` variable, for us and for the peers. On a shared virtual machine
times vary by a fifth, so trust the ratios: both sides of each come from one run. Unless a section
says otherwise, times leave out compilation, and memory is what a call takes at its peak, beyond its
input. Growth is the ratio of the times at two sizes.
"""
_TARGET_COLUMNS = ("Work", "Floor", "Aim", "Measured", "Met")


@dataclass(frozen=True)
class Target:
    """A `floor` that must be met, and perhaps a harder `aim`. A `ceiling` is met from below.

    `form` shows a figure, as in "{:.0f}x Cyanure".
    """

    work: str
    form: str
    floor: float
    measured: float
    ceiling: bool = False
    aim: float | None = None

    def cells(self) -> tuple[str, ...]:
        goals = self._goal_text(self.floor), "" if self.aim is None else self._goal_text(self.aim)
        return self.work, *goals, self.form.format(self.measured), self._verdict()

    def _goal_text(self, goal: float) -> str:
        return ("at most " if self.ceiling else "") + self.form.format(goal)

    def _verdict(self) -> str:
        if not self._meets(self.floor):
            return "**no**"
        if self.aim is None:
            return "yes"
        return "floor and aim" if self._meets(self.aim) else "floor only"

    def _meets(self, goal: float) -> bool:
        return self.measured <= goal if self.ceiling else self.measured >= goal


@dataclass(frozen=True)
class Section:
    part: str
    text: str
    targets: Sequence[str]  # lines of the table of targets

    @classmethod
    def of(cls, part: str, docstring: str, items: Sequence[str | Target], footnote: str) -> Self:
        title, method = docstring.strip().split("\n\n", 1)
        blocks = [item for item in items if isinstance(item, str)]
        text = "\n\n".join([f"## {title.rstrip('.')}", method, *blocks, f"*`{part}`: {footnote}*"])
        anchor = _anchor(title)
        rows = [item.cells() for item in items if isinstance(item, Target)]
        return cls(part, text, [_line([f"[{work}](#{anchor})", *rest]) for work, *rest in rows])


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = "|---" + "|--:" * (len(header) - 1) + "|"
    return "\n".join([_line(header), rule, *map(_line, rows)])


def _line(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def write(section: Section) -> None:
    write_text(PATH, updated(PATH.read_text(encoding="utf-8"), section))


def updated(page: str, section: Section) -> str:
    """Return `page` with the part's section, and its rows among the targets, replaced."""
    sections = {each.part: each for each in [*_sections(page), section]}
    ordered = [sections[part] for part in PARTS if part in sections]
    targets = [table(_TARGET_COLUMNS, []), *(line for each in ordered for line in each.targets)]
    blocks = [_INTRODUCTION.strip(), "\n".join(targets), *(each.text for each in ordered)]
    return "\n\n".join(blocks) + "\n"


def _sections(page: str) -> Iterable[Section]:
    head, *texts = re.split(r"\n+(?=## )", page.strip())
    for text in texts:
        if part := re.search(r"^\*`(\w+)`: ", text, re.MULTILINE):
            link = f"](#{_anchor(text.splitlines()[0].removeprefix('## '))})"
            yield Section(part[1], text, [line for line in head.splitlines() if link in line])


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
