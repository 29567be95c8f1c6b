import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl import MFCC, InputError
from r2mkl.datasets.published import timit as module
from r2mkl.datasets.published.timit import timit
from r2mkl.datasets.published.timit_lists import CORE_TEST_SPEAKERS, DEVELOPMENT_SPEAKERS, PHONE39


def test_the_lists_have_their_standard_sizes():
    assert (len(CORE_TEST_SPEAKERS), len(DEVELOPMENT_SPEAKERS)) == (24, 50)
    assert len({*CORE_TEST_SPEAKERS, *DEVELOPMENT_SPEAKERS}) == 74
    assert (len(PHONE39), len(set(PHONE39.values()) - {None})) == (61, 39)


@pytest.mark.parametrize(
    ("case", "levels", "form"),
    [
        (str.upper, [""], {"format": "NIST", "endian": "LITTLE"}),
        (str.lower, [""], {"format": "NIST", "endian": "BIG"}),
        (str.upper, ["data/"], {"format": "WAV"}),
        (str.upper, ["raw/", "data/"], {"format": "NIST"}),
    ],
)
def test_copies_of_every_kind_load_alike(record, tmp_path, samples, case, levels, form):
    for level in levels:
        for name in ("train/dr1/fabc0/sa1", "train/dr1/fabc0/sx1", "test/dr2/mabc0/si2"):
            path = record(level + case(f"{name}.wav"), suffix=case(".phn"), **form)
            if level:
                record(f"{path}.wav", None)
    data = timit(str(tmp_path))
    assert_array_equal(data.X.samples, np.tile(samples, 2))
    assert (data.is_test.sum(), data.is_development) == (8, None)
    assert "partial copy (2 utterances)" in data.caveat
    (train,), (test,) = data.subset["train_files"], data.subset["test_files"]
    assert case("train/dr1/fabc0/sx1.wav") in train
    assert case("test/dr2/mabc0/si2.wav") in test
    assert (data.foldings["phone61"]["q_2"], data.foldings["phone39"]["q_2"]) == ("q", None)


def test_a_whole_copy_gets_the_standard_split(record, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "N_TRAINING_SPEAKERS", 5)
    monkeypatch.setattr(module, "_SENTENCES_PER_SPEAKER", 1)
    for speaker in range(5):
        last = record(f"TRAIN/DR1/FABC{speaker}/SX1.WAV", "0 1600 aa\n")
    for phone, speakers in {"b": DEVELOPMENT_SPEAKERS, "d": CORE_TEST_SPEAKERS, "g": "m"}.items():
        for speaker in speakers:
            record(f"TEST/DR1/{speaker.upper()}/SX1.WAV", f"0 1600 {phone}\n")
    data = timit(str(tmp_path), states="given")
    assert data.y[~data.is_test & ~data.is_development].tolist() == ["aa"] * 5 * 8
    assert data.y[data.is_development].tolist() == ["b"] * 50 * 8
    assert data.y[data.is_test].tolist() == ["d"] * 24 * 8
    assert "partial" not in data.caveat

    last.with_suffix(".phn").unlink()
    data = timit(str(tmp_path))
    assert (data.is_test.sum(), data.is_development) == (75 * 8, None)
    assert "partial" in data.caveat


@pytest.mark.parametrize("path", ["", "TRAIN"])
def test_a_copy_with_one_part_holds_out_a_share_of_its_speakers(record, tmp_path, path):
    for speaker in range(10):
        record(f"TRAIN/DR1/FABC{speaker}/SX1.WAV")
        record(f"TRAIN/DR1/FABC{speaker}/SX2.WAV")
    data = timit(str(tmp_path / path))
    assert "2 of 10 speakers held out" in data.caveat
    assert len(set(data.groups[data.is_test]) - set(data.groups[~data.is_test])) == 2


def test_shorten_is_refused_unless_a_converted_twin_is_there(record, tmp_path):
    record("TRAIN/DR1/FABC0/SX1.WAV")
    path = record("TEST/DR1/MABC0/SX1.WAV", format="NIST")
    header = path.read_bytes()[:1024].replace(b"-s3 pcm", b"-s26 pcm,embedded-shorten-v2.00")
    path.write_bytes(header[:1024] + b"ajkg" + bytes(900))
    with pytest.raises(InputError, match=r"SX1\.WAV.*shorten.*sph2pipe"):
        timit(str(tmp_path))
    record(f"{path}.wav", None)
    assert len(timit(str(tmp_path)).y) == 16


def test_a_foreign_phone_is_refused(record, tmp_path):
    record("TRAIN/DR1/FABC0/SX1.WAV")
    record("TEST/DR1/MABC0/SX1.WAV", "0 800 aa\n800 1600 sil\n")
    with pytest.raises(InputError, match=r"SX1\.phn: line 2: unknown phone 'sil'"):
        timit(str(tmp_path))


def test_without_a_copy_it_says_where_to_put_one():
    with pytest.raises(InputError, match=r"data.timit.*never downloaded.*dataset\.path"):
        timit()


def test_the_real_sample(real_data):
    real_data("timit")
    by_thirds, by_viterbi = timit(), timit(states="viterbi")
    is_test = by_thirds.is_test
    assert ((~is_test).sum(), is_test.sum()) == (28_736, 10_014)
    assert (len(set(by_thirds.y)), len(set(by_thirds.groups))) == (183, 16)
    phone_of = by_thirds.foldings["phone61"]
    assert [phone_of[y] for y in by_thirds.y] == [phone_of[y] for y in by_viterbi.y]
    X = MFCC(1).fit_transform(by_thirds.X)[is_test]

    def scatter(y):
        return sum(np.sum((X[y == state] - X[y == state].mean(axis=0)) ** 2) for state in set(y))

    assert scatter(by_viterbi.y[is_test]) < scatter(by_thirds.y[is_test]) < 0.8 * X.size
