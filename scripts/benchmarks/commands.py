"""Commands.

Time and memory are those of the whole process, and the help's time is the best of ten. `compare`
has its defaults and an empty cache, on 300 generated subjects whose views of 20,000, 500 and 20
columns are CSV files.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.benchmarks.measure import Run
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.processes import best_of, python

N_SUBJECTS, WIDTHS = 300, {"omics": 20_000, "imaging": 500, "clinical": 20}


def write_cohort(folder: Path) -> None:
    rng = np.random.default_rng(0)
    ids = pd.Index([f"S{number:03}" for number in range(N_SUBJECTS)], name="subject")
    causes = rng.standard_normal((N_SUBJECTS, 2))
    views = {name: rng.standard_normal((N_SUBJECTS, width)) for name, width in WIDTHS.items()}
    views["omics"][:, :400] += 0.5 * causes[:, :1]
    views["clinical"][:, :3] += causes[:, 1:]
    for name, values in views.items():
        table = pd.DataFrame(values, ids).add_prefix(name[0]).round(4)
        if name == "clinical":
            table["outcome"] = np.where(causes.sum(axis=1) > 0.4, "case", "control")
        table.to_csv(folder / f"{name}.csv")


def command(folder: Path, words: str) -> Run:
    return python(["-m", "r2mkl", *words.split()], folder, {"R2MKL_CACHE": str(folder / "cache")})


def run() -> Iterator[str | Target]:
    with tempfile.TemporaryDirectory() as name:
        write_cohort(folder := Path(name))
        helped = best_of(10, partial(command, folder, "--help"))
        yield Target("`r2mkl --help`", "{:.2f} s", 0.3, helped.seconds, ceiling=True)
        files = " ".join(f"{view}.csv" for view in WIDTHS)
        compared = command(folder, f"compare {files} --id subject --label outcome")
    rows = [("`r2mkl --help`", helped.cells[0], ""), ("`compare`", *compared.cells)]
    yield table(("Command", "Time", "Memory"), rows)
