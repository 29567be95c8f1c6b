from dataclasses import replace

import numpy as np
import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.published import mfeat as module
from r2mkl.datasets.published.catalogue import catalogue

WIDTHS = {"fou": 76, "fac": 216, "kar": 64, "pix": 240, "zer": 47, "mor": 6}


def test_it_downloads_six_files_once_and_checks_them(server, monkeypatch):
    for number, (name, width) in enumerate(WIDTHS.items()):
        server.files[f"/mfeat-{name}"] = (f"  {number}" * width + "\n").encode() * 2000
    entry = replace(catalogue()["mfeat"], url=f"{server.url}/{catalogue()['mfeat'].file_name}")
    monkeypatch.setattr(module, "catalogue", lambda: {"mfeat": entry})
    data = module.mfeat()
    assert [set(data.X[0, own]) for own in data.layout.views.values()] == [{n} for n in range(6)]
    assert "not the original values in mfeat-fou" in data.caveat
    (entry.folder / "mfeat-fou").write_text("1 2\n3 4\n")
    with pytest.raises(InputError, match="2,000 rows of 76 numbers"):
        module.mfeat()
    assert len(server.requests) == 6


def test_the_real_set(real_data):
    folder, data = real_data("mfeat"), module.mfeat()
    assert (data.X.shape, data.caveat) == ((2000, 649), "")
    assert data.y.tolist() == [str(row // 200) for row in range(2000)]
    assert np.array_equal(data.X[:, data.layout.views["zernike"]], np.loadtxt(folder / "mfeat-zer"))
