"""Reading tables.

`r2mkl inspect` beside a program that only calls `pandas.read_csv`, each in a fresh process, on
generated CSV files of 100 MB. Times are the best of three, and memory is the process's peak.
`inspect` also finds the header, and checks every column for IDs, leaks and stray codes.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scripts.benchmarks.measure import Run
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.processes import python

PEERS = ("pandas", "pyarrow")
N_BYTES, N_ROUNDS = 100_000_000, 3
SHAPES = {  # the number of columns, and how a value is written
    "10 columns, six decimals": (10, "%.6f"),
    "100 columns, six decimals": (100, "%.6f"),
    "2,000 columns, one digit": (2_000, "%.0f"),
    "20,000 columns, every digit": (20_000, "%.17g"),
}


def write_table(path: Path, n_columns: int, form: str) -> None:
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        print(*(f"x{column}" for column in range(n_columns)), "label", sep=",", file=file)
        while file.tell() < N_BYTES:
            rows = rng.standard_normal((100_000 // n_columns, n_columns + 1))
            rows[:, -1] = rows[:, -1] > 0
            np.savetxt(file, rows, [form] * n_columns + ["%d"], delimiter=",")


def best_in_turns(*commands: Sequence[str]) -> list[Run]:
    """Take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[python(arguments) for arguments in commands] for _ in range(N_ROUNDS)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def run() -> Iterator[str | Target]:
    pairs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            write_table(path := Path(folder, "table.csv"), *shape)
            pairs[name] = best_in_turns(
                ["-m", "r2mkl", "inspect", str(path)],
                ["-c", f"import pandas; pandas.read_csv({str(path)!r})"],
            )
    yield table(
        ("File", "`inspect`", "Its memory", "pandas", "Its memory"),
        [(name, *ours.cells, *peer.cells) for name, (ours, peer) in pairs.items()],
    )
    slowest = max(ours.seconds / peer.seconds for ours, peer in pairs.values())
    largest = max(ours.memory / peer.memory for ours, peer in pairs.values())
    yield Target("`inspect`'s time over pandas's, at worst", "{:.1f} x", 2.5, slowest, ceiling=True)
    yield Target("its memory over pandas's, at worst", "{:.2f} x", 1.5, largest, ceiling=True)
