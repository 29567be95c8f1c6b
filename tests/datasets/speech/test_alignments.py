import pytest

from r2mkl import InputError
from r2mkl.datasets.speech.alignments import read_alignment

SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

0
1
<exists>
3
"IntervalTier"
"words"
0
1
1
0
1
"a ""word"" [2]
of 2 lines!"
"TextTier"
"tones"
0
1
1
0.5
"H*"
"IntervalTier" ! tier 3
"phones"
0
1
3
0
2.5e-1
"a"
0.25
0.5
"ʃ"
0.5
1
""
"""
LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 1
tiers? <exists>
size = 1
item []:
    item [1]:
        class = "IntervalTier"
        name = "mine"
        xmin = 0
        xmax = 1
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 0.25
            text = "a"
        intervals [2]:
            xmin = 0.25
            xmax = 0.5
            text = "ʃ"
"""


@pytest.fixture
def read(tmp_path):
    def segments(name, text, encoding="utf-8", tier=None):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return [segment[:3] for segment in read_alignment(tmp_path / name, 8000, 1.0, tier)]

    return segments


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.PHN", "0 2000 a\r\n2000 4000 ʃ\r\n\r\n", "utf-8-sig"),
        ("a.lab", "0 2500000 a -31.5\n2500000 5000000 ʃ -12.25\n", "utf-8"),
        ("a.lab", "0\t0.25\ta\n0.25\t0.5\tʃ\n", "utf-8"),
        ("a.lab", "separator ;\nnfields 1\n#\n 0.25 125 a\n 0.5 125 ʃ ; stress 1\n", "utf-8"),
        ("a.TextGrid", LONG, "utf-8"),
        ("a.TextGrid", "\ufeff" + LONG.replace("\n", "\r\n"), "utf-16-be"),
        ("a.textgrid", SHORT, "utf-16"),
    ],
    ids=["phn", "htk", "seconds", "festival", "long", "long utf-16", "short utf-16"],
)
def test_every_form_gives_the_same_segments(read, name, text, encoding):
    assert read(name, text, encoding) == [(0, 0.25, "a"), (0.25, 0.5, "ʃ")]


def test_tier_chooses_among_the_tiers(read):
    assert read("a.TextGrid", SHORT, tier="words") == [(0, 1, 'a "word" [2]\nof 2 lines!')]
    with pytest.raises(InputError, match="did you mean 'words'"):
        read("a.TextGrid", SHORT, tier="word")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0 10 s2 -1.0 ay -5.0 EYE\n10 20 s3 -4.0\n20 30 s2 -2.5 t -2.5\n", "ay_s2,ay_s3,t_s2"),
        ("0 10 s2 ay\n10 20 s3\n", "ay_s2,ay_s3"),
        ("0 10 ay -5.0 EYE\n10 20 t -2.5\n", "ay,t"),
        ("0 10 s1\n10 20 s2\n", "s1,s2"),
        ('0 10 dog bark\n10 20 "dog growl" -3\n20 30 dog 2\n', "dog bark,dog growl,dog 2"),
    ],
    ids=["states", "states without scores", "phones and words", "no models", "spaces"],
)
def test_the_levels_of_an_htk_label(read, text, labels):
    assert [label for _, _, label in read("a.lab", text)] == labels.split(",")


def test_a_time_with_an_exponent(read):
    assert read("a.TextGrid", LONG.replace("0.25", "2.5e-05"))[0] == (0, 2.5e-5, "a")


FAULTS = [
    ("a.phn", "0 10 a\n\n10 b\n", "line 3: expected `start end label`"),
    ("a.phn", "0 20 a\n10 30 b\n", "line 2: .*before the last ends"),
    ("a.phn", "20 30 a\n0 10 b\n", "line 2: .*before the last ends"),
    ("a.phn", "0 nan a\n", "line 1: a segment cannot run"),
    ("a.phn", "0 16000 a\n", "line 1: .*ends at 2 s, but the audio lasts 1 s"),
    ("a.phn", "\n", "it holds no segments"),
    ("a.lab", "what was said\n", "line 1: expected"),
    ("a.lab", "#\n0.5 125 a\n0.4 125 b\n", "line 3: a segment cannot run"),
    ("a.TextGrid", LONG.replace("xmin = 0.25", "xmin = 0.2"), "interval 2: .*before the last"),
    ("a.TextGrid", LONG.replace("0.5", "0,5"), "it is no TextGrid"),
    ("a.TextGrid", LONG.replace('"a"', "a"), "it is no TextGrid"),
    ("a.TextGrid", LONG.replace("size = 2", "size = 3"), ".*declares 3 intervals, and 2 can"),
    ("a.TextGrid", SHORT[:-12], ".*declares 3 intervals, and 1 can"),
    ("a.TextGrid", SHORT.replace("phones", "x"), "set `tier`.*'words', 'x'"),
    ("a.TextGrid", SHORT.replace("words", "phones"), "2 tiers are named 'phones'"),
]


@pytest.mark.parametrize(("name", "text", "message"), FAULTS, ids=range(len(FAULTS)))
def test_faults_name_their_file_and_place(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}: {message}"):
        read(name, text)


def test_other_encodings_are_refused(read):
    with pytest.raises(InputError, match="line 2: the byte 0xe9 is not UTF-8"):
        read("a.phn", "0 10 a\n10 20 é\n", "latin-1")
