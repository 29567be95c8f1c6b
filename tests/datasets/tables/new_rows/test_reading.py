import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table
from r2mkl.datasets.tables.new_rows import read_new_rows, rows_from_frame

NAN = np.nan


@pytest.fixture
def trained(write):
    views = {
        "clinic": {
            "path": write("c.csv", "id,weight,site,age,y\nA,60,n,30,x\nB,-9,s,40,y\nC,80,n,50,x\n"),
            "missing": [-9],
        },
        "rna": {"path": write("r.csv", "gene,C,A,B\ng1,3,1,2\ng2,6,4,5\n"), "transpose": True},
        "k": {"path": write("k.csv", ",A,B,C\nA,2,1,0\nB,1,2,0\nC,0,0,2\n"), "kernel": True},
    }
    return table(views=views, id="id", label="y", confounds=["age"])


def test_the_training_files_give_the_training_matrix(trained):
    schema = json.loads(json.dumps(trained.schema))
    new = read_new_rows(schema, ["c.csv", "k.csv", "r.csv"])
    expected = trained.X.copy()
    expected[:, trained.layout.views["k"][0]] = NAN
    assert_array_equal(new.X, expected)
    assert (new.ids.tolist(), new.id_name) == (["A", "B", "C"], "id")


def test_columns_are_matched_by_name_and_rows_by_id(trained, write, caplog):
    files = [
        write("1", "G2;ID;g1\n0,5;Q;7\n8;P;9\n"),
        write("2", "age,note,Site ,id,weight,y\n20,hi,S,P,-9,\n25,ho,w,Q,70,\n30,hu,n,R,75,\n"),
    ]
    new = read_new_rows(trained.schema, files)
    assert new.ids.tolist() == ["Q", "P", "R"]
    assert_array_equal(new.X[:, :4], [[70, -1, 7, 0.5], [NAN, 1, 9, 8], [75, 0, NAN, NAN]])
    assert np.isnan(new.X[:, 4:8]).all()
    assert new.X[:, 8].tolist() == [25, 20, 30]
    for message in (
        "'w' did not occur",
        "the view 'k'",
        "1 lacks 1 ID",
        "ignored 1 column: 'note'",
    ):
        assert message in caplog.text


def test_a_kernel_is_new_by_training_in_any_column_order(trained, write):
    files = [write("c", "id,weight,site,age\nP,1,n,2\n"), write("k", "id,C,B,A\nP,3,2,1\n")]
    assert_array_equal(read_new_rows(trained.schema, files).X[0, 4:8], [NAN, 1, 2, 3])


@pytest.mark.parametrize(
    ("prefix", "text", "message"),
    [
        ("", "id,wieght,site,age\nP,1,n,2\n", "lacks 1 column.*'weight'.*did you mean 'wieght'"),
        ("", "id,weight,site\nP,1,n\n", "lacks 1 column.*'age'"),
        ("", "id,weight,site,age\nP,heavy,n,2\n", "line 2, column 'weight': 'heavy'"),
        ("", "id,u,v\nP,1,2\n", "holds none of the model's views"),
        ("k=", ",P,Q\nP,1,0\nQ,0,1\n", r"expected the shape \(2, 3\), got \(2, 2\)"),
        ("rma=", "g1,g2\n1,2\n", "did you mean 'rna'"),
    ],
)
def test_new_files_that_do_not_fit(trained, write, prefix, text, message):
    with pytest.raises(InputError, match=message):
        read_new_rows(trained.schema, [prefix + write("new", text)])


@pytest.mark.parametrize("training", ["x,1,2\ny,3,4\n", "y,a,b\nx,1,2\ny,3,4\n"])
@pytest.mark.parametrize("text", ["5,6\n", "x,5,6\n", ",5,6\n", "a,b\n5,6\n"])
def test_without_a_header_columns_go_by_position(read, write, training, text):
    schema = read(training, label="first").schema
    new = read_new_rows(schema, [write("new", text)])
    assert (new.X.tolist(), new.ids) == ([[5, 6]], None)
    with pytest.raises(InputError, match="expected 3 columns, or one fewer without the label"):
        read_new_rows(schema, [write("new", "5,6,7,8\n")])


def test_views_with_the_same_columns_must_be_named(write):
    views = {
        "rna": {"path": write("a", "g,h\n1,2\n3,4\n")},
        "cnv": {"path": write("b", "g,h,y\n5,6,x\n7,8,y\n")},
    }
    schema = table(views=views).schema
    with pytest.raises(InputError, match="could be the view 'rna' or 'cnv'"):
        read_new_rows(schema, [write("new", "g,h\n1,2\n")])
    for argument in ("cnv=new", write("cnv.csv", "g,h\n1,2\n")):
        assert_array_equal(read_new_rows(schema, [argument]).X, [[NAN, NAN, 1, 2]])
    frame = pd.DataFrame({"cnv:g": [3], "cnv:h": [4], "rna:g": [1], "rna:h": [2]})
    assert rows_from_frame(schema, frame).X.tolist() == [[1, 2, 3, 4]]


def test_a_frame_may_hold_several_views_and_its_index_the_ids(trained):
    columns = {
        "g2": [1.5, None],
        "g1": [2, 3],
        "site": ["s", None],
        "weight": [4, "5"],
        "age": [6, 7],
    }
    new = rows_from_frame(trained.schema, pd.DataFrame(columns, index=["P", "Q"]))
    assert_array_equal(new.X[:, [0, 1, 2, 3, 8]], [[4, 1, 2, 1.5, 6], [5, NAN, 3, NAN, 7]])
    assert new.ids.tolist() == ["P", "Q"]


GERMAN = "id\tincome\ty\na\t628\tx\nb\t29.812\ty\n"


@pytest.mark.parametrize(
    ("text", "income"),
    [
        ("id\tincome\nc\t8.053\n", 8053),
        ("id;income\nc;8.053\n", 8053),
        ("income\n8,5\n", 8.5),
        ("id,income\nc,8.053\n", 8.053),
        ("id\tincome\nc\t0.5\n", 0.5),
    ],
)
def test_the_decimal_mark_carries_over_where_it_fits(read, write, caplog, text, income):
    schema = read(GERMAN, id="id", decimal=",").schema
    caplog.clear()
    assert read_new_rows(schema, [write("new", text)]).X.tolist() == [[income]]
    assert not caplog.text


def test_each_view_keeps_its_own_decimal_mark(write):
    views = {
        "a": {"path": write("1", "id\tu\na\t1.234\nb\t0.5\n")},
        "b": {"path": write("2", GERMAN), "decimal": ","},
    }
    data = table(views=views, id="id")
    assert_array_equal(read_new_rows(data.schema, ["2", "1"]).X, data.X)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a~b~y\n1~2~x\n3~4~y\n", {"separator": "~"}),
        ("7,8,9\n6,5,4\na,b,y\n1,2,x\n3,4,y\n", {"skip": 2}),
        ("a,b,y\n1,2,x\n3,4,y\nsource: us\n", {"skip_footer": 1}),
        ("a,b,y\n1,2,да\n3,4,нет\n".encode("cp1251"), {"encoding": "cp1251"}),
        ("id,p,q\na,1,3\nb,2,4\ny,x,y\n", {"transpose": True}),
    ],
)
def test_a_file_that_training_took_is_taken_and_a_clean_one_loses_no_row(
    read, write, content, options
):
    schema = read(content, **options).schema
    for file in ("t.csv", write("clean.csv", "a,b\n1,2\n3,4\n")):
        assert read_new_rows(schema, [file]).X.tolist() == [[1, 2], [3, 4]]


def test_test_labels_that_end_in_a_full_stop_are_the_training_labels(read, write, caplog):
    training = "39, <=50K\n50, >50K\n"
    data = read(training, test={"path": write("test", "40, >50K.\n41, <=50K.\n")})
    assert data.y[data.is_test].tolist() == [">50K", "<=50K"]
    assert "'>50K.' as '>50K'" in caplog.text
    with pytest.raises(InputError, match="line 1: no training row has the label '>60K'"):
        read(training, test={"path": write("test", "40, >60K\n")})


def test_a_column_that_was_constant_keeps_its_value_in_the_test_rows(read, write):
    data = read("year,u,y\n2023,1,x\n2023,2,y\n", test={"path": write("new", "2030,1,x\n")})
    assert data.X[data.is_test].tolist() == [[2023, 1]]


def test_test_views_are_joined_by_id(write):
    def views(u, y):
        return {"u": {"path": write(f"u{len(u)}", u)}, "y": {"path": write(f"y{len(u)}", y)}}

    test = views("id,u\nD,4\nC,3.0\n", "id,y\nC,x\nD,y\n")
    data = table(views=views("id,u\nA,1\nB,5\n", "id,y\nA,x\nB,y\n"), id="id", test={"views": test})
    assert (data.X[:, 0].tolist(), "".join(data.y)) == ([1, 5, 4, 3], "xyyx")
    assert (data.ids.tolist(), data.is_test.sum()) == (list("ABDC"), 2)


def test_a_confound_in_per_cent_is_read_again(read):
    data = read("u,share,y\n1,5%,x\n2,7%,y\n", confounds=["share"])
    assert read_new_rows(data.schema, ["t.csv"]).X.tolist() == [[1, 5], [2, 7]]


def test_a_column_that_is_called_like_another_with_its_view_stays_itself(read):
    data = read("t:u,u,y\n1,5,x\n2,7,y\n")
    assert data.X.tolist() == read_new_rows(data.schema, ["t.csv"]).X.tolist() == [[1, 5], [2, 7]]
