import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from openpyxl import Workbook
from scipy.io import savemat
from scipy.sparse import csc_array

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table

X = np.array([[1.5, 0], [0, -2], [3, np.nan], [4, 5]])
Y = np.array([1, 0, 1, 0])
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y}, index=["p", "q", "r", "s"])
ARFF = """% a comment
@RELATION r
@attribute 'a 1' numeric
@attribute b REAL
@attribute y {0, 1}
@data
1.5,0,'1'
{1 -2}
3, ?, 1 % a remark
4 5 0
"""
KEEL = """@relation r
@attribute y{0, 1}
@attribute a real[0, 4]
@attribute b real[-2, 5]
@outputs y
@data
1, 1.5, 0
0, 0, -2
1, 3, <null>
0, 4, 5
"""
FOLDERS = [
    Path(__file__).parents[5] / "shared/data/awkward",
    Path(os.environ.get("R2MKL_DATA", "absent"), "awkward").resolve(),
]


def dumped(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return dumped(book.save)


ROWS = [["a", "b", "y"], [1.5, 0, 1], [0, "-2", 0], [3, "#N/A", 1], [4, 5, 0]]
SAVED = {
    "xlsx": lambda: dumped(FRAME.to_excel),
    "offset xlsx": lambda: workbook(Notes=[["by me"]], Data=[[], *([None, *row] for row in ROWS)]),
    "parquet": lambda: FRAME.to_parquet(),
    "arff": lambda: ARFF,
    "keel": lambda: KEEL,
    "libsvm": lambda: "+1 1:1.5\n0 2:-2 # a remark\n1 1:3 2:nan\n0 1:4 2:5\n",
    "npy": lambda: dumped(lambda file: np.save(file, FRAME.to_numpy())),
    "npz": lambda: dumped(lambda file: np.savez_compressed(file, y=Y.astype(str), X=X, seed=1)),
    "mat": lambda: dumped(lambda file: savemat(file, {"gnd": Y, "fea": csc_array(X)})),
    "mat struct": lambda: dumped(
        lambda file: savemat(file, {"s": {"X": X, "Y": Y.astype(str).astype(object)}})
    ),
}


@pytest.mark.parametrize("kind", SAVED)
def test_every_format_is_known_by_its_contents(read, kind):
    data = read(SAVED[kind]())
    assert_array_equal(data.X, X)
    assert data.y.tolist() == ["1", "0", "1", "0"]


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "npy", "npz", "mat"])
def test_a_file_that_was_cut_short_says_so(read, kind):
    with pytest.raises(InputError, match="damaged"):
        read(SAVED[kind]()[:-30])


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_excel])
def test_typed_tables_can_have_their_subjects_in_columns(read, save):
    data = read(dumped(lambda file: save(FRAME.T, file)), transpose=True, id="subject")
    assert_array_equal(data.X, X)
    assert (data.ids.tolist(), data.feature_names) == (list("pqrs"), ("a", "b"))


def test_a_matrix_with_subjects_in_columns_is_noticed(read):
    content = dumped(lambda file: savemat(file, {"X": X.T, "y": Y}))
    with pytest.raises(InputError, match="--transpose"):
        read(content)
    assert_array_equal(read(content, transpose=True).X, X)


def test_several_tables_in_one_file_need_a_choice(read):
    book = workbook(Old=ROWS[:4], New=ROWS)
    archive = dumped(lambda file: np.savez(file, old=X + 1, new=X, y=Y))
    for content in (book, archive):
        with pytest.raises(InputError, match=r"(?i)'old'.*'new'.*`sheet` \(--sheet\)"):
            read(content)
        assert_array_equal(read(content, sheet="new").X, X)


def test_objects_are_never_unpickled(read):
    with pytest.raises(InputError, match="never unpickled"):
        read(dumped(lambda file: np.save(file, X.astype(object))))


def test_long_whole_numbers_stay_exact_as_ids(read):
    ids = [2**60 + n for n in range(4)]
    data = read(FRAME.assign(id=ids).to_parquet(index=False), id="id", label="y")
    assert data.ids.tolist() == list(map(str, ids))


def test_a_libsvm_test_file_shares_the_width_and_the_index_base(read, write):
    data = read("1 0:1 2:2\n-1 1:3 3:4\n", test={"path": write("test", "-1 1:5\n+1 2:6\n")})
    assert data.X.tolist() == [[1, 0, 2, 0], [0, 3, 0, 4], [0, 5, 0, 0], [0, 0, 6, 0]]
    assert (data.y.tolist(), data.is_test.tolist()) == (["1", "-1", "-1", "1"], [0, 0, 1, 1])


@pytest.fixture
def awkward():
    return next(filter(Path.is_dir, FOLDERS), None) or pytest.skip("needs the awkward files")


@pytest.mark.parametrize(
    ("name", "label", "shape", "counts"),
    [
        ("ionosphere_weka.arff", "last", (351, 34), [126, 225]),
        ("ionosphere_semicolon.csv", "last", (351, 34), [126, 225]),
        ("ionosphere.mat", "last", (351, 34), [126, 225]),
        ("sonar_keel.dat", "last", (208, 60), [97, 111]),
        ("sonar_scale_libsvm_countline.txt", "last", (208, 60), [97, 111]),
        ("parkinsons.xlsx", "status", (195, 22), [48, 147]),
    ],
)
def test_the_uci_sets_as_people_saved_them(awkward, name, label, shape, counts):
    data = table(str(awkward / name), label)
    assert data.X.shape == shape
    assert np.isfinite(data.X).all()
    assert sorted(np.unique(data.y, return_counts=True)[1]) == counts


def test_a_git_lfs_pointer_is_not_the_data(awkward):
    with pytest.raises(InputError, match="Git LFS pointer and not the data"):
        table(str(awkward / "ionosphere_git_lfs_pointer.csv"))


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("mat", b"\0\0\0\0\2\0\0\0\3\0\0\0", b"\0\0\0\0\2\0\0\x7f\3\0\0\0"),
        ("mat struct", b"\x09\0\0\0\x40\0\0\0", b"\x63\0\0\0\x40\0\0\0"),
        ("mat struct", b"\x08\0\0\0\6\0\0\0", b"\x08\0\0\0\6\x08\0\0"),
    ],
    ids=["a row beyond a sparse matrix", "an unknown type", "no imaginary part"],
)
def test_damage_that_would_crash_scipy(read, kind, old, new):
    with pytest.raises(InputError, match="damaged"):
        read(SAVED[kind]().replace(old, new, 1))


def test_an_array_of_codes_that_are_no_characters(read):
    with pytest.raises(InputError, match="damaged"):
        read(dumped(lambda file: np.save(file, np.full((2, 2), 2**30, "<u4").view("<U1"))))
