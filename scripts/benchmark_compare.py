"""Time `r2mkl compare` with its defaults, from an empty cache, on a generated cohort.

300 subjects have views of 20,000, 500 and 20 columns in CSV files. The first and last carry signal.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

N_SUBJECTS, WIDTHS = 300, {"omics": 20_000, "imaging": 500, "clinical": 20}


def write_cohort(folder):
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


def main():
    with tempfile.TemporaryDirectory() as name:
        write_cohort(folder := Path(name))
        command = [sys.executable, "-m", "r2mkl", "compare", *(f"{view}.csv" for view in WIDTHS)]
        command += ["--id", "subject", "--label", "outcome", *sys.argv[1:]]
        settings = os.environ | {"R2MKL_CACHE": str(folder / "cache")}
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=settings, check=True)
        print(f"compare took {time.perf_counter() - start:.0f} s on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
