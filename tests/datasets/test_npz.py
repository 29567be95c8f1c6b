import logging

import numpy as np
import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.npz import npz

ROWS = np.arange(8.0).reshape(4, 2)
LABELS = np.array([0, 1, 2, 1])
IMAGES = np.random.RandomState(0).randint(256, size=(4, 5, 6, 3), dtype=np.uint8)


@pytest.fixture
def read(tmp_path):
    def save_and_read(arrays, **keys):
        np.savez_compressed(tmp_path / "my.npz", **arrays)
        return npz(str(tmp_path / "my.npz"), **keys)

    return save_and_read


@pytest.mark.parametrize(("x", "y"), [("X", "y"), ("images", "labels"), ("data", "target")])
def test_the_usual_names_are_found(read, x, y):
    data = read({x: ROWS, y: LABELS})
    np.testing.assert_equal((data.X, data.y), (ROWS, LABELS))
    assert (data.is_test, data.name) == (None, "my.npz")


def test_the_keras_layout(read):
    grey = IMAGES[..., 0]
    data = read({"x_test": grey[3:], "y_test": [1], "x_train": grey[:3], "y_train": LABELS[:3]})
    np.testing.assert_equal((data.X, data.y), (IMAGES[..., :1], LABELS))
    assert (data.is_test.tolist(), data.is_development) == ([0, 0, 0, 1], None)


def test_the_medmnist_layout(read):
    arrays, labels = {}, np.array([[0], [1], [0], [1]], np.uint8)
    for part, rows in {"test": [3], "train": [0, 1], "val": [2]}.items():
        arrays |= {f"{part}_images": IMAGES[rows], f"{part}_labels": labels[rows]}
    data = read(arrays)
    np.testing.assert_equal((data.X, data.y), (IMAGES, [0, 1, 0, 1]))
    assert (data.is_test.tolist(), data.is_development.tolist()) == ([0, 0, 0, 1], [0, 0, 1, 0])


def test_keys_name_other_arrays_and_the_rest_is_noted(read, caplog):
    caplog.set_level(logging.INFO, "r2mkl")
    arrays = {"a": ROWS, "b": LABELS, "c": ROWS[:1], "d": [2], "y": np.array([None])}
    assert read(arrays, x="a", y="b", x_test="c", y_test="d").y.tolist() == [0, 1, 2, 1, 2]
    assert "left out the arrays y" in caplog.text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.eye(3)[LABELS], [0, 1, 2, 1]),
        (LABELS.astype(np.float32), [0, 1, 2, 1]),
        (LABELS > 0, [0, 1, 1, 1]),
        (np.array([["a"], ["b"], ["a"], ["b"]]), ["a", "b", "a", "b"]),
        (np.array([b"a", "é".encode()] * 2), ["a", "é", "a", "é"]),
    ],
)
def test_labels_become_one_column(read, labels, expected):
    assert read({"x": ROWS, "y": labels}).y.tolist() == expected


def test_channels_move_last(read):
    data = read({"x": IMAGES.transpose(0, 3, 1, 2), "y": LABELS})
    np.testing.assert_equal(data.X, IMAGES)
    assert data.X.flags.c_contiguous
    assert read({"x": IMAGES, "y": LABELS}, channels_first=True).X.shape == (4, 6, 3, 5)


@pytest.mark.parametrize(
    ("changes", "keys", "message"),
    [
        ({"data": ROWS}, {}, "both 'x' and 'data' could be `x`"),
        ({"x_test": ROWS}, {}, "no array for `y_test`. It holds x, y, x_test"),
        ({}, {"x": "x"}, "no array for `y`"),
        ({"pixels": ROWS}, {"x": "pixel", "y": "y"}, "did you mean 'pixels'"),
        (
            {"y": LABELS.astype(object)},
            {},
            "'y': it holds Python objects, which are never unpickled",
        ),
        ({"y": LABELS[:3]}, {}, "'x' has 4 rows and 'y' has 3"),
        ({"y": np.ones((4, 3))}, {}, "is not one-hot"),
        ({"y": LABELS / 2}, {}, "whole numbers or text"),
        ({"y": 3}, {}, "a row for each example"),
        ({"x": LABELS}, {}, "inputs must be numbers of shape"),
        ({"x": np.where(ROWS == 5, np.nan, ROWS)}, {}, r"x\[2\] contains NaN"),
        ({"y": [0, np.inf, 1, 1]}, {}, r"y\[1\] contains NaN or infinity"),
        ({"x_test": IMAGES, "y_test": LABELS}, {}, r"'x_test' has the shape \(5, 6, 3\)"),
        ({"x_test": ROWS, "y_test": LABELS + 1}, {}, "label 3, which no training row has"),
        ({"x_test": ROWS, "y_test": LABELS.astype(str)}, {}, "label '0', which no training row"),
    ],
)
def test_faults_are_explained(read, changes, keys, message):
    with pytest.raises(InputError, match=rf"my\.npz: .*{message}"):
        read({"x": ROWS, "y": LABELS} | changes, **keys)


def test_unreadable_files_are_explained(tmp_path):
    path = tmp_path / "my.npz"
    with pytest.raises(InputError, match="cannot read it"):
        npz(str(path))
    np.savez(path, x=IMAGES, y=LABELS)
    whole = path.read_bytes()
    path.write_bytes(whole[:300] + bytes(20) + whole[320:])
    with pytest.raises(InputError, match="'x': it is damaged"):
        npz(str(path))
    path.write_bytes(whole[:300])
    with pytest.raises(InputError, match="damaged, or no archive"):
        npz(str(path))


def test_what_cannot_fit_is_refused(read, monkeypatch):
    monkeypatch.setattr("r2mkl.core.limits.available_memory", lambda: 100_000)
    with pytest.raises(InputError, match=r"its arrays need .* GB of memory"):
        read({"x": np.zeros((4, 10_000)), "y": LABELS})
