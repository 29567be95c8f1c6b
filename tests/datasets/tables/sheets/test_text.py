"""One table of delimited text: its shape, its numbers, its categories and its label."""

import gzip
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.reading import read_sheet

NAN = np.nan


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,2,x\n3,4,y\n",
        "1,2,x\n3,4,y",
        "\ufeffa;b;c\r\n\r\n1; 2;x\r\n3;4;y\r\n",
        "1\t2\tx\n3\t4\ty\n",
        "  1   2 x\n  3\t4 y\n",
        "a|b|c\r1|2|x\r3|4|y",
        '"a","b","c"\n"r1",1,2,"x"\n"r2",3,4,"y"\n',
        'a b c\n"1" 1 2 "x"\n"2" 3 4 "y"\n',
        ",a,b,c\n0,1,2,x\n1,3,4,y\n",
        "sep=;\na;b;c;\n1,0;2,0;x;\n3,0;4,0;y;\n;;;\n",
        "My study\n\na,b,c\n1,2,x\n3,4,y\n",
        "Rows:,2,\na,b,c\n1,2,x\n3,4,y\nTotal,6,\n",
        "a,b,c\n+1,2e0,x\n3.,.4e1,y\n",
        "id,7,8\na,1,3\nb,2,4\nc,x,y\n",
    ],
)
def test_no_row_is_lost_however_the_file_was_saved(read, text):
    data = read(text, transpose=text.startswith("id,"))
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], ["x", "y"])


def test_named_columns_are_set_aside_whatever_their_case(read):
    data = read("No ,who,note,v\n1,007,a,5\n0,7,b,6\n", label="no", groups="WHO", drop=["note"])
    assert (data.feature_names, data.groups.tolist()) == (("v",), ["007", "7"])
    assert not data.layout.views


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234.5", "2,000", "3"], {}, [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], {}, [1234.5, 2000, 3]),
        (["1\u00a0234,5", "\u22122", "0,125"], {}, [1234.5, -2, 0.125]),
        (["1,234", "2", "3"], {"decimal": ","}, [1.234, 2, 3]),
        (["1,234", "2", "3"], {"decimal": "."}, [1234, 2, 3]),
        (["?", "NA", "1"], {}, [NAN, NAN, 1]),
        (["", "-", "1"], {}, [NAN, NAN, 1]),
        (["-999.0", "n/a", "1"], {"missing": [-999]}, [NAN, NAN, 1]),
        (["inf", "#DIV/0!", "1"], {"missing": ["inf", "#DIV/0!"]}, [NAN, NAN, 1]),
    ],
)
def test_numbers_as_people_write_them(read, cells, options, values):
    data = read("a;y\n" + "".join(f"{cell};x\n" for cell in cells), **options)
    assert_array_equal(data.X[:, 0], values)


def test_categories_are_coded_in_sorted_order(read):
    data = read("drug,dose,y\nNone,2,x\nb,1.0,x\n,1,y\nb,2,y\nNone,NA,y\n", categorical=["dose"])
    assert data.layout.categories == {0: ["None", "b"], 1: ["1", "1.0", "2"]}
    assert_array_equal(data.X.T, [[0, 1, NAN, 1, 0], [2, 1, 0, 2, NAN]])


def test_na_among_words_is_missing_with_a_warning_that_says_how_to_keep_it(read, caplog):
    text = "region,v,y\nEU,1,x\nNA,NA,x\nEU,3,y\n"
    assert_array_equal(read(text).X[:, 0], [0, NAN, 0])
    assert "'NA' is taken as missing; `missing: [\"\"]` (--missing '')" in caplog.text
    assert_array_equal(read(text, missing=[""]).X, [[0, 1], [1, NAN], [0, 3]])


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["ann", "bo", "cy"], "`id` (--id) or `drop` (--drop)"),
        (["2024-01-02", "2024-01-02", "2024-03-04"], "dates"),
        (["2.1.2024", "2.1.2024", "4.3.2024"], "dates"),
    ],
)
def test_names_and_dates_never_become_features(read, caplog, cells, warning):
    data = read("t,v,y\n" + "".join(f"{cell},1,x\n" for cell in cells))
    assert data.feature_names == ("v",)
    assert warning in caplog.text


def test_totals_without_a_caption_are_told_from_sparse_rows(read, caplog):
    assert len(read("a,b,y\n" + "1,2,1\n" * 7 + "7,14,7\n").y) == 7
    assert "left out line 9, which totals the others" in caplog.text
    assert len(read("a,b,y\n1,1,x\n" + "0,0,y\n" * 7 + "1,1,x\n").y) == 9


def test_rows_without_a_label_are_left_out_and_located(read, caplog):
    data = read("a,y\n1,1\n2,\n3,1.0\n4,NA\n5,+0\n")
    assert (data.X[:, 0].tolist(), data.y.tolist()) == ([1, 3, 5], ["1", "1", "+0"])
    assert "left out 2 rows without a label in 'y' (line 3, line 5)" in caplog.text


@pytest.mark.parametrize(
    ("labels", "target", "is_numeric"),
    [
        ([1, 2, 3] * 4, "auto", False),
        ([1, 2, 3] * 4, "number", True),
        (list(range(26)) * 5, "auto", False),
        ([0.5, 1.25, 2.75], "auto", True),
        ([0.5, 1.25, 2.75], "classes", False),
        (list(range(20, 80, 2)), "auto", True),
    ],
)
def test_the_label_is_classes_or_a_number(read, caplog, labels, target, is_numeric):
    data = read("a,y\n" + "".join(f"1,{label}\n" for label in labels), target=target)
    assert data.is_numeric == is_numeric
    assert data.y.tolist() == (labels if is_numeric else list(map(str, labels)))
    assert ("--target" in caplog.text) == (target == "auto")


def column(cells, label="x"):
    return "a;y\n" + "".join(f"{cell};{label}\n" for cell in cells)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\n1,>50K\n2,>50K.\n", {}, r"'>50K' \(line 2\) and '>50K.' \(line 3\) look like one"),
        ("y,a,y\n0,1,0\n", {"label": "y"}, "2 columns are named 'y'"),
        ("a,a,y\n0,1,0\n1,1,1", {}, "2 columns are named 'a'"),
        ("400,410,class\n" + "1,2,x\n3,4,y\n" * 4, {}, r"`header: true` \(--header\)"),
        ("ten,2,3,x\n" + "1,2,3,x\n" * 4, {}, "--no-header"),
        (column([1, "ten"]), {}, "line 3, column 'a': 'ten' is not a finite number"),
        (column(["<0.01", "<0.01", "<0.01", 2]), {}, "'<0.01'.*--missing.*--categorical"),
        (column(f"{n} kg" for n in range(20)), {}, "'0 kg' is not a finite number"),
        (column(["1,234", "2,345"]), {}, r"thousands separator.*`decimal` \(--decimal\)"),
        (column([0.5, 0.25, "1,5"]), {}, "'1,5' is not a number with the decimal mark '.'"),
        (column([1, "-inf"]), {}, "'-inf' is infinite"),
        (column([1, "1e999"]), {}, "'1e999' is not a finite"),
        (column([1, "#REF!"]), {}, "'#REF!' is a spreadsheet's error"),
        ("a,y\n" + "".join(f"1,{n}\n" for n in range(15)), {}, "--target classes.*--target number"),
        ("a,y\n1,low\n" + "".join(f"1,{n}.5\n" for n in range(15)), {}, "'low' is not a finite"),
        ("a,b\n1,x\n2,y,z\n", {}, "line 3: 3 cells"),
        ("a,b,c\n1,2,x\n3,y\n5,6,x\n", {}, "line 3: 2 cells"),
        ("1,x\n3,4,y\n5,6,x\n7,8,x\n", {}, "line 1: 2 cells"),
        ('a,b\n1,"x\n2,y\n3,x\n', {}, "line 2: a quotation mark"),
        ("n,a,y\np,1,x\nq,2,y\nTotal,9,\n", {}, "--skip-footer 1"),
        ("n;a;y\np;1;x\nq;2;y\nSumme;3;\nMittelwert;1,5;\n", {}, "like a row of totals"),
        ("id,a,y\nS1,1,x\nS1,2,y\n", {"id": "id"}, "'S1' .the first at line 2, line 3.*--groups"),
        ("id,a,y\nS1,1,x\n,2,y\n", {"id": "id"}, "line 3, column 'id': the ID is missing"),
        ("g,a,y\n1,1,x\n,2,y\n", {"groups": "g"}, "line 3, column 'g': every row needs a group"),
        ("a,class\n1,x\n", {"label": "clas"}, "did you mean 'class'"),
        ("gene,S1,S2\ng,1,2\ny,0,1\n", {"label": "y"}, "--transpose"),
        ("a,b\n1,x\n", {}, "fewer than two rows"),
        ("a,b\n", {}, "no rows"),
        ("", {}, "empty"),
        ("a,b\n1,x\n", {"encoding": "klingon"}, "--encoding"),
        ("<!DOCTYPE html>\n<p>", {}, "web page"),
        (pickle.dumps([1]), {}, "pickle"),
        (gzip.compress(b"1,x\n" * 99, mtime=0)[:-9], {}, "cut short"),
        (bytes(range(1, 200)), {"encoding": "latin-1"}, "no format"),
    ],
)
def test_faults_are_located_and_name_their_remedy(read, content, options, message):
    with pytest.raises(InputError, match=f"^t.csv: .*{message}"):
        read(content, **options)


def test_what_would_unpack_beyond_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 1e6)
    with pytest.raises(InputError, match="unpacked contents need"):
        read(gzip.compress(b"1,x\n" * 10**5))


def test_any_small_table_of_text_can_be_read_as_written(write):
    sheet = read_sheet(write("t.csv", "File;Who\n01.png;NA\n02.png;007\n"), Format())
    columns = [sheet.cells[:, sheet.position(name)].texts() for name in ("file", "last")]
    assert columns == [["01.png", "02.png"], ["NA", "007"]]
