"""Write the index of a folder that holds results folders."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.results.folder import config_as_run
from r2mkl.experiment.results.writing import write_index_file
from r2mkl.report.analysis import Analysis
from r2mkl.report.index.agreement import AGREEMENT_RULE
from r2mkl.report.index.entries import Entry, Run
from r2mkl.report.page import rendered
from r2mkl.report.published import Exhibit, works


def write_index(root: Path, pages: Mapping[Path, Path | None]) -> Path:
    """List the results folders in `pages`, which has each one's report, or None if that failed.

    A work has a section only if some folder reproduces a part of it.
    """
    runs = [Run(root, page, _analysis(folder)) for folder, page in pages.items() if page]
    sections = [(work, [_entry(each, runs) for each in work.exhibits]) for work in works()]
    context = {
        "works": [(work, own) for work, own in sections if any(entry.runs for entry in own)],
        "rule": AGREEMENT_RULE,
        "others": [run for run in runs if run.exhibit is None],
        "unread": [each.relative_to(root).as_posix() for each, page in pages.items() if not page],
    }
    return write_index_file(root, rendered("index.html", context))


def _analysis(folder: Path) -> Analysis:
    return Analysis.of(replace(load_results(folder), config=config_as_run(folder)))


def _entry(exhibit: Exhibit, runs: Sequence[Run]) -> Entry:
    return Entry(
        exhibit,
        runs=[run for run in runs if run.exhibit == exhibit],
        stand_ins=[run for run in runs if run.page.parent.name in exhibit.stand_ins],
    )
