"""Edited model files. `make check-bounds` runs this so that a read past an array is an error."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from r2mkl import load_model
from r2mkl.cli.main import main
from tests.fuzz.mutation import fuzz, members_of, mutated_file, mutated_tree, zipped
from tests.persistence.examples import SAVED, output, saved_case

pytestmark = pytest.mark.filterwarnings("ignore")  # nonsense may well overflow
MODELS = sorted(SAVED.glob("v*/*.r2mkl"))


def resized(rng, array):
    if not array.ndim:
        return array[None]
    axis = rng.randrange(array.ndim)
    return rng.choice(
        [
            np.delete(array, slice(rng.choice([0, 1, -1]), None), axis),
            array.repeat(rng.choice([2, 50]), axis),
            array.T,
            array.ravel(),
            array + 1000 if array.dtype.kind == "i" else array[None],
        ]
    )


def with_resized_array(rng, node):
    """Return `node` after changing one of the tiny arrays that JSON holds."""
    found = []
    json.loads(json.dumps(node), object_hook=lambda each: found.append(each) or each)
    if not (inline := [each for each in found if "inline" in each]):
        return node
    old = rng.choice(inline)
    code, shape, items = old["inline"]
    array = resized(rng, np.array(items).reshape(shape))
    new = {"inline": [code, array.shape, array.ravel().tolist()]}
    return json.loads(json.dumps(node).replace(json.dumps(old), json.dumps(new), 1))


def edited(rng, path):
    members = members_of(path.read_bytes())
    name = rng.choice([*members, "model.json"])
    if rng.random() < 0.1:
        return mutated_file(rng, path.read_bytes())
    if name == "model.json":
        edit = rng.choice([mutated_tree, with_resized_array])
        return zipped(members | {name: json.dumps(edit(rng, json.loads(members[name])))})
    np.save(file := io.BytesIO(), resized(rng, np.load(io.BytesIO(members[name]))))
    return zipped(members | {name: file.getvalue()})


def test_an_edited_model_is_refused_or_stays_within_its_arrays():
    def attempt(rng):
        Path("my.model").write_bytes(edited(rng, path := rng.choice(MODELS)))
        model = load_model("my.model")
        try:
            output(model, saved_case(path)[0])
        except Exception as error:
            if str(error) == "index is out of bounds":  # numba's words
                raise AssertionError(path.name) from error

    fuzz(attempt, 60, naming="my.model")


def test_predict_ends_with_a_result_or_status_two():
    Path("new.csv").write_text("age,größe,dose\n1,2,3\n", encoding="utf-8")

    def attempt(rng):
        Path("my.model").write_bytes(edited(rng, SAVED / "v1/Model.r2mkl"))
        result = CliRunner().invoke(main, ["predict", "my.model", "new.csv"])
        assert result.exit_code in (0, 2), result.output

    fuzz(attempt, 40)
