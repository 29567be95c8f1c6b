"""Out of core.

The shipped config `timit_2000`, cut down to an R2SVM of two layers with two iterations each, on
generated audio with 183 classes: a tenth of TIMIT's size, and all of it. The process's memory is
capped at 8 GB. The file cache is outside that cap and may hold the scratch file; where it cannot,
the disk bounds layer 2. Predictions, in brackets, are those of `--dry-run`. It needs 20 GB in the
temporary folder.
"""

import os
import resource
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from r2mkl.core.memory import peak_memory
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.plan.pending import pending_tasks
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from scripts.benchmarks.measure import in_new_process, seconds_text
from scripts.benchmarks.page import table
from scripts.generate_corpus import generate_corpus

CAP_GB = 8
TRIAL_SHARE, SHARES = 0.01, (0.1, 1.0)
SETTINGS = (
    "classifiers={r2svm: {C: 0.002, n_layers: 2, max_iter: 2}}",
    "n_rounds=2",
    "states=thirds",
    f"memory_gb={CAP_GB}",
)
COLUMNS = ("Frames x features", "Peak of the process", "Whole run", "Training", "For each frame")


def run() -> Iterator[str]:
    _on_generated_corpus(TRIAL_SHARE)  # compiles the loops
    rows, seconds = zip(*map(_on_generated_corpus, SHARES), strict=True)
    yield table(COLUMNS, rows)
    yield f"On ten times the frames, training takes {seconds[1] / seconds[0]:.1f} times as long."


def _on_generated_corpus(share: float) -> tuple[tuple[str, ...], float]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["R2MKL_CACHE"] = str(Path(folder) / "cache")
        generate_corpus(corpus := Path(folder) / "corpus", share)
        return in_new_process(measure, [f"path={corpus}", *SETTINGS])


def measure(settings: Sequence[str]) -> tuple[tuple[str, ...], float]:
    """Return a row of the table, and the seconds of training."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_GB * 10**9,) * 2)
    plan = make_plan(with_changes(load_config("timit_2000"), settings))
    ahead = pending_tasks(plan, Cache())
    predicted = sum(ahead.seconds().values())
    results = run_plan(plan)
    row = results.table.iloc[0]
    if not results.succeeded:
        raise RuntimeError(row["error"])
    cells = (
        f"{row['n_train']:,} x {row['n_features']:,}",
        f"{peak_memory() / 1e9:.1f} GB ({ahead.peak_memory() / 1e9:.1f})",
        f"{results.record['seconds']:.0f} s ({predicted:.0f})",
        seconds_text(row["fit_seconds"]),
        f"{1e6 * row['fit_seconds'] / row['n_train']:.0f} µs",
    )
    print(*cells, sep=", ", flush=True)
    return cells, row["fit_seconds"]
