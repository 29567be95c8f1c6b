"""This checkout and release 0.1.0 as two new installs, each with caches of its own."""

import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from r2mkl.core.folders import data_folder
from scripts.benchmarks.measure import Run
from scripts.benchmarks.page import ROOT, table
from scripts.benchmarks.processes import python

RELEASE_COMMIT = "63953f8"
NAMES = ("r2mkl", "release 0.1.0")
_SHIPPED = ("r2mkl", "configs", "data")


@dataclass(frozen=True)
class Install:
    """A copy of the package under `root`, where nothing has been compiled at first."""

    root: Path

    def python(self, *arguments: str) -> Run:
        settings = {
            "PYTHONPATH": str(self.root),
            "NUMBA_CACHE_DIR": str(self.root / "compiled"),
            "R2MKL_CACHE": str(self.root / "cache"),
            "R2MKL_DATA": str(data_folder().absolute()),
        }
        run = python(arguments, self.root, settings)
        print(f"{self.root.name}: {' '.join(arguments)}:", *run.cells, flush=True)
        return run

    def command(self, words: str) -> Run:
        """Run an experiment on what the cache holds. The result is its `results.csv`."""
        out = self.root / "results"
        run = self.python("-m", "r2mkl", *words.split(), "--out", str(out))
        return replace(run, result=pd.read_csv(out / "results.csv"))

    def from_empty_cache(self, words: str) -> Run:
        self.discard("cache", "results")
        return self.command(words)

    def discard(self, *folders: str) -> None:
        for name in folders:
            shutil.rmtree(self.root / name, ignore_errors=True)


@contextmanager
def installs() -> Iterator[tuple[Install, Install]]:
    """Yield ours and the release's, in the order of `NAMES`."""
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, *_SHIPPED], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        ours, release = Path(folder, "ours"), Path(folder, "release")
        for name in _SHIPPED:
            shutil.copytree(ROOT / name, ours / name, ignore=shutil.ignore_patterns("__pycache__"))
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(release, filter="data")
        yield Install(ours), Install(release)


def comparison(title: str, runs: Sequence[Run]) -> str:
    """Tabulate our run of an experiment and the release's."""
    rows = [
        (name, _shape(run.result), _outcome(run.result), *run.cells, times_ours(run, runs))
        for name, run in zip(NAMES, runs, strict=True)
    ]
    columns = "Training rows x features", "Test accuracy (%), and the settings chosen"
    return table((title, *columns, "Time", "Memory", "Times ours"), rows)


def times_ours(run: Run, runs: Sequence[Run]) -> str:
    return f"{run.seconds / runs[0].seconds:.1f}"


def _shape(results: pd.DataFrame) -> str:
    return f"{results['n_train'].max():,} x {results['n_features'].max():,}"


def _outcome(results: pd.DataFrame) -> str:
    """Give each classifier's mean accuracy and commonest choice; in a sweep, at the last depth."""
    if "n_layers" in results:
        results = results[results["n_layers"] == results["n_layers"].max()]
    parts = []
    for name, rows in results.groupby("classifier", sort=False):
        chosen = json.loads(rows["chosen"].fillna("{}").mode()[0])
        settings = "".join(f", `{key}={value}`" for key, value in chosen.items())
        parts.append(f"{name} {100 * rows['accuracy'].mean():.2f}{settings}")
    return "; ".join(parts)
