"""Commands.

Times are of the whole process, the best of several for the short ones. `compare` has its defaults
and an empty cache, on 300 generated subjects whose views of 20,000, 500 and 20 columns are CSV
files.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.benchmarks.measure import best_run, seconds_text
from scripts.benchmarks.page import PATH, Target, table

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


def seconds_of(folder: Path, command: str, patience: float = 0) -> float:
    settings = {"R2MKL_CACHE": str(folder / "cache"), "PYTHONPATH": str(PATH.parents[1])}
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # an installed package has its bytecode
    options = {"cwd": folder, "env": os.environ | settings, "check": True, "capture_output": True}
    words = [sys.executable, "-m", "r2mkl", *command.split()]
    return best_run(partial(subprocess.run, words, **options), patience).seconds


def run() -> Iterator[str | Target]:
    with tempfile.TemporaryDirectory() as name:
        write_cohort(folder := Path(name))
        timed, files = partial(seconds_of, folder), " ".join(f"{view}.csv" for view in WIDTHS)
        compare = f"compare {files} --id subject --label outcome"
        seconds = {
            "`r2mkl --help`": (helped := timed("--help", 1)),
            "`run quickstart`, empty cache": timed("run quickstart"),
            "`run quickstart`, fully cached": (small := timed("run quickstart", 6)),
            "`run cifar10_50`, empty cache": timed("run cifar10_50"),
            "`run cifar10_50`, fully cached": (large := timed("run cifar10_50", 6)),
            "`compare`": timed(compare),
        }
    yield table(("Command", "Time"), [(key, seconds_text(each)) for key, each in seconds.items()])
    yield Target("`r2mkl --help`", "{:.2f} s", 0.3, helped, ceiling=True)
    yield Target("a fully cached run, the slower of two", "{:.1f} s", 3, max(small, large), True)
