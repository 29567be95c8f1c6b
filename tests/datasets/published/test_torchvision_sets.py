import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from r2mkl.core.errors import InputError
from r2mkl.datasets.published.torchvision_sets import torchvision
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan


class Whole(list):
    def __init__(self, root, shade=0, targets=(0, 1)):
        super().__init__((Image.new("L", (8, 8), shade), target) for target in targets)


class ByTrain(Whole):
    classes = ("cat", "dog")

    def __init__(self, root, train=True, download=False):
        if download:
            print("Downloading")
            Path(root).mkdir(parents=True)
        if not Path(root).is_dir():
            raise RuntimeError("nothing here")
        super().__init__(root, shade=int(train))


class Variants(ByTrain):
    def __init__(self, root, split, **kwargs):
        super().__init__(root, **kwargs)
        self.classes = split.split()


class BySplit(Whole):
    def __init__(self, root, split="train", offered=("train", "test"), unlabelled=()):
        if split not in offered:
            raise ValueError(f"Unknown value '{split}' for argument split.")
        super().__init__(root, offered.index(split), [None] if split in unlabelled else [0, 1])


class IgnoresTrain(Whole):
    def __init__(self, root, train=True):
        super().__init__(root)


@pytest.fixture
def load(monkeypatch, tmp_path):
    kinds = (Whole, ByTrain, Variants, BySplit, IgnoresTrain)
    datasets = SimpleNamespace(**{kind.__name__: kind for kind in kinds})
    monkeypatch.setitem(sys.modules, "torchvision.datasets", datasets)
    return lambda which, **options: torchvision(which, str(tmp_path), options)


def test_train_gives_the_split_and_classes_their_names(load):
    data = load("ByTrain")
    assert (data.X.shape, data.X[:, 0, 0, 0].tolist()) == ((4, 8, 8, 1), [1, 1, 0, 0])
    assert (data.y.tolist(), data.is_test.tolist()) == (["cat", "dog"] * 2, [0, 0, 1, 1])
    assert data.name == "ByTrain"


@pytest.mark.parametrize(
    ("offered", "shades", "is_development"),
    [
        (("train", "test", "extra"), [0, 1], None),
        (("trainval", "test"), [0, 1], None),
        (("train", "val"), [0, 1], None),
        (("train", "trainval", "test", "valid"), [0, 3, 2], [0, 0, 1, 1, 0, 0]),
    ],
)
def test_the_offered_splits_are_found(load, offered, shades, is_development):
    data = load("BySplit", offered=offered)
    assert data.X[::2, 0, 0, 0].tolist() == shades
    assert data.X[data.is_test, 0, 0, 0].tolist() == [shades[-1]] * 2
    np.testing.assert_equal(data.is_development, is_development)


def test_validation_rows_replace_unlabelled_test_rows(load, caplog):
    data = load("BySplit", offered=("train", "val", "test"), unlabelled=["test"])
    assert data.X[data.is_test, 0, 0, 0].tolist() == [1, 1]
    assert "left out the test split" in caplog.text


@pytest.mark.parametrize(
    ("which", "options"),
    [("Whole", {}), ("BySplit", {"split": "test"}), ("ByTrain", {"train": True})],
)
def test_one_part_has_no_split(load, which, options):
    data = load(which, **options)
    assert (len(data.y), data.is_test) == (2, None)


@pytest.mark.parametrize(("names", "labels"), [("a b", "ab"), ("a a", (0, 1)), ("a b c", (0, 1))])
def test_names_are_used_only_if_they_fit_the_targets(load, names, labels):
    assert load("Variants", split=names).y.tolist() == [*labels, *labels]


@pytest.mark.parametrize(
    ("which", "options", "message"),
    [
        ("bytrain", {}, "did you mean 'ByTrain'"),
        ("Whole", {"shades": 1}, "unknown Whole option 'shades'; did you mean 'shade'"),
        ("ByTrain", {"download": True}, "download is not an option"),
        ("Variants", {}, "could not load Variants from .*'split'"),
        ("BySplit", {"offered": ["all"]}, "no split 'train'"),
        ("Whole", {"targets": [0, np.array([0, 1])]}, "example 1: it is not one image with one"),
        ("IgnoresTrain", {}, "the same training and test images"),
    ],
)
def test_faults_are_explained(load, which, options, message):
    with pytest.raises(InputError, match=message):
        load(which, **options)


@pytest.mark.usefixtures("load")
def test_absent_files_are_downloaded_unless_offline(tmp_path, monkeypatch, capsys):
    with pytest.raises(InputError, match="R2MKL_OFFLINE forbids downloads"):
        torchvision("ByTrain")
    assert not (tmp_path / "data/torchvision").exists()
    monkeypatch.delenv("R2MKL_OFFLINE")
    assert len(torchvision("ByTrain").y) == 4
    assert (tmp_path / "data/torchvision").exists()
    assert capsys.readouterr() == ("", "Downloading\n")


@pytest.mark.usefixtures("load")
def test_a_config_passes_options(write_config):
    config = write_config("""
        dataset: {source: torchvision, which: Variants, path: ., options: {split: a b}, size: 9}
        pipeline: [patch_coding]
        classifiers: linear
    """)
    data = make_plan(load_config(config)).datasets[0].data
    assert (data.X.shape, data.y.tolist()) == ((4, 9, 9, 1), ["a", "b"] * 2)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchvision.datasets", None)
    with pytest.raises(InputError, match=r"pip install 'r2mkl\[torch\]'"):
        torchvision("MNIST")


def test_the_real_torchvision_reads_the_mnist_format(tmp_path):
    pytest.importorskip("torchvision")
    pixels = np.random.RandomState(0).randint(256, size=(20, 28, 28), dtype=np.uint8)
    (raw := tmp_path / "FashionMNIST/raw").mkdir(parents=True)
    for part, rows in (("train", pixels[:10]), ("t10k", pixels[10:])):
        header = struct.pack(">4i", 0x803, *rows.shape)
        (raw / f"{part}-images-idx3-ubyte").write_bytes(header + rows.tobytes())
        header = struct.pack(">2i", 0x801, 10)
        (raw / f"{part}-labels-idx1-ubyte").write_bytes(header + bytes(range(10)))
    data = torchvision("FashionMNIST", str(tmp_path))
    np.testing.assert_equal(data.X[..., 0], pixels)
    assert data.y[data.is_test][[1, 8]].tolist() == ["Trouser", "Bag"]


def test_the_real_torchvision_offers_its_splits(tmp_path):
    pytest.importorskip("torchvision")
    for split, shade in (("train", 0), ("val", 9)):
        (folder := tmp_path / "imagenette2" / split / "n01440764").mkdir(parents=True)
        Image.new("L", (8, 8), shade).save(folder / "1.jpeg")
    data = torchvision("Imagenette", str(tmp_path))
    assert (data.X[:, 0, 0, 0].tolist(), data.is_test.tolist()) == ([0, 9], [0, 1])
