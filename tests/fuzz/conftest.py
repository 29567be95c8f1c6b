import pytest


@pytest.fixture(autouse=True)
def little_room(tmp_path, monkeypatch):
    """Work in an empty folder, and refuse early what a changed size would make slow."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("r2mkl.core.limits.available_memory", lambda: 5e7)
