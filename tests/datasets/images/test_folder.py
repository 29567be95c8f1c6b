import logging

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_limits

from r2mkl.core.errors import InputError
from r2mkl.datasets.images.folder import images
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan


@pytest.fixture
def root(tmp_path, caplog):
    caplog.set_level(logging.INFO, "r2mkl")
    (tmp_path / "pets").mkdir()
    return tmp_path / "pets"


def put(root, *names, mode="L", colour=0, height=4, width=6):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new(mode, (width, height), colour).save(root / name, "PNG")


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_follow_the_names(root, caplog, threads):
    for number in np.random.RandomState(0).permutation(40).tolist():
        put(root, f"{'cat' if number < 25 else 'dog'}/{number:02}.PNG", colour=number)
    with threadpool_limits(threads):
        data = images(str(root))
    assert (data.X.shape, data.X.dtype, data.name) == ((40, 4, 6, 1), np.uint8, "pets")
    assert data.X[:, 0, 0, 0].tolist() == list(range(40))
    assert data.y.tolist() == ["cat"] * 25 + ["dog"] * 15
    assert (data.is_test, caplog.messages) == (None, [])


@pytest.mark.parametrize(
    ("parts", "is_test", "is_development"),
    [
        (["train"], None, None),
        (["train", "test"], [0, 0, 1, 1], None),
        (["Training", "val"], [0, 0, 1, 1], None),
        (["train", "valid", "test"], [0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 0, 0]),
    ],
)
def test_part_folders_give_the_split(root, parts, is_test, is_development):
    for number, part in enumerate(parts):
        put(root, f"{part}/cat/1.png", f"{part}/dog/1.png", colour=number)
    data = images(str(root))
    assert data.y.tolist() == ["cat", "dog"] * len(parts)
    assert data.X[::2, 0, 0, 0].tolist() == list(range(len(parts)))
    np.testing.assert_equal((data.is_test, data.is_development), (is_test, is_development))


def test_a_train_can_be_a_class(root):
    put(root, "bus/1.png", "train/1.png")
    assert images(str(root)).y.tolist() == ["bus", "train"]


def test_a_mixture_keeps_its_colour_and_depth(root):
    put(root, "a/1.png", colour=7)
    put(root, "a/2.png", mode="RGB", colour=(1, 2, 3))
    put(root, "b/1.png", mode="I;16", colour=128)
    expected = [[7, 7, 7], [1, 2, 3], [128 / 257] * 3]
    np.testing.assert_allclose(images(str(root), size=3).X[:, 0, 0], expected, rtol=1e-6)


@pytest.mark.parametrize(("size", "shape"), [(3, (3, 3)), ([8, 2], (8, 2))])
def test_size_scales(root, size, shape):
    put(root, "a/1.png", "b/1.png")
    assert images(str(root), size).X.shape == (2, *shape, 1)


@pytest.mark.parametrize(("scale", "chosen"), [(1, [20, 40]), (10, [64, 128])])
def test_differing_sizes_get_the_median_and_a_note(root, caplog, scale, chosen):
    for side in (10, 20, 50):
        put(root, f"a/{side}.png", height=scale * side, width=2 * scale * side)
    assert images(str(root)).X.shape == (3, *chosen, 1)
    assert f"3 different sizes, so all are scaled to `size: {chosen}`" in caplog.text


def test_strays_get_one_note_and_hidden_files_none(root, caplog):
    put(root, "a/1.png", "a/no_suffix", "b/1.png", "loose.png", ".cache/1.png", "a/.hidden.png")
    for name in ("a/notes.txt", "b/more.txt", "b/paper.pdf", "b/._1.png", "b/Thumbs.db"):
        (root / name).write_text("no picture")
    assert images(str(root)).y.tolist() == ["a", "a", "b"]
    (note,) = caplog.messages
    assert note.endswith(
        "(2 .txt, 1 .pdf, 1 .png): a/notes.txt, b/more.txt, b/paper.pdf, loose.png"
    )


def test_a_folder_beside_the_parts_is_noted(root, caplog):
    put(root, "train/a/1.png", "test/a/1.png", "unlabelled/1.png")
    assert len(images(str(root)).y) == 2
    assert "(1 .png): unlabelled/1.png" in caplog.text


def test_subfolders_belong_to_their_class(root, caplog):
    put(root, "cat/tom/1.png", "dog/1.png")
    assert images(str(root)).y.tolist() == ["cat", "dog"]
    assert "cat/tom/1.png has the class 'cat'" in caplog.text


def test_further_frames_are_noted(root, caplog):
    (root / "a").mkdir()
    first, second = (Image.new("L", (4, 4), shade) for shade in (10, 200))
    first.save(root / "a/pages.tif", save_all=True, append_images=[second])
    assert (images(str(root)).X == 10).all()
    assert "only the first frame" in caplog.text


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.png"], "pets has no class folders"),
        (["train/a/1.png", "test/1.png"], "test has no class folders"),
        (["a/1.png", "b/.hidden.png"], "b holds no image"),
        (["train/cat/1.png", "test/Cat/1.png"], "train has 'cat'; only .*test has 'Cat'"),
        (["train/a/1.png", "val/a/1.png", "valid/a/1.png"], "valid name the same part"),
    ],
)
def test_a_wrong_layout_is_explained(root, names, message):
    put(root, *names)
    with pytest.raises(InputError, match=message):
        images(str(root))


def test_a_missing_folder_is_named(root):
    with pytest.raises(InputError, match="absent is not a folder"):
        images(str(root / "absent"))


def test_a_damaged_image_is_no_stray(root):
    put(root, "a/1.png")
    (root / "a/2.jpg").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"2\.jpg: it is damaged"):
        images(str(root))


def test_a_circular_link_is_refused(root):
    put(root, "a/1.png")
    (root / "a/again").symlink_to(root / "a")
    with pytest.raises(InputError, match="again is a link to a folder that holds it"):
        images(str(root))


def test_what_cannot_fit_is_refused(root):
    put(root, "a/1.png", "b/1.png")
    with pytest.raises(InputError, match=r"2 images of .* need 200,000.0 GB .* with `size`"):
        images(str(root), size=10_000_000)


def test_a_config_plans_patch_coding(root, write_config):
    put(root, *(f"{label}/{number}.png" for label in "ab" for number in range(4)))
    config = write_config("""
        dataset: {source: images, path: pets, size: [12, 16]}
        pipeline: [patch_coding]
        classifiers: linear
    """)
    assert make_plan(load_config(config)).datasets[0].data.X.shape == (8, 12, 16, 1)
