import dataclasses
import hashlib
import io
import os
import pickle
import struct
import tarfile
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core import progress
from r2mkl.core.errors import InputError
from r2mkl.datasets.published import cifar10 as module
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.cifar10 import cifar10

BATCHES = [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"]
RED = bytes([255] * 1024 + [0] * 2048)
TOP_RIGHT_BLUE = bytes(2048 + 31) + b"\xff" + bytes(1024 - 32)
BINARY = b"\x03" + RED + b"\x09" + TOP_RIGHT_BLUE


def python2_pickle():
    """What Python 2 wrote: 8-bit strings for keys and pixels, and NumPy 1's module names."""

    def text(value):
        return b"T" + struct.pack("<i", len(value)) + value

    dtype = b"cnumpy\ndtype\n" + text(b"u1") + b"K\x00K\x01\x87R(K\x03" + text(b"|")
    dtype += b"NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
    array = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85" + text(b"b")
    array += b"\x87R(K\x01K\x02M\x00\x0c\x86" + dtype + b"\x89" + text(RED + TOP_RIGHT_BLUE) + b"tb"
    return b"\x80\x02}(" + text(b"data") + array + text(b"labels") + b"](K\x03K\x09eu."


def write_edition(root, edition):
    folder = root / f"cifar-10-batches-{edition}"
    folder.mkdir(parents=True)
    for batch in BATCHES:
        name, content = (f"{batch}.bin", BINARY) if edition == "bin" else (batch, python2_pickle())
        (folder / name).write_bytes(content)
    return folder


def archive(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name in members:
            member = tarfile.TarInfo(name)
            member.size = len(BINARY)
            tar.addfile(member, io.BytesIO(BINARY))
    return buffer.getvalue()


WHOLE = archive(f"cifar-10-batches-bin/{batch}.bin" for batch in BATCHES)


@pytest.mark.parametrize("place", ["data/cifar10", "data"], ids=["ours", "torchvision root"])
@pytest.mark.parametrize("edition", ["bin", "py"])
def test_pixels_labels_and_split(tmp_path, edition, place):
    write_edition(tmp_path / place, edition)
    data = cifar10()
    assert data.X.shape == (12, 32, 32, 3)
    assert (data.X[0] == [255, 0, 0]).all()
    assert np.argwhere(data.X[1]).tolist() == [[0, 31, 2]]
    assert data.y[:2].tolist() == ["cat", "truck"]
    assert data.is_test.tolist() == [False] * 10 + [True] * 2
    assert "not the official CIFAR-10 split: 10 training and 2 test" in data.caveat


def test_a_path_may_name_the_root_or_the_batches(tmp_path):
    folder = write_edition(tmp_path / "elsewhere", "py")
    assert_array_equal(cifar10(str(folder)).X, cifar10(str(folder.parent)).X)


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (write_edition(tmp_path / "data", "py") / "test_batch").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match="mkdir, which is not array data"):
        cifar10()
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (None, "missing"),
        (b"", "does not hold"),
        (BINARY[:-5], "whole number of records"),
        (BINARY[:3073], "shorter"),
        (b"\x63" + BINARY[1:], "label 99"),
    ],
)
def test_damage_says_which_file_belongs_where(tmp_path, content, why):
    file = write_edition(tmp_path / "data", "bin") / "data_batch_3.bin"
    file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(InputError, match=why) as caught:
        cifar10()
    assert str(file) in str(caught.value)
    assert "cifar-10-binary.tar.gz" in str(caught.value)


def test_offline_says_which_file_belongs_where(tmp_path):
    with pytest.raises(InputError, match="R2MKL_OFFLINE") as caught:
        cifar10()
    assert str(tmp_path / "data" / "cifar10" / "cifar-10-binary.tar.gz") in str(caught.value)


@pytest.fixture
def publisher(server, monkeypatch):
    """Point the catalogue at a loopback server, and expect the checksum of `WHOLE`."""
    entry = dataclasses.replace(
        catalogue()["cifar10"],
        url=f"{server.url}/cifar-10-binary.tar.gz",
        checksum=f"md5:{hashlib.md5(WHOLE).hexdigest()}",
    )
    monkeypatch.setattr(module, "catalogue", lambda: {"cifar10": entry})
    return server


def test_downloads_once_with_progress(publisher):
    publisher.files["/cifar-10-binary.tar.gz"] = WHOLE
    totals, amounts = [], []

    @contextmanager
    def display(label, total):
        totals.append(total)
        yield amounts.append

    with progress.displayed_by(display):
        assert len(cifar10().y) == len(cifar10().y) == 12
    assert len(publisher.requests) == 1
    assert totals == [sum(amounts)] == [len(WHOLE)]


@pytest.mark.parametrize(("served", "why"), [(WHOLE[:-9], "checksum"), (None, "404")])
def test_a_failed_download_leaves_nothing_behind(publisher, tmp_path, served, why):
    if served:
        publisher.files["/cifar-10-binary.tar.gz"] = served
    with pytest.raises(InputError, match=f"{why}.*save it as"):
        cifar10()
    assert not list((tmp_path / "data" / "cifar10").glob("*"))


@pytest.mark.parametrize("content", [WHOLE[:200], archive(["../../outside"])])
def test_a_bad_archive_is_refused_and_writes_nothing(tmp_path, content):
    folder = tmp_path / "data" / "cifar10"
    folder.mkdir(parents=True)
    (folder / "cifar-10-binary.tar.gz").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        cifar10()
    assert not [*tmp_path.rglob("outside"), *tmp_path.rglob("*.bin")]


def test_a_real_copy_loads(real_data):
    real_data("cifar10")
    data = cifar10()
    assert len(set(data.y[data.is_test])) == 10
    assert bool(data.caveat) == (len(data.y) != 60_000)
    assert data.X[data.y == "ship", :4].mean(axis=(0, 1, 2)).argmax() == 2  # blue sky on top
