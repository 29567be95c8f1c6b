from types import SimpleNamespace

import pooch.core
import pytest


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that downloads would have waited before each retry."""
    seconds = []
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=seconds.append))
    return seconds
