import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from r2mkl import MFCC
from r2mkl.datasets.published.timit import timit
from r2mkl.datasets.published.timit_lists import PHONE39
from scripts.generate_corpus import MILLISECONDS, SHARES, generate_corpus, speakers


def test_the_whole_corpus_has_timits_size():
    parts, names = zip(*speakers(1.0), strict=True)
    assert (parts.count("TRAIN"), len(set(names))) == (462, 630)
    sentence_ms = 36 * np.average(MILLISECONDS, weights=SHARES) + 2 * 185
    assert 462 * 8 * sentence_ms / 10 == pytest.approx(1.1e6, rel=0.05)


def test_a_small_corpus_loads_with_the_standard_split_and_says_what_it_is(tmp_path):
    generate_corpus(tmp_path, share=0.02, n_phones=5)
    assert next(tmp_path.rglob("*.WAV")).read_bytes().startswith(b"NIST_1A")
    data = timit(str(tmp_path), states="given")
    train = ~data.is_test & ~data.is_development
    parts = (train, data.is_development, data.is_test)
    assert [len(set(data.groups[rows])) for rows in parts] == [9, 50, 24]
    assert set(data.y) == set(PHONE39)
    for caveat in (data.caveat, timit(str(tmp_path / "TRAIN")).caveat):
        assert caveat.startswith("generated audio, not TIMIT")

    speech, step = data.y != "h#", MFCC(1)
    train, test = train & speech, data.is_test & speech
    model = LinearDiscriminantAnalysis().fit(step.fit_transform(data.X[train]), data.y[train])
    assert 0.2 < model.score(step.transform(data.X[test]), data.y[test]) < 0.9


def test_it_writes_into_no_folder_that_holds_files(tmp_path):
    (tmp_path / "TRAIN").mkdir()
    with pytest.raises(ValueError, match="not an empty folder"):
        generate_corpus(tmp_path)
