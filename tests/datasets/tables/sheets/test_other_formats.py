"""What ARFF, LIBSVM, Parquet, GEO and the statistical packages say beyond their values."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.content import load
from r2mkl.datasets.tables.sheets.formats.libsvm import read_sparse

NAN = np.nan
ARFF = (
    "@relation r\n@attribute a real % in cm\n@attribute y {go,\n 'no go', '?', '5%'} % c\n@data\n"
)
SURVEY = pd.DataFrame(
    {
        "age": [30.0, 41, 99, 52],
        "smokes": [1.0, 2, 9, 1],
        "mood": [1.0, 3, 5, 2],
        "y": [0.0, 1, 1, 0],
    }
)
LABELS = {
    "smokes": {1: "never", 2: "None", 9: "refused"},
    "mood": {1: "low", 5: "high"},
    "y": {0: "well", 1: "ill"},
}


@pytest.fixture
def pyreadstat():
    return pytest.importorskip("pyreadstat", reason="needs the formats extra")


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("1.5,'no go' % it's checked\n2,go%x\n", ["no go", "go"]),
        ("1.5 'no go'\n2\t'5%'\n", ["no go", "5%"]),
        ("1.5,'?'\n3,?\n2,go\n", ["?", "go"]),
        ("1.5,'no go',{2}\n{0 2}, {0.5}\n", ["no go", "go"]),
    ],
)
def test_arff_comments_quotes_and_weights(read, caplog, rows, labels):
    data = read("A title\n" + ARFF + rows)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5], [2]], labels)
    assert ("instance weights are ignored" in caplog.text) == ("{" in rows)


def test_an_arff_value_must_be_declared(read):
    with pytest.raises(InputError, match="line 7, column 'y': 'Go' is not among the declared"):
        read(ARFF + "1,go\n2,Go\n")


def test_a_libsvm_row_may_be_a_label_and_a_comment(read):
    data = read("1.0  # all zeros\n0 2:3\n")
    assert data.X.tolist() == [[0, 0], [0, 3]]


def test_a_libsvm_row_has_one_label(read):
    with pytest.raises(InputError, match="line 2 has the labels '1,2'"):
        read("1 1:1\n1,2 1:3\n")


def test_libsvm_queries_are_groups(read):
    data = read("1 qid:7 1:1\n0 qid:7\n1 qid:08 1:3\n")
    assert (data.X.tolist(), data.groups.tolist()) == ([[1], [0], [3]], ["7", "7", "08"])


def test_libsvm_can_stay_sparse(write):
    matrix, labels = read_sparse(load(write("t", "a 1:5\nb 2000000000:7\n"), Format()))
    assert (matrix.shape, matrix.indices.tolist()) == ((2, 2_000_000_001), [1, 2_000_000_000])
    assert (matrix.data.tolist(), labels.cells[:, 0].texts()) == ([5, 7], ["a", "b"])


def test_all_levels_of_a_parquet_index_name_the_rows(read):
    frame = pd.DataFrame({"who": list("ppqq"), "visit": [1, 2, 1, 2], "a": [5, 6, 7, 8]})
    saved = frame.assign(y=list("nyny")).set_index(["who", "visit"]).to_parquet()
    assert read(saved).feature_names == ("a",)
    data = read(saved, id="first", groups="who")
    assert (data.ids.tolist(), data.groups.tolist()) == (["p/1", "p/2", "q/1", "q/2"], list("ppqq"))


@pytest.mark.parametrize("transpose", [False, True])
def test_a_geo_series_has_its_characteristics_beside_its_values(read, transpose):
    text = (
        '!Series_title\t"A "made-up" study"\n\n!Sample_title\t"s0"\t"s1"\t"s2"\n'
        '!Sample_characteristics_ch1\t"state: a"\t"age: 7"\t"state: a"\n'
        '!Sample_characteristics_ch1\t"age: 5"\t"state: b"\t""\n!series_matrix_table_begin\n'
        '"ID_REF"\t"S0"\t"S1"\t"S2"\n"p0_at"\t1.5\t2\tnull\n"17"\t4\t5\t6\n!series_matrix_table_end\n'
    )
    data = read(text, label="state", id="first", transpose=transpose)
    assert_array_equal(data.X, [[1.5, 4], [2, 5], [NAN, 6]])
    assert (data.y.tolist(), data.ids.tolist()) == (list("aba"), ["S0", "S1", "S2"])


def test_spss_value_labels_and_declared_missing_values(pyreadstat, caplog):
    missing = {"age": [{"lo": 90, "hi": 99}], "smokes": [9]}
    pyreadstat.write_sav(SURVEY, "t", variable_value_labels=LABELS, missing_ranges=missing)
    data = table("t")
    assert_array_equal(data.X.T, [[30, 41, NAN, 52], [1, 0, NAN, 1], [1, 3, 5, 2]])
    assert data.layout.categories == {1: ["None", "never"]}
    assert data.y.tolist() == ["well", "ill", "ill", "well"]
    assert "only some values of 'mood' have labels" in caplog.text


@pytest.mark.parametrize("version", [8, 14])
def test_stata_value_labels_and_extended_missing_values(pyreadstat, version):
    survey = SURVEY.assign(age=[30.0, 41.0, "a", 52.0])
    options = {"variable_value_labels": LABELS, "missing_user_values": {"age": ["a"]}}
    pyreadstat.write_dta(survey, "t", version=version, **options)
    data = table("t", missing=["refused"])
    assert_array_equal(data.X.T, [[30, 41, NAN, 52], [1, 0, NAN, 1], [1, 3, 5, 2]])
    assert data.y.tolist() == ["well", "ill", "ill", "well"]


@pytest.mark.parametrize("version", [5, 8])
def test_a_sas_transport_file(pyreadstat, version):
    pyreadstat.write_xport(SURVEY.assign(y=list("nyyn")), "t", file_format_version=version)
    data = table("t")
    assert_array_equal(data.X, SURVEY.iloc[:, :3])
    assert data.y.tolist() == list("nyyn")


def test_sas_value_labels_come_from_the_catalogue_beside_the_file(pyreadstat, write, monkeypatch):
    sets = {"SMOKER.": LABELS["smokes"], "$STATE": {"n": "well", "y": "ill"}}
    catalogue = None, SimpleNamespace(value_labels=sets)  # pyreadstat cannot write one
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path, encoding: catalogue)
    formats = {"age": "BEST12.", "smokes": "SMOKER8.", "y": "$STATE4."}
    pyreadstat.write_xport(SURVEY.assign(y=list("nyyn")), "t", variable_format=formats)
    assert table("t").y.tolist() == list("nyyn")
    write("formats.sas7bcat", b"")
    data = table("t")
    assert data.layout.categories == {1: ["None", "never", "refused"]}
    assert data.y.tolist() == ["well", "ill", "ill", "well"]


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"Stata files need .*r2mkl\[formats\]"):
        read(b"<stata_dta><header>")


def test_matlab_7_3(tmp_path):
    pytest.importorskip("pymatreader", reason="needs the formats extra")
    import h5py

    def add(group, name, values, matlab_class):
        stored = group.create_dataset(name, data=np.asarray(values).T)  # by columns
        stored.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        return stored.ref

    X, labels = np.arange(6.0).reshape(3, 2), ["ill", "well", "ill"]
    with h5py.File("t", "w", userblock_size=512) as file:
        add(file.create_group("study"), "X", X, "double")
        add(file, "seed", [[1.0]], "double")
        texts = file.create_group("#refs#")
        codes = [np.array([list(map(ord, label))], np.uint16) for label in labels]
        cells = [[add(texts, str(n), each, "char")] for n, each in enumerate(codes)]
        add(file, "y", np.array(cells, h5py.ref_dtype), "cell")
    with (tmp_path / "t").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    data = table("t")
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), labels)


def test_bytes_in_an_array_are_decoded_strictly(tmp_path):
    np.savez("t.npz", X=np.eye(2), y=np.array([b"K\xf6ln", b"Bonn"]))
    with pytest.raises(InputError, match=r"0xf6.*--encoding"):
        table("t.npz")
    assert table("t.npz", encoding="cp1252").y.tolist() == ["Köln", "Bonn"]
