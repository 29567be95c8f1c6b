import dataclasses
import hashlib
import io
import tarfile
import zipfile

import pytest
from PIL import Image

from r2mkl.core.errors import InputError
from r2mkl.datasets.published import caltech101 as module
from r2mkl.datasets.published.caltech101 import caltech101
from r2mkl.datasets.published.catalogue import catalogue

COUNTS = {"Faces": 3, "ant": 4, "car_side": 2, "minaret": 3}


def write_classes(root):
    """Image k of each class is grey of level 50 k."""
    for name, count in COUNTS.items():
        (root / name).mkdir(parents=True)
        for k in range(1, count + 1):
            image = Image.new(
                "L" if name == "car_side" else "RGB", (30, 10 + k), "#" + f"{50 * k:02x}" * 3
            )
            image.save(root / name / f"image_{k:04}.jpg")
    (root / "ant" / "tmp").write_text("a stray file")
    return root


@pytest.fixture
def on_disk(tmp_path):
    return write_classes(tmp_path / "data" / "caltech101" / "101_ObjectCategories")


def test_everything_loads_by_default(on_disk):
    data = caltech101()
    assert data.X.shape == (12, 128, 128, 3)
    assert data.y.tolist() == [name for name, count in COUNTS.items() for _ in range(count)]
    assert "subset of Caltech-101: 12 of its 9,144" in data.caveat
    assert not data.name


def test_classes_and_the_first_images_of_each(on_disk):
    data = caltech101(["minaret", "ant"], per_class=2, size=[4, 6])
    assert data.y.tolist() == ["ant", "ant", "minaret", "minaret"]
    assert data.X.shape == (4, 4, 6, 3)
    assert data.X.mean(axis=(1, 2, 3)) == pytest.approx([50, 100, 50, 100], abs=1)
    assert data.name == "minaret vs ant"
    assert data.subset == {"files": [f"{c}/{{image_0001,image_0002}}.jpg" for c in data.classes]}


def test_a_whole_copy_has_no_caveat(on_disk, monkeypatch):
    monkeypatch.setattr(module, "_OFFICIAL_IMAGES", 12)
    assert not caltech101(per_class=1).caveat
    assert caltech101(per_class=1).subset is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classes": ["ant", "Car-side"]}, "did you mean 'car_side'"),
        ({"classes": "ant"}, "classes must be a list"),
        ({"per_class": 0}, "per_class must be"),
    ],
)
def test_bad_settings_are_named(on_disk, settings, message):
    with pytest.raises(InputError, match=message):
        caltech101(**settings)


def test_an_empty_folder_and_being_offline_say_what_to_do(tmp_path):
    folder = tmp_path / "data" / "caltech101"
    with pytest.raises(InputError, match="R2MKL_OFFLINE") as caught:
        caltech101()
    assert str(folder / "caltech-101.zip") in str(caught.value)
    (folder / "101_ObjectCategories").mkdir(parents=True)
    with pytest.raises(InputError, match="holds no files like"):
        caltech101()


def test_downloads_once_and_opens_the_archive_within_the_archive(server, tmp_path, monkeypatch):
    inner, outer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=inner, mode="w:gz") as tar:
        tar.add(write_classes(tmp_path / "published"), "101_ObjectCategories")
    with zipfile.ZipFile(outer, "w") as archive:
        archive.writestr("caltech-101/101_ObjectCategories.tar.gz", inner.getvalue())
    server.files["/caltech-101.zip"] = outer.getvalue()
    entry = dataclasses.replace(
        catalogue()["caltech101"],
        url=f"{server.url}/caltech-101.zip",
        checksum=f"md5:{hashlib.md5(outer.getvalue()).hexdigest()}",
    )
    monkeypatch.setattr(module, "catalogue", lambda: {"caltech101": entry})
    assert len(caltech101().y) == len(caltech101().y) == 12
    assert len(server.requests) == 1


def test_a_real_copy_loads(real_data):
    real_data("caltech101")
    assert len(caltech101(per_class=1, size=16).classes) == 102
