import io
import json
import pickle
import subprocess
import sys
import zipfile
from functools import reduce

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import r2mkl
from r2mkl import InputError, load_model, save_model
from r2mkl.core import limits
from tests.persistence.examples import EXAMPLES, SAVED, data, fit, fitted, output, small


@pytest.fixture
def path(tmp_path):
    return tmp_path / "models" / "my.model"


@pytest.fixture
def saved(path):
    save_model(fitted("ZCAWhitener")[0], path)
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, change(content) if each == name else content)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_loaded_model_gives_the_same_output_and_the_same_file(name, path):
    model, X = fitted(name)
    save_model(model, path)
    first, loaded = path.read_bytes(), load_model(path)
    np.testing.assert_array_equal(output(loaded, X), output(model, X), strict=True)
    if hasattr(model, "predict"):
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    if hasattr(model, "get_params"):
        assert clone(loaded).get_params().keys() == model.get_params().keys()
    save_model(loaded, path)
    assert path.read_bytes() == first
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["Pipeline-images", "DCNClassifier", "GMKLClassifier"])
def test_equal_fits_give_equal_files(name, path, monkeypatch):
    save_model(fitted(name)[0], path)
    first = path.read_bytes()
    monkeypatch.setattr("time.time", lambda: 1e9)
    save_model(fit(name)[0], path)
    assert path.read_bytes() == first


def test_a_new_process_predicts_the_same(path):
    model, images = fitted("Pipeline-images")
    save_model(model, path)
    np.save(path.with_name("in.npy"), images)
    script = (
        "import sys, numpy, r2mkl; model = r2mkl.load_model(sys.argv[1]);"
        "numpy.save(sys.argv[3], model.decision_function(numpy.load(sys.argv[2])))"
    )
    files = [path, path.with_name("in.npy"), path.with_name("out.npy")]
    subprocess.run([sys.executable, "-c", script, *files], check=True)
    np.testing.assert_array_equal(np.load(files[2]), model.decision_function(images))


def test_a_model_outlives_the_file_of_its_kernel(path, tmp_path):
    (rows, y), (X, _) = data("table"), data("indices")
    np.save(store := tmp_path / "gram.npy", rows @ rows.T)
    model = r2mkl.KernelSVMClassifier(kernel="precomputed", store=store).fit(X[:18], y[:18])
    expected = model.decision_function(X[18:])
    save_model(model, path)
    del model
    store.unlink()
    np.testing.assert_array_equal(load_model(path).decision_function(X[18:]), expected)


def test_an_svm_that_refers_to_its_training_rows_stores_only_the_support_vectors(path):
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 1000))
    X[400:] += 30 * (2 * y[400:, None] - 1)  # far beyond the margin
    model = r2mkl.KernelSVMClassifier(kernel="linear", memory_gb=0.0027).fit(X, y)
    assert model._svms.support.X is X
    save_model(model, path)
    loaded = load_model(path)
    assert path.stat().st_size < 1.02 * model.support_vectors_.nbytes < 0.7 * X.nbytes
    np.testing.assert_array_equal(loaded.support_vectors_, model.support_vectors_)
    np.testing.assert_array_equal(loaded.dual_coef_, model.dual_coef_)
    np.testing.assert_array_equal(loaded.decision_function(X[:9]), model.decision_function(X[:9]))


def test_a_loaded_model_trains_again_without_the_old_folders(path, tmp_path):
    X, y = data("table")
    stack = small("R2SVMClassifier", checkpoint=tmp_path / "layers")
    model = make_pipeline(r2mkl.Standardizer(), stack, memory=str(tmp_path / "steps")).fit(X, y)
    save_model(model, path)
    loaded = load_model(path)
    assert (loaded.memory, loaded[-1].checkpoint) == (None, None)
    np.testing.assert_allclose(output(loaded.fit(X, y), X), output(model, X))


def test_what_cannot_be_saved_leaves_the_old_file(saved):
    before, (svm, X) = saved.read_bytes(), fitted("LinearSVMClassifier")
    for model, message in [
        (r2mkl.MKLClassifier(), "MKLClassifier is not fitted"),
        (make_pipeline(r2mkl.Standardizer(), svm), "Standardizer is not fitted"),
        (make_pipeline(FunctionTransformer(lambda X: X).fit(X), svm), "skops"),
        ("my.model", "a fitted estimator and then a path"),
    ]:
        with pytest.raises(InputError, match=message):
            save_model(model, saved)
    assert saved.read_bytes() == before


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(InputError, match="No space left"):
        save_model(fitted("LinearSVMClassifier")[0], saved)
    assert [file.read_bytes() for file in saved.parent.iterdir()] == [before]


def test_paths_that_are_no_files_are_named(tmp_path):
    with pytest.raises(InputError, match="a folder"):
        save_model(fitted("ZCAWhitener")[0], tmp_path)
    with pytest.raises(InputError, match=r"absent\.model: No such file"):
        load_model(tmp_path / "absent.model")


def test_other_files_are_not_taken_for_models(saved):
    np.savez(arrays := io.BytesIO(), X=np.eye(2))
    rewrite(saved, "model.json", lambda _: '{"layers": []}')
    for content in [saved.read_bytes(), b"", b"a,b\n1,2\n", pickle.dumps([1]), arrays.getvalue()]:
        saved.write_bytes(content)
        with pytest.raises(InputError, match="not an r2mkl model"):
            load_model(saved)


def test_a_file_that_is_cut_short_says_so(saved):
    whole = saved.read_bytes()
    for size in range(40, len(whole), 37):
        saved.write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut short"):
            load_model(saved)


def test_no_damaged_byte_changes_a_model_unnoticed(saved):
    whole, (model, _) = saved.read_bytes(), fitted("ZCAWhitener")
    for position, byte in enumerate(whole):
        saved.write_bytes(
            whole[:position] + bytes([byte ^ 1 << position % 8]) + whole[position + 1 :]
        )
        try:
            loaded = load_model(saved)
        except InputError:
            continue
        np.testing.assert_equal(vars(loaded), vars(model))


def test_a_damaged_shape_is_noticed_though_the_rest_of_its_array_goes_unread(path):
    save_model(r2mkl.Standardizer().fit(np.eye(2, 9000)), path)
    path.write_bytes(path.read_bytes().replace(b"(9000,)", b"(1000,)", 1))
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 999, "objects": None}, r"newer: r2mkl '9\.0' wrote it.*upgrade"),
        ({"objects": [{"class": "Novel", "state": {}}]}, "'Novel' is unknown.*upgrade"),
        ({"value": {"array": 7}}, "damaged"),
        ({"value": {"inline": ["<U9", [1], ["text"]]}}, "damaged"),
    ],
)
def test_descriptions_that_this_release_cannot_follow(saved, changes, message):
    changes = changes | {"r2mkl_version": "9.0"}
    rewrite(saved, "model.json", lambda text: json.dumps(json.loads(text) | changes))
    with pytest.raises(InputError, match=message):
        load_model(saved)


def test_a_pickled_array_is_not_opened(saved):
    np.save(pickled := io.BytesIO(), np.array([{}], object))
    rewrite(saved, "0.npy", lambda _: pickled.getvalue())
    with pytest.raises(InputError, match="never unpickled"):
        load_model(saved)


def test_sizes_beyond_memory_are_refused(saved, monkeypatch):
    header = {"descr": "<f8", "fortran_order": False, "shape": (2**57,)}
    np.lib.format.write_array_header_1_0(vast := io.BytesIO(), header)
    rewrite(saved, "0.npy", lambda _: vast.getvalue())
    with pytest.raises(InputError, match=r"its \(\d+,\) values need"):
        load_model(saved)
    monkeypatch.setattr(limits, "available_memory", lambda: 100.0)
    with pytest.raises(InputError, match="GB of memory"):
        load_model(saved)


@pytest.mark.parametrize(
    ("name", "attribute", "shape"),
    [
        ("Standardizer", "mean_", (50,)),
        ("PatchCoder", "coder_.offsets_", (1,)),
        ("KernelSVMClassifier", "_svms.intercept", (1, 1)),
        ("KernelSVMClassifier-chi2", "_svms.support.X", (24, 1)),
        ("NearestNeighbourClassifier", "rows_", (24, 1)),
        ("GMKLClassifier", "dual_coef_", (3, 999)),
    ],
)
def test_arrays_that_a_compiled_loop_would_overrun_are_refused(path, name, attribute, shape):
    model = load_model(SAVED / f"v1/{name}.r2mkl")
    *parents, last = attribute.split(".")
    vars(reduce(getattr, parents, model))[last] = np.ones(shape)
    save_model(model, path)
    with pytest.raises(
        InputError, match=rf"my\.model: it is damaged, edited.*{last} has the shape"
    ):
        load_model(path)


def test_saving_overwrites_no_file_but_a_model(tmp_path):
    (rows := tmp_path / "rows.csv").write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match="would overwrite"):
        save_model(fitted("ZCAWhitener")[0], rows)
    assert rows.read_text() == "x,y\n1,2\n"
