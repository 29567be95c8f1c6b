import dataclasses
import hashlib
import io
import re
import shutil
import tarfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from r2mkl.core.errors import InputError
from r2mkl.datasets.published import chars74k as module
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.chars74k import chars74k

N_FILES = 31  # of each class
LISTS = "Lists/English/Img/lists.mat"
FOLDERS = {"Sample001": "0", "Sample011": "A", "Sample062": "z"}
NAMES = [
    f"GoodImg/Bmp/{folder}/img{folder[-3:]}-{number:05d}"
    for folder in FOLDERS
    for number in range(N_FILES)
]
ROWS = 1 + np.arange(len(NAMES)).reshape(-1, N_FILES)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A copy with three classes and no lists, in which an image's brightness is its number."""
    monkeypatch.setattr(module, "_LABEL_OF", {name: module._LABEL_OF[name] for name in FOLDERS})
    for name in NAMES:
        file = tmp_path / "copy/English/Img" / f"{name}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (3, 5), int(name[-5:])).save(file)
    return tmp_path / "copy"


def write_lists(root, train=ROWS[:, :15], test=ROWS[:, 16:]):
    def splits(last):
        return np.column_stack([np.zeros(last.size), last.ravel()]).astype(np.uint16)

    (root / LISTS).parent.mkdir(parents=True)
    fields = {"ALLnames": np.array(NAMES), "TRNind": splits(train), "TSTind": splits(test)}
    savemat(root / LISTS, {"list": fields})


def packed(folder):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        tar.add(folder, folder.name)
    return buffer.getvalue()


def test_the_official_lists_give_the_split(root):
    write_lists(root)
    data = chars74k(str(root), size=[4, 2])
    assert data.X.shape == (90, 4, 2, 1)
    assert data.X[~data.is_test, 0, 0, 0].tolist() == [*range(15)] * 3
    assert data.X[data.is_test, 0, 0, 0].tolist() == [*range(16, 31)] * 3
    assert "".join(data.y[::15]) == "0Az0Az"
    assert not data.caveat


def test_without_lists_the_draw_is_fixed_and_declared(root):
    data = chars74k(str(root))
    assert data.X[:15, 0, 0, 0].tolist() == np.random.RandomState(0).permutation(31)[:15].tolist()
    assert len(set(data.ids)) == 90
    assert set(Counter(zip(data.y, data.is_test, strict=True)).values()) == {15}
    assert "not the official" in data.caveat
    assert "subset of 93 of the 7,705" in data.caveat
    listed = "".join(data.subset["train_files"] + data.subset["test_files"])
    stem = r"img\d+-\d+"
    assert re.findall(stem, listed) == [re.search(stem, name)[0] for name in data.ids]


def test_too_few_images_are_refused(root):
    for name in NAMES[-2:]:
        (root / "English/Img" / f"{name}.png").unlink()
    with pytest.raises(InputError, match="Sample062 holds 29 images"):
        chars74k(str(root))
    write_lists(root)
    with pytest.raises(InputError, match="2 images of the official split are missing"):
        chars74k(str(root))


@pytest.mark.parametrize("test", [ROWS[:, 14:29], ROWS[:, 20:], ROWS[:, 16:] + 500, None])
def test_bad_lists_are_refused(root, test):
    write_lists(root, test=ROWS if test is None else test)
    if test is None:
        (root / LISTS).write_text("<html>")
    with pytest.raises(InputError, match=r"cannot read .*lists\.mat.*Lists\.tgz"):
        chars74k(str(root))


def test_offline_says_which_file_belongs_where(tmp_path):
    with pytest.raises(InputError, match="R2MKL_OFFLINE") as caught:
        chars74k()
    assert str(tmp_path / "data" / "chars74k" / "EnglishImg.tgz") in str(caught.value)


@pytest.fixture
def publisher(root, server, monkeypatch):
    write_lists(root)
    images = packed(root / "English")
    server.files.update({"/EnglishImg.tgz": images, "/Lists.tgz": packed(root / "Lists")})
    entry = dataclasses.replace(
        catalogue()["chars74k"],
        url=f"{server.url}/EnglishImg.tgz",
        checksum=f"md5:{hashlib.md5(images).hexdigest()}",
    )
    monkeypatch.setattr(module, "catalogue", lambda: {"chars74k": entry})
    return server


def test_downloads_images_and_lists_once(publisher):
    assert chars74k().caveat == chars74k().caveat == ""
    assert publisher.requests == ["/EnglishImg.tgz", "/Lists.tgz"]


def test_a_failed_download_of_the_lists_is_tried_again(publisher):
    lists = publisher.files.pop("/Lists.tgz")
    with pytest.raises(InputError, match=r"404.*Lists\.tgz"):
        chars74k()
    publisher.files["/Lists.tgz"] = lists
    assert not chars74k().caveat


def test_a_copy_of_the_images_downloads_nothing(root, publisher):
    shutil.rmtree(root / "Lists")
    assert chars74k(str(root)).caveat
    (root / "Lists.tgz").write_bytes(publisher.files["/Lists.tgz"])
    assert not chars74k(str(root)).caveat
    assert not publisher.requests


def test_offline_an_archive_of_the_images_is_enough(publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("R2MKL_OFFLINE", "1")
    (tmp_path / "EnglishImg.tgz").write_bytes(publisher.files["/EnglishImg.tgz"])
    assert "not the official" in chars74k(str(tmp_path)).caveat


def test_a_real_copy_loads(real_data):
    real_data("chars74k")
    data = chars74k(size=8)
    assert len(data.classes) == 62
    assert set(Counter(zip(data.y, data.is_test, strict=True)).values()) == {15}
