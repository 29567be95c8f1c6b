import os
import time

import pytest

from r2mkl.core.files import atomic
from r2mkl.core.files.atomic import atomic_write


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")

    def interrupted():
        with atomic_write(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_only_abandoned_partial_files_are_removed(tmp_path):
    def partial(name, content, age=0):
        (path := tmp_path / f".{name}.{'0' * 32}.partial").write_bytes(content)
        os.utime(path, (time.time() - age,) * 2)
        return path

    with atomic_write(tmp_path / "slow") as file:
        file.write(b"in use")
        file.flush()
        partial("killed", b"half")
        partial("killed at once", b"", age=100)
        spared = [partial("not yet locked", b""), tmp_path / ".mine.partial"]
        spared[1].write_text("a user's own")
        atomic._remove_abandoned.cache_clear()  # as in another process
        atomic.write_text(tmp_path / "other", "")
    assert set(tmp_path.iterdir()) == {*spared, tmp_path / "slow", tmp_path / "other"}
