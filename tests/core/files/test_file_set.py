import os
import shutil
from pathlib import Path

from r2mkl.core.files.file_set import locked, replace_files

OLD = {"a": b"old", "b": b"old", "stale.png": b"old", "mine": b"kept"}
NEW = {"a": b"new", "b": b"new", "c": b"new"}


def visible(folder):
    with locked(folder):
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_crash_at_any_step_leaves_one_whole_set(tmp_path, monkeypatch):
    folder, crashed = tmp_path / "results", []
    replace_files(folder, OLD, ())

    def after_a_copy(function):
        def step(*arguments, **options):
            crashed.append(shutil.copytree(folder, tmp_path / str(len(crashed))))
            return function(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", after_a_copy(os.fsync))
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        replace_files(folder, NEW, ["a", "stale.png"])
    new = NEW | {"mine": b"kept"}
    assert [visible(each) for each in crashed] == [OLD] * 5 + [new] * 6
    for each in crashed:
        replace_files(each, NEW, ["stale.png"])
        assert sorted(path.name for path in each.iterdir()) == sorted(new)
