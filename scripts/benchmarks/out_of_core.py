"""Out of core.

The shipped TIMIT configs, cut down to a few iterations, on generated audio of TIMIT's size with 183
classes, under a cap of 8 GB on the process's memory. The file cache is outside that cap and may
hold the scratch file; where it cannot, the disk bounds layers 2 and 3. Predictions, in brackets,
are those of `--dry-run`. A gradient counts as a dense product. It needs 20 GB in the temporary
folder.
"""

import os
import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from r2mkl.core.memory import peak_memory
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.plan.pending import pending_tasks
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.workers.resources import gemm_rate
from r2mkl.solvers.linear_svm import conjugate_gradient as linear_svm
from scripts.benchmarks.measure import in_new_process, seconds_in
from scripts.benchmarks.page import table
from scripts.generate_corpus import generate_corpus

CAP_GB = 8
N_STATES, FRAME_VALUES = 183, 429
R2SVM = "R2SVM, 3 layers of 5 iterations", "{r2svm: {C: 0.002, n_layers: 3, max_iter: 5}}"
LINEAR = "linear, 1 iteration", "{linear: {C: 0.0001, max_iter: 1}}"
RUNS = [("timit_2000", 0.1, *R2SVM), ("timit_2000", 1.0, *R2SVM), ("timit_8000", 1.0, *LINEAR)]
COLUMNS = (
    "Run", "Frames x features", "Peak of the process", "Whole run", "Training per frame",
    "Direction, of GEMM, by layer", "Gradient",
)  # fmt: skip


def run() -> Iterator[str]:
    rows = []
    for config, share, label, classifiers in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["R2MKL_CACHE"] = str(Path(folder) / "cache")
            generate_corpus(corpus := Path(folder) / "corpus", share)
            rows.append((label, *in_new_process(measure, config, corpus, classifiers)))
    yield table(COLUMNS, rows)


def measure(config: str, corpus: Path, classifiers: str) -> tuple[str, ...]:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_GB * 10**9,) * 2)
    settings = [f"path={corpus}", f"classifiers={classifiers}", f"memory_gb={CAP_GB}", "n_rounds=2"]
    plan = make_plan(with_changes(load_config(config), [*settings, "states=thirds"]))
    ahead, rates = pending_tasks(plan, Cache()), [gemm_rate(4000)]
    predicted = sum(ahead.seconds().values())
    with seconds_in(linear_svm, "_line_search") as aims, seconds_in(linear_svm, "_move") as moves:
        results = run_plan(plan)
    row, rate = results.table.iloc[0], np.mean([*rates, gemm_rate(4000)])
    if not results.succeeded:
        raise RuntimeError(row["error"])
    n_rows, width, n_layers = row["n_train"], row["n_features"], len(moves) - len(aims)
    # Only layer 1 codes the frames as it reads.
    flops = n_rows * width * (2.0 * N_STATES + FRAME_VALUES * (np.arange(n_layers) == 0))
    shares = [flops / np.reshape(each, (n_layers, -1)).mean(1) / rate for each in (aims, moves)]
    return (
        f"{n_rows:,} x {width:,}",
        f"{peak_memory() / 1e9:.1f} GB ({ahead.peak_memory() / 1e9:.1f})",
        f"{results.record['seconds']:.0f} s ({predicted:.0f})",
        f"{1e6 * row['fit_seconds'] / n_rows:.0f} µs",
        *(", ".join(map("{:.0%}".format, each)) for each in shares),
    )
