import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table

NAN = np.nan
LABELS = "id,y\nA,x\nB,y\nC,x\n"


@pytest.fixture
def views(write):
    def views(**contents):
        flags = {"k": {"kernel": True}, "genes": {"transpose": True}}
        return {n: {"path": write(n, text), **flags.get(n, {})} for n, text in contents.items()}

    return views


def test_files_are_joined_by_id_as_text(views, caplog):
    files = views(
        clinic="ID,age,g1,sex\n007,30,1,f\n8,40,2,m\n9,50,3,f\n",
        genes="gene\t9\t7\t8\ng1\t.9\t.7\t.8\ng2\t9\t7\t8\n",
        outcome="y,id,site\nx,7,s\ny,9,t\nx,8,s\ny,007,t\n",
    )
    data = table(views=files, id="id", label="y", groups="site", confounds=["sex"])
    assert (data.ids.tolist(), data.y.tolist()) == (["007", "8", "9", "7"], list("yxyx"))
    assert data.groups.tolist() == list("tsts")
    expected = [
        [30, 1, NAN, NAN, 0],
        [40, 2, 0.8, 8, 1],
        [50, 3, 0.9, 9, 0],
        [NAN, NAN, 0.7, 7, NAN],
    ]
    assert_array_equal(data.X, expected)
    assert data.feature_names == ("age", "clinic:g1", "genes:g1", "g2", "sex")
    assert data.layout.views == {"clinic": [0, 1], "genes": [2, 3]}
    assert (data.layout.confounds, data.layout.categories) == ([4], {4: ["f", "m"]})
    assert "genes lacks 1 ID of the other files: '007'" in caplog.text
    assert "nearly match: '007' and '7'" in caplog.text


@pytest.mark.parametrize("label", ["y", "last"])
def test_a_label_in_two_files_is_a_feature_of_neither(views, label):
    files = views(a="id,y,u\nA,1,5\nB,0,6\n", b="id,v,y\nB,7,0\nA,8,1.0\nC,9,1\n")
    data = table(views=files, id="id", label=label)
    assert (data.feature_names, data.y.tolist()) == (("u", "v"), ["1", "0", "1"])


def test_without_an_id_files_are_joined_by_position(views, caplog):
    data = table(views=views(a="1 2\n3 4\n", b="5,x\n6,y\n"), drop=["a:1"])
    assert (data.X.tolist(), data.feature_names) == ([[2, 5], [4, 6]], ("a:2", "b:1"))
    assert "by position" in caplog.text


@pytest.mark.parametrize(("first", "second"), [("012", "123"), ("ABC", "ABD")])
def test_row_names_that_show_no_other_order_allow_a_join_by_position(views, first, second):
    a = ",u\n{},4\n{},6\n{},5\n".format(*first)
    b = ",v,y\n{},7,x\n{},9,y\n{},8,x\n".format(*second)
    assert table(views=views(a=a, b=b)).X.tolist() == [[4, 7], [6, 9], [5, 8]]


@pytest.mark.parametrize(
    ("contents", "id", "message"),
    [
        ({"a": "u\n1\n2\n"}, None, "a has 2 rows and labels has 3.*--id"),
        ({"a": "id,u\nB,1\nA,2\nC,3\n"}, None, "order their subjects differently.*--id"),
        ({"a": "id,u\nB,1\nA,2\nD,3\n"}, None, "order their subjects differently.*--id"),
        ({"a": "id,u\nB,1\nC,2\nD,3\n"}, None, "order their subjects differently.*--id"),
        ({"a": "id,u\na,1\nb,2\n"}, "id", "no ID in common.*nearly match: 'a' and 'A'"),
        ({"a": "key,u\nA,1\nB,2\n"}, "id", "a: unknown column 'id'"),
        ({"a": "id,u,y\nA,1,x\nB,2,x\n"}, "id", r"'x' in a \(line 3\) and 'y' in labels"),
        ({"k": "1,2,0\n2,1,0\n0,0,1\n"}, "id", "kernel 'k' is not positive semi-definite"),
        ({"k": "1,.5,0\n0,1,0\n0,0,1\n"}, "id", "not symmetric: row 1, column 2"),
        ({"k": "1,2\n2,1\n0,0\n"}, "id", r"expected the shape \(3, 3\), got \(3, 2\)"),
        ({"k": "1,0,0\n0,1,\n0,0,1\n"}, "id", "line 2, column '3'.*missing entry"),
        ({"k": ",A,D\nA,1,0\nB,0,1\n"}, "id", "without the columns 'B'"),
        ({"k": "C,B,A\n1,0,0\n0,1,0\n0,0,1\n"}, None, "order their subjects differently"),
    ],
)
def test_files_that_do_not_fit_together(views, contents, id, message):
    with pytest.raises(InputError, match=message):
        table(views=views(**contents, labels=LABELS), id=id, label="y")


def test_a_view_has_only_known_keys():
    with pytest.raises(InputError, match="a: unknown key 'transposed'; did you mean 'transpose'"):
        table(views={"a": {"path": "a", "transposed": True}})


@pytest.mark.parametrize("text", [",1,3\n3,.5,3\n1,1,.5\n", "3 1\n3 3 .5\n1 .5 1\n"])
def test_a_kernel_is_joined_by_the_names_of_its_rows_and_columns(views, text):
    data = table(views=views(labels="id,y\n1,x\n2,y\n3,x\n", k=text), id="id")
    assert_array_equal(data.X, [[1, 0.5, 1], [NAN, NAN, NAN], [0, 3, 0.5]])
    assert data.feature_names == ("k:position", "k:3", "k:1")
    assert (data.layout.views, data.layout.kernels) == ({"k": [0, 1, 2]}, ["k"])


def test_a_kernel_without_names_keeps_its_positions_when_a_row_has_no_label(write):
    np.save("k.npy", np.diag([1.0, 2, 3]))
    data = table(
        write("t", "id,y\nA,x\nB,\nC,y\n"), id="id", views={"k": {"path": "k.npy", "kernel": True}}
    )
    assert data.X.tolist() == [[0, 1, 0, 0], [2, 0, 0, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "p\tabout p\tG1\tg2\tzz\nq\t\tg2\n",
        "pathway,gene\np,G1\np,g2\np,zz\nq,g2\n",
        "g1\tp\ng2\tp\nzz\tp\ng2\tq\n",
    ],
)
def test_column_groups_reach_every_view_and_report_what_did_not_match(views, write, caplog, text):
    files = views(a="g1,g2,g3\n1,2,3\n4,5,6\n", b="g1,y\n1,x\n2,y\n")
    data = table(views=files, column_groups={"path": write("sets", text)})
    assert data.layout.groups == {"p": [0, 1, 3], "q": [1]}
    assert "1 member matched no feature: 'zz'" in caplog.text
    assert "1 feature in no group will get no kernel: 'g3'" in caplog.text
