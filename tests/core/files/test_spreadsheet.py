import csv
import io

import pandas as pd

from r2mkl.core.files.spreadsheet import csv_text, unguarded
from r2mkl.core.text import printable, shortened

FORMULAS = ["=1+1", "+ve", "-/-", "@home", " =A1", "\t=A1", "-1+2"]
HARMLESS = ["-1", "+2.5e3", "-", "+", "a=b", "'tis", "a\r=b", "a\n=b", 'say "x", =y']


def test_only_formulas_are_changed():
    frame = pd.DataFrame({"=name": FORMULAS + HARMLESS, "number": -1.5})
    header, *rows = csv.reader(io.StringIO(csv_text(frame), newline=""))
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == ["'" + text for text in FORMULAS] + HARMLESS
    assert {row[1] for row in rows} == {"-1.5"}
    assert frame["=name"].tolist() == FORMULAS + HARMLESS


def test_texts_come_back():
    texts = [*FORMULAS, *HARMLESS, "'=quoted", "''-1", "'-1", None]
    frame = pd.DataFrame({"@": texts, "-n": range(len(texts))}).convert_dtypes()
    read = pd.read_csv(io.StringIO(csv_text(frame), newline=""))
    pd.testing.assert_frame_equal(unguarded(read).convert_dtypes(), frame)


def test_control_characters_are_spelt_out():
    assert printable("é\x1b[2J\n腫瘍\u202e\x9b") == r"é\x1b[2J 腫瘍\u202e\x9b"
    assert shortened("hippocampus_left", 9) == "hipp…left"
