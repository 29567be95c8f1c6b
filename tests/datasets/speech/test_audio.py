import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl import InputError
from r2mkl.datasets.speech.audio import audio


@pytest.fixture
def load(tmp_path):
    return lambda **keys: audio(str(tmp_path), **keys)


def test_a_frame_takes_the_label_at_its_centre(record, load):
    record("train/a.wav")
    record("test/a.wav", "0 681 aa\n681 690 b\n1000 1700 q\n")
    data = load()
    assert " ".join(data.y[~data.is_test]) == "aa_1 aa_2 aa_3 q_1 q_1 q_2 q_3 q_3"
    assert " ".join(data.y[data.is_test]) == "aa_1 aa_2 aa_2 aa_3 q_1 q_2 q_3"
    assert data.X[data.is_test].numbers.tolist() == [0, 1, 2, 3, 5, 6, 7]
    assert data.foldings == {"phone": {f"{p}_{k}": p for p in ("aa", "q") for k in (1, 2, 3)}}
    assert (data.stratified, data.is_development) == (False, None)
    assert data.caveat == "states are thirds of each phone; frames outside any segment left out: 1"
    assert load(window_ms=50, step_ms=25).X.shape == (5, 800)  # the sample 800 is in the gap


def test_given_labels_are_states_or_whole_phones(record, load):
    record("train/a.wav", "0 300 aa_1\n300 500 aa[3]\n500 600 aa_s4\n600 1600 sil\n")
    record("test/a.wav", "0 1600 sil\n")
    data = load(states="given")
    assert data.y[~data.is_test][:4].tolist() == ["aa_1", "aa[3]", "aa_s4", "sil"]
    assert data.foldings["phone"] == {"aa_1": "aa", "aa[3]": "aa", "aa_s4": "aa", "sil": "sil"}


def test_viterbi_training_labels_do_not_depend_on_held_out_audio(record, load):
    rng = np.random.default_rng(0)
    record("train/a.wav", "0 4000 a\n4000 8000 a\n", sound=rng.normal(0, 0.1, 8000))
    labels = []
    for loudness in (0.2, 0.001):
        for part in ("dev", "test"):
            record(f"{part}/a.wav", "0 8000 a\n", sound=rng.normal(0, loudness, 8000))
        data = load(states="viterbi")
        labels.append(data.y[~data.is_test & ~data.is_development])
    assert len(labels[0]) == 48
    assert_array_equal(*labels)
    assert "Viterbi" in data.caveat


@pytest.mark.parametrize(("n_speakers", "n_groups"), [(5, 10), (6, 6)])
def test_whole_speakers_are_held_out_and_grouped_if_five_train(record, load, n_speakers, n_groups):
    for speaker in range(n_speakers):
        record(f"s{speaker}/a.wav")
        record(f"s{speaker}/b.wav")
    speakers = load(groups="speaker").groups
    data = load()
    assert_array_equal(data.is_test, speakers == speakers[data.is_test][0])
    assert f"1 of {n_speakers} speakers held out" in data.caveat
    assert len(set(data.groups)) == n_groups
    assert len(set(load(groups="utterance").groups)) == 2 * n_speakers


def test_the_held_out_utterances_do_not_depend_on_the_folders_place(record, tmp_path):
    for name in "abcdefghij":
        record(f"one/{name}.wav")
        record(f"two/wav/{name}.flac", None, format="FLAC")
        (tmp_path / "two/lab").mkdir(exist_ok=True)
        (tmp_path / f"two/lab/{name}.lab").write_text("#\n0.0425 1 aa\n0.1 1 q\n")
    one, two = audio(str(tmp_path / "one")), audio(str(tmp_path / "two"))
    assert "2 of 10 utterances held out" in one.caveat
    assert_array_equal(one.is_test, two.is_test)
    assert_array_equal(one.y, two.y)


@pytest.mark.parametrize("kind", ["PCM_16", "PCM_24", "FLOAT", "stereo"])
def test_every_sample_format_comes_on_the_int16_scale(record, load, samples, kind):
    record("train/a.wav")
    if kind == "stereo":
        record("test/a.wav", sound=np.column_stack([samples + 7, samples - 7]))
    else:
        record("test/a.wav", sound=samples / 32768 if kind == "FLOAT" else samples, subtype=kind)
    frames = load().X
    assert_array_equal(frames.samples, np.tile(samples, 2))
    assert frames.samples.dtype == (np.int16 if kind == "PCM_16" else np.float32)


def test_what_is_left_out_is_counted(record, load, samples):
    record("train/a.wav", samplerate=8000)
    record("train/short.wav", sound=samples[:199], samplerate=8000)
    record("train/unaligned.wav", None)
    record("train/._a.wav").write_text("a file manager's notes")
    record("test/two_frames.wav", sound=samples[:280], samplerate=8000)
    data = load()
    assert (data.X.shape, data.is_test.sum()) == ((20, 200), 2)
    assert "without an alignment left out: 1" in data.caveat
    assert "shorter than a frame left out: 1" in data.caveat


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: r("test/b.wav", samplerate=8000), r"8000 Hz in \S+b.wav; 16000 Hz in .*1 more"),
        (lambda r: r("test/b.wav").unlink(), "b.phn has no audio"),
        (lambda r: r("test/b.wav").write_text("no sound"), "cannot read .*b.wav"),
        (
            lambda r: r("test/b.wav", sound=np.full(1600, np.nan), subtype="FLOAT"),
            "b.wav holds NaN",
        ),
        (lambda r: r("extra/b.wav"), "b.phn is in none of the folders"),
        (lambda r: r("test/a.wav", "0 100 aa\n"), "the test utterances.*no frame"),
    ],
)
def test_a_faulty_corpus_is_explained(record, load, spoil, message):
    record("train/a.wav")
    record("test/a.wav")
    spoil(record)
    with pytest.raises(InputError, match=message):
        load()


def test_too_little_and_bad_keys_are_explained(record, load, tmp_path):
    with pytest.raises(InputError, match="no folder"):
        audio(str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"no \.TextGrid"):
        load()
    record("a.wav")
    with pytest.raises(InputError, match="only utterance"):
        load()
    with pytest.raises(InputError, match="states must be"):
        load(states="halves")
    record("b.wav")
    with pytest.raises(InputError, match="at least one sample"):
        load(step_ms=0.01)
