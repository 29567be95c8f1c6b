import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from r2mkl.cli.main import main
from r2mkl.core.folders import data_folder
from r2mkl.datasets.images.eyes import EYE_Y, LEFT_X, RIGHT_X
from r2mkl.datasets.published.faces import fairface, feret
from r2mkl.experiment.config.loading import load_config


def put(name, list_name, header, rows):
    folder = data_folder() / name
    (folder / "val").mkdir(parents=True)
    for number in range(len(rows)):
        image = Image.new("L", (100, 100))
        image.paste(255, (50, 0, 100, 100))
        image.save(folder / "val" / f"{number}.jpg")
    lines = [header, *(f"val/{number}.jpg,{row}" for number, row in enumerate(rows))]
    (folder / list_name).write_text("\n".join(lines))
    return folder / list_name


def test_the_publishers_labels_give_the_first_adults():
    people = ["3-9,Male", "50-59,Female", "10-19,Male", "more than 70,Male", "20-29,Male"]
    rows = [f"{person},East Asian,True" for person in people]
    path = put("fairface", "fairface_label_val.csv", "file,age,gender,race,service_test", rows)
    data = fairface(n_images=2)
    assert (data.ids.tolist(), data.y.tolist()) == (["val/1.jpg", "val/3.jpg"], ["Female", "Male"])
    assert "stand-in for FERET" in data.caveat
    assert "perceived gender" in data.caveat
    assert data.subset == {"files": ["val/{1,3}.jpg"]}
    assert fairface(str(path), size=8, n_images=None).X.shape == (3, 8, 8, 1)


def test_feret_is_aligned_if_its_list_has_eyes():
    header = "file,gender,subject,left_eye_x,left_eye_y,right_eye_x,right_eye_y"
    path = put("feret", "labels.csv", header, ["Male,01,80,40,70,40", "Female,02,30,40,20,40"])
    data = feret(groups="subject")
    assert data.X.mean(axis=(1, 2, 3)) == pytest.approx([255, 0], abs=2)
    assert data.groups.tolist() == ["01", "02"]
    path.write_text("file,gender\nval/0.jpg,Male\n")
    assert feret().X.mean() == pytest.approx(127.5, abs=2)


@pytest.mark.parametrize(("name", "site"), [("fairface", "github.com"), ("feret", "nist.gov")])
def test_an_absent_set_says_where_to_get_it_and_where_to_put_it(name, site):
    result = CliRunner().invoke(main, ["data", "fetch", name])
    assert result.exit_code == 2
    assert all(words in result.stderr for words in (site, str(data_folder() / name), "labels.csv"))
    assert name in CliRunner().invoke(main, ["data", "list"]).output.split("own copy")[1]


def test_the_two_configs_differ_only_in_their_data():
    ours, theirs = load_config("fairface_gender"), load_config("feret_gender")
    assert (ours.source.type, theirs.source.type) == ("fairface", "feret")
    assert (ours.pipeline, ours.sweep) == (theirs.pipeline, theirs.sweep)


def test_fairfaces_eyes_are_at_the_fixed_points(real_data):
    real_data("fairface")
    mean = fairface(n_images=300).X.mean(axis=(0, 3))
    for start, x in ((28, LEFT_X), (56, RIGHT_X)):
        window = mean[20:50, start : start + 28]
        darkest = np.add(np.unravel_index(window.argmin(), window.shape), (20.5, start + 0.5))
        assert darkest / 112 == pytest.approx([EYE_Y, x], abs=0.015)
