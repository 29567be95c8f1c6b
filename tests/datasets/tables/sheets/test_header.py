"""What stands above and below the samples: titles, names, units, types and notes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.reading import read_sheet

COUNTS = np.random.default_rng(0).integers(0, 4, size=(20, 4))
BODY = "".join(f"{'Ayr' if n % 3 else 'Ely'},{60 + n % 7},{'NY'[n % 2]}\n" for n in range(14))
QUALTRICS = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3))


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "top",
    [
        "town,weight,y\ntext,kg,text\n",
        "town,weight,y\n,kg,\n",
        "town,weight,y\n-,[kg],yes or no\n",
        "town,weight,y\nstring,float64,category\n,kg,\n",
        f"town,weight,y\nWhere do you live?,Your weight,Would you return?\n{QUALTRICS}\n",
        "Background,,Outcome\ntown,weight,y\n",
        '# made by "me", today\n# a, b, c, d\ntown,weight,y\n',
        "#Town,Weight,Outcome\n#STRING,NUMBER,STRING\n#1,1,1\ntown,weight,y\n",
        "town,weight,y\n#q2:types,numeric,categorical\n",
        "#1.2\n14,3\ntown,weight,y\n",
    ],
)
def test_only_samples_are_rows_and_the_names_are_kept(write, caplog, top):
    sheet = read_sheet(write("t.csv", top + BODY))
    assert (sheet.names, len(sheet)) == (["town", "weight", "y"], 14)
    assert sheet.places[0] == top.count("\n") + 1
    assert "left out line" in caplog.text or "skipped" in caplog.text


@pytest.mark.parametrize("first", ["Ayr,<60,N", "Rye,61,N", "Rye,NA,Y", "Rye,61,maybe", ",,N"])
def test_an_unusual_first_sample_is_kept(write, first):
    assert len(read_sheet(write("t.csv", f"town,weight,y\n{first}\n{BODY}"))) == 15


def test_words_that_recur_make_a_sample_and_one_name_that_recurs_does_not(write):
    rows = "x,high,5more,more,bad\n" + "x,high,2,4,bad\nx,low,3,2,bad\nx,low,5more,more,good\n" * 5
    assert not read_sheet(write("t.csv", rows)).has_header
    assert read_sheet(write("t.csv", "male,town,y\n" + "male,a,b\nfemale,c,d\n" * 5)).has_header


@pytest.mark.parametrize("top", ["28,2", "28,2,N", "28,2,N,Y"])
def test_a_line_that_gives_the_size_is_neither_a_header_nor_a_sample(write, top):
    sheet = read_sheet(write("t.csv", f"{top}\n{BODY * 2}"))
    assert (sheet.has_header, len(sheet)) == (False, 28)


def test_the_rows_of_the_header_can_be_given(write):
    path = write("t.csv", "town,weight,y\n,1,\n" + BODY)
    sheets = [read_sheet(path, Format(header_rows=n)) for n in range(3)]
    assert [(sheet.names[0], len(sheet)) for sheet in sheets] == [
        ("1", 16),
        ("town", 15),
        ("town", 14),
    ]


def test_a_row_of_labels_is_not_taken_for_units(write):
    path = write("t.csv", "gene,A,B,C\nstatus,ill,well,ill\ng1,1,2,3\ng2,4,5,6\n")
    with pytest.raises(InputError, match=r"line 2 has only words.*--header-rows 2.*--transpose"):
        read_sheet(path)
    turned = read_sheet(path, Format(transpose=True))
    assert (turned.names[1], turned.cells[:, 1].texts()) == ("status", ["ill", "well", "ill"])


def test_oranges_rows_of_types_and_roles(write):
    rows = [["red" if n % 3 else "d", "ny"[n % 2], n % 3, f"r{n}"] for n in range(20)]
    top = [["colour", "ripe", "grade", "name"], ["d", "d", "d", "s"], ["", "class", "", "meta"]]
    data = table(write("t.tab", lines(top + rows, "\t")), "last")
    assert data.y.tolist() == list("ny" * 10)
    assert data.layout.categories == {0: ["d", "red"], 1: ["0", "1", "2"]}
    assert data.feature_names == ("colour", "grade")


@pytest.mark.parametrize("bottom", ["Source: our survey\n", "\nNotes,,\nAll weights in kg,,\n"])
def test_notes_below_the_table(write, caplog, bottom):
    assert len(read_sheet(write("t.csv", "town,weight,y\n" + BODY + bottom))) == 14
    assert "skipped the footer" in caplog.text


def test_a_last_subject_without_values_is_no_note(write):
    assert len(read_sheet(write("t.csv", "town,weight,y\n" + BODY + "Rye,,\n"))) == 15


@pytest.mark.parametrize(
    ("top", "rows", "is_header"),
    [
        ([0, 1, 2, 3, "a"], [[*row, "ab"[n % 2]] for n, row in enumerate(COUNTS)], False),
        ([0, 1, 2, 3, "kind"], [[*row, "ab"[n % 2]] for n, row in enumerate(COUNTS)], True),
        ([0, 1, 2, 3, 4], [[*row, "ab"[n % 2]] for n, row in enumerate(COUNTS)], True),
        ([1, 2, 3, 4], COUNTS, True),
        ([1, 2, 3, 4], COUNTS * 2.7, True),
        ([0, 2, 1, 3], COUNTS, False),
        (range(400, 416, 2), np.tile(COUNTS, 2) / 7, True),
    ],
)
def test_column_numbers_are_a_header_and_counts_are_not(write, top, rows, is_header):
    sheet = read_sheet(write("t.csv", lines([top, *rows])))
    assert (sheet.has_header, len(sheet)) == (is_header, 20 if is_header else 21)


def test_the_corner_above_row_names_does_not_take_the_name_of_a_column(write):
    rows = [[n, *row, "ab"[n % 2]] for n, row in enumerate(COUNTS / 7)]
    data = table(write("t.csv", lines([["", 0, 1, 2, 3, "y"], *rows])))
    assert data.feature_names == ("0", "1", "2", "3")
    assert_array_equal(data.X, COUNTS / 7)


def test_counts_that_could_as_well_be_column_numbers_need_a_word(write):
    with pytest.raises(InputError, match="--no-header"):
        read_sheet(write("t.csv", lines([range(4), *COUNTS])))


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (["Chr", "Start", "End", "Strand", "Length"], [1, 1, 80, "+", 80]),
        (["Chr", "Start", "End", "Strand", "Length"], ["chr1;chr1", "1;9", "5;80", "+;+", 77]),
        (["Entrez_Gene_Id", "symbol"], [7157, "TP53"]),
    ],
)
def test_what_describes_a_gene_is_no_sample(write, caplog, names, values):
    samples = [f"S{n}" for n in range(20)]
    rows = [[f"G{n}", *values, *counts] for n, counts in enumerate(COUNTS.T)]
    text = '# Program:x; Command:"x" "-a"\n' + lines([["Geneid", *names, *samples], *rows], "\t")
    sheet = read_sheet(write("t.txt", text), Format(transpose=True))
    assert (sheet.names[0], sheet.cells[:, 0].texts()) == ("Geneid", samples)
    assert_array_equal(sheet.cells.numbers[:, 1:], COUNTS)
    assert f"left out column 2 ({names[0]!r}" in caplog.text
