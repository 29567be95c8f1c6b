from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from ncompress import compress

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.datasets.published import uci
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.registry import SOURCES

RNG = np.random.default_rng(0)
MUSK = RNG.integers(-99, 99, size=(476, 166))
MUSK_TEXT = "".join(
    f"M-{i // 4},{i}_1+1,{','.join(map(str, row))},{i // 4 % 2}.\n" for i, row in enumerate(MUSK)
).encode()
SONAR_LINES = [",".join(["0.5"] * 60 + ["MR"[i % 2]]) for i in range(208)]


@pytest.fixture
def folder():
    path = catalogue()["sonar"].folder
    path.mkdir(parents=True)
    return path


@pytest.fixture
def served(server, monkeypatch):
    """The files of a stand-in for the UCI repository, by path."""
    local = {
        name: replace(entry, url=f"{server.url}/{entry.file_name}")
        for name, entry in catalogue().items()
    }
    monkeypatch.setattr(uci, "catalogue", lambda: local)
    return server.files


def test_musk_is_downloaded_once_and_uncompressed(served):
    served["/clean1.data.Z"] = compress(MUSK_TEXT)
    np.testing.assert_array_equal(uci.musk().X, MUSK)
    served.clear()
    dataset = uci.musk(groups="molecule")
    assert list(dataset.groups[3:5]) == ["M-0", "M-1"]
    assert list(dataset.y[3:5]) == ["non-musk", "musk"]
    assert dataset.caveat == "clean1.data.Z differs from the original"


def test_a_failed_download_leaves_nothing_and_says_what_to_do(served, folder):
    with pytest.raises(InputError, match=r"404.*save it as .*sonar\.all-data"):
        uci.sonar()
    assert not list(folder.iterdir())


def test_offline_says_where_the_file_goes():
    with pytest.raises(InputError, match=r"R2MKL_OFFLINE.*uci.wpbc\.data"):
        uci.wpbc()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_ends(folder, line_end):
    (folder / "sonar.all-data").write_bytes(line_end.join(["", *SONAR_LINES, "", ""]).encode())
    assert uci.sonar().X.shape == (208, 60)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0.5,M", "line 3: 2 cells, not 61"),
        (SONAR_LINES[0].replace("0.5", "?", 1), r"line 3: band1 is '\?', not a number"),
        (SONAR_LINES[0].replace("0.5", "inf", 1), "line 3: band1 is 'inf'"),
        (SONAR_LINES[0].replace("M", "X"), "line 3: the class is"),
        (SONAR_LINES[0].replace("M", "\xe9"), "line 3: the byte 0xe9 is not UTF-8"),
        ("", "ends at line 208 with 207 rows, not 208"),
    ],
    ids=["short", "missing", "infinite", "class", "byte", "lost"],
)
def test_damage_is_located(folder, line, message):
    lines = [*SONAR_LINES[:2], line, *SONAR_LINES[3:]]
    (folder / "sonar.all-data").write_text("\n".join(lines), encoding="latin1")
    with pytest.raises(InputError, match=rf"sonar\.all-data.*{message}"):
        uci.sonar()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>", "not in LZW"),
        (b"\x1f\x9d\x90\xff\xff", "corrupt"),
        (compress(MUSK_TEXT[:1000]), "line 2"),
    ],
    ids=["web page", "noise", "cut short"],
)
def test_a_damaged_archive_is_named(folder, content, message):
    (folder / "clean1.data.Z").write_bytes(content)
    with pytest.raises(InputError, match=rf"clean1\.data\.Z.*{message}"):
        uci.musk()


def test_an_archive_that_unpacks_beyond_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 100_000)
    (folder / "clean1.data.Z").write_bytes(compress(b"0" * 1_000_000))
    with pytest.raises(InputError, match="its text exceeds the limit"):
        uci.musk()


def test_unknown_groups_are_refused():
    with pytest.raises(InputError, match="person"):
        uci.parkinsons(groups="molecule")


@pytest.mark.parametrize(
    ("name", "file", "label", "text"),
    [
        ("ionosphere", "ionosphere.data", 34, []),
        ("musk", "clean1.data", 168, [0, 1]),
        ("parkinsons", "parkinsons.data", "status", ["name"]),
        ("sonar", "sonar.all-data", 60, []),
        ("wpbc", "wpbc.data", 1, []),
    ],
)
def test_the_real_files_read_as_in_pandas(real_data, name, file, label, text):
    header = 0 if name == "parkinsons" else None
    frame = pd.read_csv(real_data("uci") / file, header=header, na_values="?").dropna()
    dataset = SOURCES[name](**{"wpbc": {"id_and_time": True}}.get(name, {}))
    features = frame.drop(columns=[label, *text])
    np.testing.assert_allclose(dataset.X, features, rtol=1e-12)
    np.testing.assert_array_equal(pd.factorize(dataset.y)[0], pd.factorize(frame[label])[0])
    assert len(set(dataset.feature_names)) == features.shape[1]
    assert header is None or dataset.feature_names == tuple(features)
    assert dataset.caveat == ""


def test_the_real_files_are_free_of_leaks_by_default(real_data):
    real_data("uci")
    for dataset in uci.musk(), uci.parkinsons():
        classes = pd.Series(dataset.y).groupby(dataset.groups)
        assert classes.nunique().max() == 1
        assert classes.size().min() > 1
    measurements = uci.wpbc()
    assert measurements.X.shape == (194, 32)
    published = uci.wpbc(id_and_time=True)
    assert set(published.feature_names) - set(measurements.feature_names) == {"id", "time"}
    assert "time" in measurements.caveat
