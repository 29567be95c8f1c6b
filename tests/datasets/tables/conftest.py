import logging
from pathlib import Path

import pytest

from r2mkl.datasets.tables.load import table


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch, caplog):
    """Work in an empty folder with notes recorded, and give the function that writes a file."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "r2mkl")

    def write(name, content):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: table(write("t.csv", content), **options)
