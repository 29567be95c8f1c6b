"""The main job.

`r2mkl run cifar10_1600` encodes CIFAR-10 with 1,600 codes, tunes a linear SVM and an R2SVM, and
scores them on the test images. It runs once here and once in release 0.1.0, each time from an empty
cache, after a small trial has compiled the loops. Time and memory are those of the whole command,
with any workers. Both search the same grid, and their final fits have the same tolerance. Ours
validates at a looser one, and stops where five more layers gain nothing.
"""

import json
from collections.abc import Iterator

from scripts.benchmarks.installs import Install, comparison, installs
from scripts.benchmarks.measure import Run, seconds_text
from scripts.benchmarks.page import Target, table

COMMAND = "run cifar10_1600"
TRIAL = "run cifar10_1600 --sample 5000 --set n_codes=160 --set r2svm.n_layers=2"
N_CLASSES = 10


def run() -> Iterator[str | Target]:
    with installs() as both:
        for install in both:
            install.from_empty_cache(TRIAL)
        ours, release = runs = [install.from_empty_cache(COMMAND) for install in both]
        yield comparison("Empty cache", runs)
        work, speed = "`run cifar10_1600`, empty cache", release.seconds / ours.seconds
        yield Target(work, "{:.1f}x the release", 3, speed, aim=4)
        yield Target("its peak memory", "{:.1f} GB", 6, ours.memory / 1e9, ceiling=True, aim=4)
        yield from _growth(both[0], ours)


def _growth(install: Install, full: Run) -> Iterator[str]:
    """Train again with the chosen settings, on a tenth of the cached features."""
    large = full.result.set_index("classifier")
    per_class, settings = large["n_train"].max() // (10 * N_CLASSES), []
    for name, chosen in large["chosen"].dropna().items():
        settings += [f"{name}.{key}={value}" for key, value in json.loads(chosen).items()]

    def train(n_rows: int) -> Run:
        install.discard("results")
        sizing = f"evaluation.train_per_class={n_rows}"
        return install.command(" --set ".join([COMMAND, *settings, sizing]))

    train(per_class - 1)  # compiles what this size needs, and leaves the next fits uncached
    tenth = train(per_class)
    small, rows = tenth.result.set_index("classifier"), []
    for name in large.index:
        seconds = [each.loc[name, "fit_seconds"] for each in (small, large)]
        accuracies = (f"{100 * each.loc[name, 'accuracy']:.1f}" for each in (small, large))
        times = " → ".join(map(seconds_text, seconds))
        rows.append((name, " → ".join(accuracies), times, f"{seconds[1] / seconds[0]:.1f}x"))
    title = f"Final fit, {small['n_train'].max():,} → {large['n_train'].max():,} rows"
    yield table((title, "Test accuracy (%)", "Time", "Growth"), rows)
    yield (
        "Both sizes have the settings that were chosen above. The smaller run reads the features "
        f"of all\nthe images from the cache, and peaks at {tenth.cells[1]}."
    )
