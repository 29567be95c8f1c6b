import logging
import os
import runpy

import joblib
import pytest

from r2mkl.core import compiling
from r2mkl.core.processes import serve

LOOPS = """\
import numba

@numba.njit(cache={kept})
def twice(x):
    return 2 * x

twice(1), twice(1.0)
"""


@pytest.fixture
def notes(tmp_path, caplog):
    """Give the function that counts the notes while `work(file)` runs a file of two loops."""
    caplog.set_level(logging.INFO, "r2mkl")

    def count(work, kept=True):
        if not (file := tmp_path / f"loops_{kept}.py").exists():
            file.write_text(LOOPS.format(kept=kept))
        caplog.clear()
        with compiling.noted():
            work(str(file))
        return sum("compiling" in message for message in caplog.messages)

    return count


def test_only_the_first_use_of_kept_loops_gets_a_note(notes):
    def work(file):
        runpy.run_path(file, run_name="loops")

    assert [notes(work), notes(work), notes(work, kept=False)] == [1, 0, 0]


def test_workers_share_one_note(notes):
    def run(file):
        runpy.run_path(file, run_name="loops")

    def work(file):
        parallel = joblib.Parallel(
            2, initializer=serve, initargs=(os.getpid(), compiling.channel())
        )
        parallel(joblib.delayed(run)(file) for _ in range(2))

    assert notes(work) == 1
