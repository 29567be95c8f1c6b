import os
from pathlib import Path

import pytest

REAL_DATA = os.environ.get("R2MKL_DATA")


@pytest.fixture(autouse=True)
def isolated_folders(tmp_path, monkeypatch):
    """No test downloads anything, or sees the user's data or cache unless it asks to."""
    monkeypatch.setenv("R2MKL_OFFLINE", "1")
    monkeypatch.setenv("R2MKL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("R2MKL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def real_data(monkeypatch):
    """Give the folder of a real data set by name, or skip the test."""

    def folder(name):
        if not REAL_DATA or not (Path(REAL_DATA) / name).is_dir():
            pytest.skip(f"needs the real data set {name!r} under $R2MKL_DATA")
        monkeypatch.setenv("R2MKL_DATA", REAL_DATA)
        return Path(REAL_DATA) / name

    return folder
