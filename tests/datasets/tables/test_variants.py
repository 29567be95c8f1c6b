"""A clean table, saved in seeded combinations of the ways that people save tables."""

import csv
import gzip
import io
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError

NAMES = ["id", "größe", "count", "site", "score", "class"]
SITES = ["Zürich", "a, b; c", 'the "old" one']


def clean_rows(rng):
    def row(n):
        size, score = round(rng.uniform(500, 9e4), 2), round(rng.gauss(0, 1), 4)
        return [f"{n:03}", size, rng.randrange(99), SITES[n % 3], score, ["ill", "well"][n % 2]]

    rows = [row(n) for n in range(24)]
    rows[rng.randrange(24)][4] = np.nan
    return rows


def saved(rows, rng):
    """Return the bytes, and the options that no reader could do without."""
    decimal, grouping = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0")])
    mark, pad = rng.choice(["", "?", "NA", "NaN", "#N/A", "null"]), rng.choice(["", " "])

    def spelt(cell):
        if not isinstance(cell, float):
            return f"{cell}{pad}"
        return mark if np.isnan(cell) else f"{cell:,}".translate({44: grouping, 46: decimal})

    case = rng.choice([str.lower, str.title, str])
    lines = [[pad + case(name) for name in NAMES], *([*map(spelt, row)] for row in rows)]
    if is_transposed := rng.random() < 0.25:
        lines = [list(line) for line in zip(*lines, strict=True)]
    elif rng.random() < 0.3:
        lines.append(["Total", "", str(sum(row[2] for row in rows)), "", "", ""])
    lines.insert(rng.randrange(len(lines)), rng.choice([[], [""] * len(lines[0])]))
    lines[:0] = rng.choice([[], [["Study 7"], []], [["Exported", "today"], ["Rows", "24"]]])
    trailing = rng.choice([[], [""]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(line + trailing for line in lines)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
    data = rng.choice([bytes, gzip.compress])(text.getvalue().encode(encoding))
    named = encoding if encoding in ("utf-16-be", "cp1252") else None
    return data, {"transpose": is_transposed, "encoding": named}


@pytest.mark.parametrize("seed", range(120))
def test_every_way_of_saving_gives_the_clean_result(read, seed):
    rng = random.Random(seed)
    rows = clean_rows(rng)
    content, options = saved(rows, rng)
    data = read(content, id="id", label="class", **options)
    assert_array_equal(data.X, [[*row[1:3], sorted(SITES).index(row[3]), row[4]] for row in rows])
    assert data.ids.tolist() == [row[0] for row in rows]
    assert data.y.tolist() == [row[5] for row in rows]
    assert [name.lower() for name in data.feature_names] == NAMES[1:5]
    assert data.layout.categories == {2: sorted(SITES)}


@pytest.mark.parametrize("seed", range(40))
def test_a_spoilt_cell_is_named_however_the_file_was_saved(read, seed):
    rng = random.Random(seed)
    rows, word = clean_rows(rng), rng.choice(["<0.01", "about 3", "#VALUE!", "inf", "(4)", "5%"])
    rows[rng.randrange(24)][rng.choice([1, 4])] = word
    content, options = saved(rows, rng)
    with pytest.raises(InputError) as caught:
        read(content, id="id", label="class", **options)
    assert repr(word) in str(caught.value)


ARFF = (
    "@relation r\n@attribute größe numeric\n@attribute y {ill,'not ill'}\n@data\n"
    "1.5,ill\n?,'not ill'\n-3,ill\n"
)


@pytest.mark.parametrize(
    "changes",
    [
        {"\n": "\r\n"},
        {"\n": "\r"},
        {"\n": " \n\n"},
        {",": "\t", " ": "  ", "not  ill": "not ill"},
        {",": " , ", "'": '"'},
        {"@attribute": "@ATTRIBUTE", "@data": "@Data", "numeric": "REAL"},
        {"@relation": "Study 7\n\n@relation"},
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_way_of_saving_arff_gives_the_clean_result(read, changes, encoding):
    text = ARFF
    for old, new in changes.items():
        text = text.replace(old, new)
    data = read(text.encode(encoding))
    assert_array_equal(data.X[:, 0], [1.5, np.nan, -3])
    assert (data.feature_names, data.y.tolist()) == (("größe",), ["ill", "not ill", "ill"])
