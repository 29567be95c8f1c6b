"""Columns that count the rows or name subjects, and measurements that must not pass for them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.load import table

N = 200
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(N, 4))
SORTED = np.arange(N) * 2 // N
SUBJECTS = np.arange(N) // 4
RANDOM = RNG.integers(2, size=50)[SUBJECTS]
ALIKE = RNG.normal(size=(50, 4))[SUBJECTS] + 0.2 * NOISE
SHUFFLE = RNG.permutation(N)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).write_text(text)
    return name


def loaded(columns, y, features=NOISE, rows=slice(None), **options):
    frame = pd.DataFrame(features).add_prefix("f").assign(**columns, y=y)
    frame.iloc[rows].to_csv("t.csv", index=False)
    return table("t.csv", **options)


@pytest.mark.parametrize(
    ("name", "values", "rows"),
    [
        ("u", np.arange(N), slice(None)),
        ("u", np.arange(N), SHUFFLE),
        ("u", 5000 - 10 * np.arange(N), SHUFFLE),
        ("u", np.arange(N) + 1000 * SORTED, SHUFFLE),
        ("u", np.sort(RNG.choice(3 * N, N, replace=False)), SHUFFLE),
        ("u", np.sort(RNG.choice(10**7, N, replace=False)), slice(None)),
        ("u", np.arange(N) % 120, slice(None)),
        ("u", 0.25 * np.arange(N), slice(None)),
        ("u", np.where(np.arange(N) % 50, np.arange(N), np.nan), slice(None)),
        ("u", [f"s{n}" for n in range(N)], slice(None)),
        ("SampleID", np.sort(RNG.choice(10**7, N, replace=False)), SHUFFLE),
    ],
)
def test_a_column_that_counts_or_names_the_rows_is_no_feature(name, values, rows, caplog):
    assert name not in loaded({name: values}, SORTED, rows=rows).feature_names
    assert f"{name!r} is no feature" in caplog.text
    assert name in loaded({name: values}, SORTED, rows=rows, as_is=[name]).feature_names


def test_subjects_that_are_numbered_in_even_steps_are_no_setting():
    data = loaded({"who": 13 * SUBJECTS + 5}, RANDOM, ALIKE)
    assert "who" not in data.feature_names
    assert len(np.unique(data.groups)) == 50


def test_a_counter_is_found_among_many_columns_and_in_a_frame():
    frame = pd.DataFrame(RNG.normal(size=(N, 99))).add_prefix("f").assign(f50=range(N), y=SORTED)
    data = table(views={"a": {"path": "a", "frame": frame}})
    assert set(frame) - set(data.feature_names) == {"f50", "y"}


AGE = RNG.integers(20, 70, N)


@pytest.mark.parametrize(
    ("values", "y"),
    [
        (AGE, AGE > 45),
        (AGE, AGE + NOISE[:, 1] / 10),
        (np.sort(AGE), np.sort(AGE) + NOISE[:, 1] / 10),
        (np.sort(AGE), RANDOM[SHUFFLE]),
        (RNG.choice(10**6, N, replace=False), SORTED),
        (np.sort(NOISE[:, 0]), SORTED),
        (np.arange(N) % 24, SORTED),
        (np.round(4 * NOISE[:, 0]) + 20, NOISE[:, 0] > 0),
        ([f"town {n}" for n in AGE], SORTED),
        ([f"town {n % 12}" for n in range(N)], np.arange(N) % 2),
    ],
)
def test_measurements_and_categories_stay_features(values, y):
    data = loaded({"u": values}, y)
    assert "u" in data.feature_names
    assert data.groups is None


STEPS = np.arange(N)
RISING = STEPS + 40 * NOISE[:, 1]
SORTED_COUNTS = np.sort(RNG.choice(10**6, N, replace=False))


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("Year", 1820 + STEPS, RISING),
        ("year", 1820 + STEPS, SORTED),
        ("dose (mg)", 5 * (STEPS % 100), STEPS % 100 > 50),
        ("time_s", STEPS, np.sqrt(STEPS + 0.5)),
        ("day", STEPS, RISING > 100),
        ("u", np.linspace(0, 1, N), RISING),
        ("u", 10 * STEPS, RISING),
        ("u", SORTED_COUNTS, RISING > 100),
        ("u", SORTED_COUNTS, RISING),
        ("income", SORTED_COUNTS, SORTED),
        ("age", np.sort(AGE), np.sort(AGE) > 45),
        ("u", 10 * SUBJECTS, SORTED),
        ("yr", 1970 + SUBJECTS, RANDOM),
        ("NO", AGE, RANDOM),
        ("u", np.where(RANDOM, 1, -1), SORTED),
    ],
)
def test_settings_in_even_steps_and_sorted_measurements_stay_features(name, values, y):
    data = loaded({name: values}, y)
    assert name in data.feature_names
    assert data.groups is None


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [("time", STEPS, STEPS // 20 % 2), ("u", 10 * STEPS, np.sort(NOISE[:, 0]))],
)
def test_steps_that_give_the_order_of_the_labels_are_no_feature(name, values, y):
    assert name not in loaded({name: values}, y).feature_names


@pytest.mark.parametrize("name", ["patient", "u"])
@pytest.mark.parametrize("is_named", [False, True])
def test_numbers_that_describe_the_subjects_stay_features(name, is_named):
    traits = {trait: RNG.integers(100, 190, 50)[SUBJECTS] for trait in ("sbp", "ldl")}
    data = loaded(traits | {name: SUBJECTS}, RANDOM, ALIKE, groups=name if is_named else None)
    assert data.feature_names[4:] == ("sbp", "ldl")
    assert pd.factorize(data.groups)[0].tolist() == SUBJECTS.tolist()


def test_a_grid_or_a_table_of_ranks_keeps_its_columns():
    ranks = NOISE.argsort(axis=0).argsort(axis=0)
    assert len(loaded({}, SORTED, ranks).feature_names) == 4
    assert loaded({}, SORTED, np.arange(N)).feature_names == ("f0",)


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize(
    ("name", "values", "features", "y", "rows"),
    [
        ("Patient ID", SUBJECTS, NOISE, RANDOM[SHUFFLE], SHUFFLE),
        ("subject", SUBJECTS // 10, NOISE, RANDOM, SHUFFLE),
        ("eyeId", SUBJECTS, NOISE, RANDOM[SHUFFLE], SHUFFLE),
        ("u", SUBJECTS, ALIKE, RANDOM, SHUFFLE),
        ("u", SUBJECTS, ALIKE, SORTED, SHUFFLE),
        ("u", SUBJECTS, ALIKE, np.sin(SUBJECTS**2), SHUFFLE),
        ("u", SUBJECTS, NOISE, RANDOM, SHUFFLE),
        ("u", SUBJECTS, NOISE, SORTED, slice(None)),
        ("u", [f"P{n}" for n in SUBJECTS], NOISE, SORTED, SHUFFLE),
    ],
)
def test_subjects_become_the_groups(name, values, features, y, rows, drop):
    data = loaded({name: values}, y, features, rows, drop=[name] * drop)
    assert name not in data.feature_names
    assert data.groups.tolist() == [str(value) for value in np.array(values)[rows]]


def test_the_user_has_the_last_word_on_subjects():
    columns = {"patient": SUBJECTS, "site": SUBJECTS % 7}
    assert loaded(columns, RANDOM, drop=["patient"], as_is=["patient"]).groups is None
    data = loaded(columns, RANDOM, groups="site")
    assert len(set(data.groups)) == 7
    assert "patient" not in data.feature_names


def test_of_nested_subjects_the_outer_are_the_groups_and_crossed_ones_are_refused():
    data = loaded({"patient": SUBJECTS, "family_id": SUBJECTS // 2}, RANDOM)
    assert len(set(data.groups)) == 25
    with pytest.raises(InputError, match=r"'patient', 'donor'.*--groups"):
        loaded({"patient": SUBJECTS, "donor": SUBJECTS[SHUFFLE]}, RANDOM)


def test_a_row_without_a_subject_is_a_group_by_itself():
    data = loaded({"patient": np.where(SUBJECTS == 0, np.nan, SUBJECTS)}, RANDOM)
    assert len(set(data.groups)) == 49 + 4


def test_a_subject_in_both_the_training_and_the_test_file_is_refused():
    test = write("test.csv", "f0,f1,f2,f3,patient,y\n0,0,0,0,7,1\n")
    with pytest.raises(InputError, match=r"'7' also have training rows.*--groups"):
        loaded({"patient": SUBJECTS}, RANDOM, test={"path": test})


@pytest.mark.parametrize("pattern", ["rec_S{}_{}", "p{}-visit{}.wav"])
@pytest.mark.parametrize("options", [{}, {"id": "file"}, {"drop": ["file"]}])
def test_subjects_are_found_in_the_stems_of_the_rows_names(pattern, options):
    names = [pattern.format(subject, row % 4) for row, subject in enumerate(SUBJECTS)]
    groups = loaded({"file": names}, RANDOM, ALIKE, **options).groups
    assert pd.factorize(groups)[0].tolist() == SUBJECTS.tolist()
    assert loaded({"file": names}, RANDOM[SHUFFLE], **options).groups is None


def test_a_recoded_copy_of_the_label_is_no_feature():
    columns = {"y_text": np.where(RANDOM, "ill", "well"), "y_before": RANDOM[SHUFFLE]}
    assert loaded(columns, RANDOM).feature_names[4:] == ("y_before",)


def test_row_numbers_stay_for_a_stored_kernel_and_go_beside_a_kernels_file():
    no_features = np.empty((N, 0))
    assert loaded({"index": np.arange(N)}, SORTED, no_features).feature_names == ("index",)
    np.save("k.npy", np.eye(N))
    views = {"k": {"path": "k.npy", "kernel": True}}
    assert "u" not in loaded({"u": np.arange(N)}, SORTED, no_features, views=views).feature_names


def test_a_test_file_need_not_name_its_subjects():
    test = write("test.csv", "f0,f1,f2,f3,y\n0,0,0,0,1\n1,1,1,1,0\n")
    assert len(set(loaded({"patient": SUBJECTS}, RANDOM, test={"path": test}).groups)) == 52
