"""What the index says of each results folder, and of each published table and figure."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from r2mkl.core.text import counted
from r2mkl.experiment.results.folder import config_path
from r2mkl.report.analysis import Analysis
from r2mkl.report.claims import JudgedClaim, Verdict
from r2mkl.report.claims_table import edge_notes, marked
from r2mkl.report.edges import EDGE_MARK
from r2mkl.report.index.agreement import Difference, agreement, agreement_in_full, differences_of
from r2mkl.report.legend import axis_title, method_words
from r2mkl.report.published import Exhibit, published_rows
from r2mkl.report.table import Table, axis_label
from r2mkl.report.wording import listed


@dataclass(frozen=True)
class Run:
    """A results folder below `root`, by the `page` of its report."""

    root: Path
    page: Path
    analysis: Analysis

    @property
    def name(self) -> str:
        return self.page.parent.relative_to(self.root).as_posix()

    @property
    def link(self) -> str:
        return quote(f"{self.name}/{self.page.name}", errors="surrogateescape")

    @property
    def exhibit(self) -> Exhibit | None:
        """A changed config goes to a folder of another name, and reproduces nothing."""
        is_in_place = self.page.parent.name == self.analysis.results.config["name"]
        return self.analysis.summary.exhibit if is_in_place else None

    @property
    def command(self) -> str:
        """What gives these results again, from the folder of the index."""
        config = f"./{self.name}/{config_path(self.page.parent).name}"
        repeat = shlex.join(["r2mkl", "run", config, "--out", f"./{self.name}"])
        return self.analysis.results.record.get("command") or repeat

    @property
    def claims(self) -> list[tuple[str, str]]:
        """The text and the verdict of each claim."""
        return [(judged.claim.text, marked(judged)) for judged in self.analysis.claims]

    @property
    def notes(self) -> list[str]:
        notes = edge_notes(self.analysis.claims)
        if not self.analysis.results.predictions:
            notes.append(
                "This folder has no predictions, so no paired test; run it again for them."
            )
        return notes

    @property
    def picture(self) -> str:
        """The link to the figure that matches the exhibit, if it has one."""
        name = f"{self.exhibit.figure}.png" if self.exhibit and self.exhibit.figure else ""
        is_drawn = name and (self.page.parent / name).is_file()
        return quote(f"{self.name}/{name}", errors="surrogateescape") if is_drawn else ""

    @property
    def table(self) -> Table:
        table = self.analysis.report()
        return replace(
            table,
            header=list(map(table.in_words, table.header)),
            rows=[[table.in_words(row[0]), *row[1:]] for row in table.rows],
        )


@dataclass(frozen=True)
class Entry:
    """An `exhibit`, with the `runs` that reproduce it and those that are `stand_ins` for it."""

    exhibit: Exhibit
    runs: Sequence[Run]
    stand_ins: Sequence[Run]

    @property
    def title(self) -> str:
        name = self.exhibit.name
        return f"{name[0].upper()}{name[1:]}: {self.exhibit.shows}"

    @property
    def anchor(self) -> str:
        return self.exhibit.configs[0]

    @property
    def commands(self) -> list[str]:
        return [f"r2mkl run {name}" for name in self.exhibit.configs]

    @cached_property
    def differences(self) -> list[Difference]:
        return [each for run in self.runs for each in differences_of(run.analysis.summary)]

    @property
    def verdict(self) -> str:
        if not self.runs:
            return "not run"
        claims = [judged for run in self.runs for judged in run.analysis.claims]
        parts = [agreement(self.differences)] if self.differences else []
        parts += [_tally(claims)] if claims else []
        parts = parts or ["drawn, with no numbers to compare"]
        if any(not run.analysis.results.succeeded for run in self.runs):
            parts.append("some runs failed")
        if any(run.analysis.summary.caveats for run in self.runs):
            parts.append("the data differs")
        return "; ".join(parts)

    @property
    def evidence(self) -> str:
        """Give the grounds of the verdict, and name what was not run."""
        names = {run.analysis.results.config["name"] for run in self.runs}
        sentences = [agreement_in_full(self.differences)] if self.differences else []
        if missing := [name for name in self.exhibit.configs if name not in names]:
            sentences.append(f"This folder has no results of {listed(missing, 'or')}.")
            sentences += [f"Running it needs {self.exhibit.needs}."] if self.exhibit.needs else []
        return " ".join(sentences)

    @property
    def published(self) -> Table | None:
        """Lay out the authors' table by itself."""
        if not (rows := published_rows(self.exhibit)):
            return None
        axes = list(dict.fromkeys(axis for row in rows for axis in row["where"]))
        methods = list(dict.fromkeys(name for row in rows for name in row["accuracy"]))
        cells = [
            [axis_label(axis, row["where"].get(axis)) for axis in axes]
            + [
                f"{row['accuracy'][name]:.1f}" if name in row["accuracy"] else ""
                for name in methods
            ]
            for row in rows
        ]
        header = [*map(axis_title, axes), *map(method_words, methods)]
        notes = ["These are the authors' accuracies, in per cent. None of them is ours."]
        return Table("As published", header, cells, len(axes), notes)


def _tally(claims: Sequence[JudgedClaim]) -> str:
    counts = Counter(judged.verdict for judged in claims)
    tally = [f"{counted(n, 'claim')} {each}" for each in reversed(Verdict) if (n := counts[each])]
    return ", ".join(tally) + EDGE_MARK * any(judged.edges for judged in claims)
