import gzip
from pathlib import Path

import numpy as np
import pytest

from r2mkl.datasets.npz import npz
from r2mkl.datasets.screening.leaks import column_warnings
from r2mkl.datasets.tables.columns.summary import summarise
from r2mkl.datasets.tables.load import read_tables
from r2mkl.datasets.tables.new_rows.reading import read_new_rows
from tests.datasets.tables.sheets.test_formats import SAVED, dumped
from tests.fuzz.mutation import fuzz, mutated_file

CSV = 'id,a,site,y\np,1.5,"x, y",ill\nq,?,z,well\nr,-3e2,z,ill\ns,4,"x, y",well\n'
FILES = SAVED | {
    "csv": lambda: CSV,
    "semicolons": lambda: "sep=;\nA title\n\na;b;y\n1,5;1.000,5;1\n2,5;;0\n3;4;1\n",
    "spaces": lambda: "a b y\nr1 1 2 u\nr2  3 4 v\nr3 5\t6 u\n",
    "gzip": lambda: gzip.compress(CSV.encode(), mtime=0),
}
OPTIONS = [
    *[{}] * 6,
    *({"header": False}, {"header": True}, {"transpose": True}, {"skip": 1}, {"skip_footer": 2}),
    *({"id": "first"}, {"label": "first"}, {"groups": "first"}, {"confounds": ["first"]}),
    *({"missing": [0, "z"]}, {"decimal": ","}, {"target": "number"}, {"categorical": ["first"]}),
]
VIEWS = {
    "labels.csv": CSV,
    "turned.tsv": "gene\tq\tp\ts\ng1\t1\t2\t3\ng2\t4\t5\t6\n",
    "kernel.csv": ",p,q,r,s\np,1,0,0,0\nq,0,1,0,0\nr,0,0,1,0\ns,0,0,0,1\n",
    "sets.gmt": "first\tabout\tg1\ta\nsecond\tabout\tg2\n",
}


def inspect(**keys):
    reading = read_tables(**keys)
    summarise(reading)
    list(column_warnings(reading.dataset))
    assert len(reading.dataset.X) == len(reading.dataset.y)
    assert not np.isinf(reading.dataset.X).any()
    return reading


@pytest.mark.parametrize("kind", FILES)
def test_a_table_for_training_or_prediction(kind):
    content = FILES[kind]()
    content = content.encode() if isinstance(content, str) else content
    Path("table").write_bytes(content)
    schema = inspect(path="table").schema

    def attempt(rng):
        Path("table").write_bytes(mutated_file(rng, content))
        if rng.random() < 0.3:
            read_new_rows(schema, ["table"])
        else:
            inspect(path="table", **rng.choice(OPTIONS))

    fuzz(attempt, 20, naming="table")


def test_files_that_go_together():
    views = {
        "turned": {"path": "turned.tsv", "transpose": True},
        "kernel": {"path": "kernel.csv", "kernel": True},
    }

    def read(files):
        for name, content in files.items():
            Path(name).write_bytes(content)
        inspect(path="labels.csv", id="id", views=views, column_groups={"path": "sets.gmt"})

    def attempt(rng):
        name = rng.choice(list(VIEWS))
        read(whole | {name: mutated_file(rng, whole[name])})

    read(whole := {name: text.encode() for name, text in VIEWS.items()})
    fuzz(attempt, 40)


def test_an_archive_of_images():
    content = dumped(lambda file: np.savez(file, x=np.ones((2, 2, 2)), y=["a", "b"]))

    def attempt(rng):
        Path("my.npz").write_bytes(mutated_file(rng, content))
        npz("my.npz")

    fuzz(attempt, 60, naming="my.npz")
