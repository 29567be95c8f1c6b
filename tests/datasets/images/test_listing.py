import numpy as np
import pytest
from PIL import ExifTags, Image

from r2mkl.core.errors import InputError
from r2mkl.datasets.images.folder import images

EYES = ["x1", "y1", "x2", "y2"]


@pytest.fixture
def listed(tmp_path):
    """Give the function that loads a list, beside `pics/1.png` to `3.png` of those grey levels."""
    (tmp_path / "pics").mkdir()
    for level in (1, 2, 3):
        Image.new("L", (30, 20), level).save(tmp_path / "pics" / f"{level}.png")

    def load(text, **options):
        (tmp_path / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return images(str(tmp_path / "list.csv"), **options)

    return load


def test_rows_follow_the_list_and_cells_stay_text(listed):
    data = listed("\ufefffile,label\r\npics/3.png, NA\r\n\r\npics\\1.png,007\r\n")
    assert data.X.shape == (2, 20, 30, 1)
    assert data.X[:, 0, 0, 0].tolist() == [3, 1]
    assert data.y.tolist() == ["NA", "007"]
    assert data.ids.tolist() == ["pics/3.png", "pics\\1.png"]
    assert data.groups is None


def test_a_list_in_another_encoding(listed):
    saved = "file,label\npics/1.png,Köln\npics/2.png,Bonn\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 2: .*`encoding`"):
        listed(saved)
    assert listed(saved, encoding="cp1252").y.tolist() == ["Köln", "Bonn"]


def test_columns_are_found_by_name(listed):
    text = "who,sex,photo,note\nann,f,pics/1.png,\nbob,m,pics/2.png,\nann,f,pics/3.png,x\n"
    data = listed(text, file="photo", label="sex", groups="who", size=4)
    assert data.X.shape == (3, 4, 4, 1)
    assert (data.y.tolist(), data.groups.tolist()) == (["f", "m", "f"], ["ann", "bob", "ann"])


def test_class_folders_have_ids_but_no_columns(listed, tmp_path):
    assert images(str(tmp_path)).ids.tolist() == ["pics/1.png", "pics/2.png", "pics/3.png"]
    with pytest.raises(InputError, match="is a folder, so it has no columns"):
        images(str(tmp_path), groups="subject")


def face(left, right, shape):
    """Return blobs for the eyes in red and green, and in blue for a mouth that makes a square."""
    y, x = np.indices(shape)
    points = np.array([left, right, left + 1j * (right - left)])
    distances = np.abs((x + 1j * y)[..., None] - points) / abs(right - left)
    return Image.fromarray((255 * np.exp(-((distances / 0.1) ** 2))).round().astype(np.uint8))


def blob_centres(image):
    y, x = np.indices(image.shape[:2]) + 0.5
    return np.tensordot(x + 1j * y, image / image.sum(axis=(0, 1)))


@pytest.mark.parametrize("size", [None, 20, [60, 40]])
@pytest.mark.parametrize(
    ("left", "right", "suffix", "is_turned"),
    [
        (30 + 40j, 60 + 40j, "png", False),
        (150.5 + 60j, 270 + 130j, "jpg", False),
        (40 + 90j, 140 + 35.5j, "png", True),
    ],
)
def test_a_shifted_turned_and_scaled_face_lands_on_the_fixed_points(
    listed, tmp_path, size, left, right, suffix, is_turned
):
    image, exif = face(left, right, (240, 320)), Image.Exif()
    if is_turned:
        image, exif[ExifTags.Base.Orientation] = image.rotate(90, expand=True), 6
    for name in "ab":
        image.save(tmp_path / f"{name}.{suffix}", exif=exif, quality=100, subsampling=0)
    one, other = (f"{eye.real},{eye.imag}" for eye in (left, right))
    text = f"file,x1,y1,x2,y2,label\na.{suffix},{one},{other},f\nb.{suffix},{other},{one},m\n"
    aligned, swapped = listed(text, eyes=EYES, size=size).X
    height, width = np.broadcast_to(size or 112, 2)
    expected = np.array([0.31, 0.67, 0.31 + 0.36j]) * width + 0.3j * height
    assert aligned.shape == (height, width, 3)
    assert np.abs(blob_centres(aligned) - expected).max() < 0.15
    assert (aligned == swapped).all()


def test_aligning_averages_fine_detail_and_keeps_16_bits(listed, tmp_path):
    stripes = np.tile(np.array([0, 257], np.uint16), (400, 200))
    Image.fromarray(stripes).save(tmp_path / "stripes.png")
    text = "file,x1,y1,x2,y2,label\nstripes.png,140,150,255.2,150,f\n"
    assert np.abs(listed(text, eyes=EYES, size=16).X - 0.5).max() < 0.05


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "it is empty"),
        ("file,label\npics/0.png,a\npics/1.png,a,b\n", {}, "line 3"),
        ("file,label\n", {}, "no rows"),
        ("pics/1.png,a\npics/2.png,b\n", {}, "add a header"),
        ("file;label\npics/0.png;Cat\npics/1.png;cat\n", {}, "line 3: .* look like one class"),
        ("file,label\npics/1.png,a\n", {"label": "lable"}, "did you mean 'label'"),
        ("file,label\npics/1.png,a\n", {"groups": "label"}, "'label' is used twice"),
        ("file,a,a\npics/1.png,a,b\n", {}, "several columns are named 'a'"),
        ("file,label\n\npics/1.png,\n", {}, "line 3: 'label' is empty"),
        ("file,label\npics/1.png,a\npics/9.png,b\n", {}, r"line 3: .*9.png \(1 of 2 are missing"),
        ("file,label\npics/1.png,a\n./pics/1.png,b\n", {}, "line 3: .* also on line 2"),
        ("file,label\nlist.csv,a\n", {}, "cannot read the image"),
        ("file,label\npics/1.png,a\n", {"eyes": ["x", "y"]}, "eyes must have at least 4"),
    ],
)
def test_a_fault_in_the_list_is_named(listed, text, options, message):
    with pytest.raises(InputError, match=message):
        listed(text, **options)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("5,5,,5", "'x2' is empty"),
        ("5,5,9,five", "'y2' must be a number of pixels; got 'five'"),
        ("nan,5,9,5", "'x1' must be a number"),
        ("5,5,9,25", "30 wide and 20 high"),
        ("-1,-1,9,5", "two points of the image"),
        ("0.3,0.3,0.7,0.3", "in pixels"),
    ],
)
def test_bad_eyes_are_named(listed, cells, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        listed(f"file,x1,y1,x2,y2,label\npics/1.png,{cells},a\n", eyes=EYES)
