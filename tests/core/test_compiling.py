import logging
import os
import runpy
import sys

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
        runpy.run_path(file, run_name="r2mkl.loops")

    assert [notes(work), notes(work), notes(work, kept=False)] == [1, 0, 0]


def test_workers_share_one_note(notes):
    def run(file):
        runpy.run_path(file, run_name="r2mkl.loops")

    def work(file):
        parallel = joblib.Parallel(
            2, initializer=serve, initargs=(os.getpid(), compiling.channel())
        )
        parallel(joblib.delayed(run)(file) for _ in range(2))

    assert notes(work) == 1


@pytest.mark.parametrize(
    ("is_terminal", "module", "n_notes"),
    [(True, "r2mkl.loops", 1), (False, "r2mkl.loops", 0), (True, "lab", 0)],
)
def test_the_library_tells_a_terminal_of_its_own_loops(
    tmp_path, monkeypatch, capsys, is_terminal, module, n_notes
):
    monkeypatch.setattr(compiling.watch(), "tell", compiling._print_on_terminal)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    (file := tmp_path / "loops.py").write_text(LOOPS.format(kept=True))
    runpy.run_path(str(file), run_name=module)
    assert capsys.readouterr().err.count("r2mkl: compiling") == n_notes
