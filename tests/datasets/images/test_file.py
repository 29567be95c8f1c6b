import numpy as np
import pytest
from PIL import ExifTags, Image

from r2mkl.core.errors import InputError
from r2mkl.datasets.images.file import form_of, open_image, pixels_of


def read(path):
    with open_image(path) as image:
        form = form_of(image)
    with open_image(path) as image:
        return pixels_of(image, form)


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("1", 1, "png", [255]),
        ("L", 90, "bmp", [90]),
        ("LA", (0, 0), "png", [255]),
        ("RGB", (255, 0, 0), "ppm", [255, 0, 0]),
        ("P", (10, 200, 30), "png", [10, 200, 30]),
        ("P", (10, 200, 30), "gif", [10, 200, 30]),
        ("CMYK", (0, 255, 255, 0), "jpg", [255, 0, 0]),
        ("CMYK", (255, 0, 0, 0), "tif", [0, 255, 255]),
        ("RGBA", (0, 0, 255, 255), "png", [0, 0, 255]),
        ("RGBA", (0, 0, 255, 51), "png", [204, 204, 255]),
        ("I;16", 257 * 100, "png", [100]),
        ("I;16", 257 * 100, "pgm", [100]),
        ("I;16B", 1000, "tif", [1000 / 257]),
        ("F", 0.5, "tif", [127.5]),
    ],
)
def test_every_mode_comes_on_one_scale(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (5, 4), colour).save(path := tmp_path / f"image.{suffix}")
    np.testing.assert_allclose(read(path), np.tile(expected, (4, 5, 1)), rtol=1e-6)


def test_a_transparent_palette_entry_is_white(tmp_path):
    Image.new("P", (2, 2), (9, 0, 0)).save(tmp_path / "image.png", transparency=0)
    assert (read(tmp_path / "image.png") == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
@pytest.mark.parametrize("width", [16, 32])
def test_exif_rotation_is_undone(tmp_path, suffix, orientation, turns, width):
    upright, exif = np.zeros((16, width), np.uint8), Image.Exif()
    upright[:8, :8], exif[ExifTags.Base.Orientation] = 255, orientation
    stored = Image.fromarray(np.rot90(upright, turns))
    stored.save(path := tmp_path / f"image.{suffix}", exif=exif, lossless=True)
    np.testing.assert_allclose(read(path)[..., 0], upright, atol=4)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_cut_off_file_is_named(tmp_path, suffix, share):
    noise = np.random.RandomState(0).randint(256, size=(64, 64), dtype=np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\.{suffix}: .*(damaged|truncated).*Replace"):
        read(path)


def test_nan_is_refused(tmp_path):
    Image.new("F", (2, 2), np.nan).save(tmp_path / "scan.tif")
    with pytest.raises(InputError, match=r"scan\.tif: it contains NaN"):
        read(tmp_path / "scan.tif")
