"""docs/performance.md: a section for each part, under a table of all their targets."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scripts.benchmarks import PARTS

PATH = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
_INTRODUCTION = """\
# Performance

`python scripts/benchmark.py` installs the peers, runs every benchmark and writes this page, in
about 90 minutes on two cores. With the names of parts it renews only their sections. Times leave
out compilation. On a shared virtual machine they vary by a fifth, so trust the ratios: both sides
of each come from one run. Memory is what a call takes at its peak, beyond its input.
"""
_TARGET_COLUMNS = ("Work", "Target", "Measured", "Met")


@dataclass(frozen=True)
class Target:
    """`form` shows a figure, as in "{:.0f}x Cyanure". A `ceiling` is a goal to stay under."""

    work: str
    form: str
    goal: float
    measured: float
    ceiling: bool = False

    def cells(self) -> tuple[str, ...]:
        is_met = self.measured <= self.goal if self.ceiling else self.measured >= self.goal
        goal, measured = map(self.form.format, (self.goal, self.measured))
        return self.work, "at most " * self.ceiling + goal, measured, "yes" if is_met else "**no**"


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
