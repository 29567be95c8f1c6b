"""Which column is the label, and what the others hold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.columns.kinds import MAX_CATEGORIES
from r2mkl.datasets.tables.columns.schema import POOLED
from r2mkl.datasets.tables.new_rows import read_new_rows, rows_from_frame


def column(cells):
    return "a\tv\ty\n" + "".join(f"{cell}\t1\t{'pq'[n % 2]}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("label,u,site", "label"),
        ("u,CLASS,site", "CLASS"),
        ("Class Label,u,site", "Class Label"),
        ("Target,u,site", "Target"),
        ("y,u,site", "y"),
        ("diagnosis,u,site", "diagnosis"),
        ("diagnosis,u,outcome", "outcome"),
        ("x,y,colour", "colour"),
        ("Pclass,u,survived", "survived"),
    ],
)
def test_a_column_called_like_a_label_is_not_passed_over(read, header, label):
    assert read(f"{header}\n1,2,3\n2,1,4\n").schema["label"] == label


@pytest.mark.parametrize("header", ["label,u,class", "class,u,outcome", "target,Label,u"])
def test_two_columns_called_like_a_label_are_a_question(read, header):
    text = f"{header}\n1,2,3\n2,1,4\n"
    with pytest.raises(InputError, match=r"the label could be any of .*--label"):
        read(text)
    assert read(text, label="last").y.tolist() == ["3", "4"]


def test_labels_and_declared_categories_stay_as_written(read, write):
    text = "code,y\n250.1,1.1\n250.10,1.10\n250,+2\n250.0,07\n"
    data = read(text, categorical=["code"], target="classes")
    assert data.y.tolist() == ["1.1", "1.10", "+2", "07"]
    assert data.layout.categories == {0: ["250", "250.0", "250.1", "250.10"]}
    assert_array_equal(read_new_rows(data.schema, ["t.csv"]).X, data.X)
    assert_array_equal(rows_from_frame(data.schema, pd.read_csv("t.csv", dtype=str)).X, data.X)
    with pytest.raises(InputError, match=r"cannot tell the categories .*dtype=str"):
        rows_from_frame(data.schema, pd.read_csv("t.csv"))


@pytest.mark.parametrize(
    ("classes", "kind"),
    [
        (["0", "1", "10"], "int"),
        (["-1", "+1"], "int"),
        (["0.5", "1", "2.0"], "float"),
        (["TRUE", "FALSE"], "bool"),
        (["007", "8"], "str"),
        (["1.10", "2"], "str"),
        (["1", "inf"], "str"),
        (["1", "many"], "str"),
    ],
)
def test_classes_are_numbers_only_if_that_loses_nothing(read, classes, kind):
    text = "a,y\n" + "".join(f"1,{each}\n" for each in classes)
    assert read(text, target="classes").schema["label_type"] == kind


@pytest.mark.parametrize(
    "date",
    [
        *("0{}JAN2021", "0{}jan21:10:30:00", "{}-Jan", "Jan-2{}", "March 201{}", "2021-0{}"),
        *("Mon, {} Jan 2021", "{}th of May 2021", "May {}th, 2021", "{}. März 2021", "{}. 1. 2021"),
        *("2021-Jan-0{}", "2021年1月{}日", "2021010{}T1030", "1/{}/21 9:30 AM", "{}:30 pm"),
    ],
)
def test_dates_as_people_spell_them_are_no_categories(read, caplog, date):
    assert read(column(date.format(n) for n in [4, 5, 6] * 4)).feature_names == ("v",)
    assert "holds dates" in caplog.text


@pytest.mark.parametrize("cells", [["May", "June"], ["12ABC34", "13ABC34"], ["$", "$$"]])
def test_what_only_resembles_a_date_or_an_amount_is_a_category(read, cells):
    assert read(column(cells * 3)).layout.categories == {
        0: cells if "$" in cells else sorted(cells)
    }


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$45,146", "$68,747", "$900"], [45146, 68747, 900]),
        (["-$1,200.50", "($3)", "$-4", "", "0"], [-1200.5, -3, -4, np.nan, 0]),
        (["1.234,50 €", "2.000 €", "3,5€"], [1234.5, 2000, 3.5]),
        (["CHF 1'200", "CHF 5"], [1200, 5]),
        (["12%", "0.5 %"], [12, 0.5]),
    ],
)
def test_amounts_are_numbers_in_training_and_in_each_new_row(read, write, cells, values):
    data = read(column(cells))
    assert_array_equal(data.X[:, 0], values)
    for cell, value in zip(cells, values, strict=True):
        assert_array_equal(
            read_new_rows(data.schema, [write("new", column([cell]))]).X[0, 0], value
        )


def test_currencies_do_not_mix(read, write):
    with pytest.raises(InputError, match="is not a finite number"):
        read(column(f"{'$€'[n % 2]}{n}" for n in range(12)))
    with pytest.raises(InputError, match="'€5' is not a finite number"):
        read_new_rows(read(column(["$1", "$2"])).schema, [write("new", column(["€5"]))])


def test_rare_categories_of_very_many_are_pooled(read, write, caplog):
    rng = np.random.default_rng(0)
    cities = rng.permutation(["Rome"] * 500 + [f"c{n}" for n in rng.integers(900, size=2000)])
    data = read(column(cities))
    (levels,) = data.layout.categories.values()
    assert len(levels) <= MAX_CATEGORIES + 1
    assert (levels[0], levels[-1]) == ("Rome", POOLED)
    assert_array_equal(data.X[:, 0] == 0, cities == "Rome")
    assert "the rare ones are pooled" in caplog.text
    new = read_new_rows(data.schema, [write("new", column(["Rome", "Oslo"]))])
    assert new.X[:, 0].tolist() == [0, len(levels) - 1]


RNG = np.random.default_rng(1)
AGES, INCOMES = RNG.integers(20, 80, 60), RNG.integers(10**4, 10**5, 60)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (RNG.normal(size=60), [-999]),
        (RNG.normal(size=60), [-99.9]),
        (RNG.normal(size=60), [99]),
        (AGES, [999]),
        (AGES, [998, 999]),
        (AGES, [-1, -1]),
        (AGES % 5, [99, 99]),
        (INCOMES, [-9999]),
        (INCOMES, [9999999, 9999999]),
    ],
)
def test_a_missing_value_code_stops_until_it_is_settled(read, values, codes):
    text = column([*values, *codes])
    with pytest.raises(InputError, match=r"in the column 'a'.*--missing=.*--as-is a"):
        read(text)
    assert np.isnan(read(text, missing=codes).X[:, 0]).sum() == len(codes)
    assert read(text, as_is=["a"]).X[-1, 0] == codes[-1]


@pytest.mark.parametrize(
    "values",
    [[*AGES, 99], [*AGES % 3 - 1], [*AGES - 21, -1, -1], [*INCOMES, 99999], [*AGES % 2 * 99]],
)
def test_real_values_that_are_also_codes_pass(read, values):
    assert read(column(values)).X[:, 0].tolist() == values


def test_a_code_in_a_measured_label_stops(read):
    text = "a,y\n" + "".join(f"1,{y}\n" for y in [*INCOMES / 7, -999])
    with pytest.raises(InputError, match="-999 in the column 'y'"):
        read(text)
