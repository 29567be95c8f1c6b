"""Time a sweep on one and on two one-thread Dask workers, each time from an empty cache.

The time is that of running the plan. Starting the workers and compiling are left out.
"""

import argparse
import tempfile
import time
from pathlib import Path

from r2mkl.experiment.cache import Cache
from r2mkl.experiment.checks import validate
from r2mkl.experiment.cluster import connected
from r2mkl.experiment.plan import make_plan
from r2mkl.experiment.run import run_plan


def sweep(repeats, n_layers):
    return {
        "name": "sweep",
        "dataset": "digits",
        "pipeline": [{"threshold_coding": {"n_codes": 200}}, "standardize"],
        "classifiers": {"r2svm": {"C": 0.02}},
        "evaluation": {"repeats": repeats},
        "sweep": {"n_layers": f"1..{n_layers}", "beta": [0.02, 0.05, 0.1, 0.2, 0.5, 1]},
    }


def timed(config, workers):
    with tempfile.TemporaryDirectory() as folder:
        plan, start = make_plan(validate(config)), time.perf_counter()
        table = run_plan(plan, Cache(Path(folder)), workers=workers).table
        return time.perf_counter() - start, table["accuracy"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8)
    config, runs = sweep(parser.parse_args().repeats, n_layers=20), []
    for n_workers in (1, 2):
        with connected("local", n_workers) as workers:
            timed(sweep(repeats=2, n_layers=2), workers)
            runs.append(timed(config, workers))
        print(f"{n_workers} worker(s): {runs[-1][0]:.1f} s", flush=True)
    (one, first), (two, second) = runs
    print(f"Two workers against one: {one / two:.2f}x; equal tables: {first.equals(second)}")


if __name__ == "__main__":
    main()
