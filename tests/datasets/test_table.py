import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.table import table


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, newline="")
    return table(str(tmp_path / "t.csv"), **options)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,2,x\n3,4,y\n",
        "1,2,x\n3,4,y",
        "\ufeffa;b;c\r\n\r\n1; 2;x\r\n3;4;y\r\n",
        "1\t2\tx\n3\t4\ty\n",
    ],
)
def test_no_row_is_lost_however_the_file_was_saved(tmp_path, text):
    data = read(tmp_path, text)
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], ["x", "y"])


def test_named_columns_are_set_aside(tmp_path):
    data = read(
        tmp_path, "no,who,note,v\n1,007,a,5\n0,7,b,6\n", label="no", groups="who", drop=["note"]
    )
    assert (data.feature_names, data.groups.tolist()) == (("v",), ["007", "7"])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1,x\n?,y\nNA,x", {}, r"missing values: 2 \(line 3, column 'a'; line 4"),
        ("a,b\n1,x\n2,\n", {}, r"missing values: 1 \(line 3, column 'b'"),
        ("a,b\n1,>50K\n2,>50K.\n", {}, "'>50K' and '>50K.' look like one class"),
        ("a,b\n1,0\n2,0.0\n", {}, "'0' and '0.0' look like one class"),
        ("y,a,y\n0,1,0\n", {"label": "y"}, "2 columns are named 'y'"),
        (",a,y\n0,1,0\n", {}, "row index"),
        ("400,410,class\n" + "1,2,x\n3,4,y\n" * 4, {}, "header: true"),
        ("a,b\n1,x\nten,y\n", {}, "line 3, column 'a': 'ten' is not a finite number"),
        ("a,b\n1,x\n2,y,z\n", {}, "line 3: 3 cells"),
        ("a,class\n1,x\n", {"label": "Class"}, "did you mean 'class'"),
        ("", {}, "fewer than two rows"),
    ],
)
def test_faults_are_located(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **options)
