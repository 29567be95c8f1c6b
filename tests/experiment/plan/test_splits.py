import numpy as np
import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.schema import Evaluation
from r2mkl.experiment.plan import splits
from r2mkl.experiment.plan.data import LoadedData
from r2mkl.experiment.plan.splits import validation_splits

Y = np.repeat(["a", "b", "c"], [100, 60, 40])
DATA = Dataset(np.zeros((200, 1)), Y)


def outer_splits(data, evaluation):
    return splits.outer_splits(LoadedData("rows", data, ""), evaluation)


def caveats(data, evaluation):
    return splits.caveats(LoadedData("rows", data, ""), evaluation)


def counts(rows):
    return np.unique(Y[rows], return_counts=True)[1].tolist()


def test_repeats_are_different_stratified_partitions():
    first, second = outer_splits(DATA, Evaluation(repeats=2))
    assert counts(first.test) == counts(second.test) == [30, 18, 12]
    assert sorted([*first.train, *first.test]) == list(range(200))
    assert set(first.test) != set(second.test)


def test_folds_test_every_row_once():
    folds = list(outer_splits(DATA, Evaluation(folds=4)))
    assert sorted(np.concatenate([split.test for split in folds])) == list(range(200))


@pytest.mark.parametrize("settings", [{"folds": 3}, {"validation_size": 0.3, "repeats": 3}])
def test_groups_stay_whole_outside_and_inside(settings):
    data, evaluation = Dataset(DATA.X, Y, groups=np.arange(200) // 5), Evaluation(**settings)
    for split in outer_splits(data, evaluation):
        for fit, held in validation_splits(data, evaluation, split):
            parts = [
                set(data.groups[rows]) for rows in (split.train[fit], split.train[held], split.test)
            ]
            assert sum(map(len, parts)) == len(set.union(*parts)) == 40


def test_few_labels_leave_the_pipeline_every_row_and_validate_on_the_few():
    evaluation = Evaluation(train_per_class=5)
    (split,) = outer_splits(DATA, evaluation)
    assert (len(split.train), counts(split.train[split.labelled])) == (140, [5, 5, 5])
    for fit, held in validation_splits(DATA, evaluation, split):
        assert sorted([*fit, *held]) == sorted(split.labelled)


def test_a_sample_keeps_the_proportions_and_the_publishers_test_rows():
    data, evaluation = Dataset(DATA.X, Y, is_test=np.arange(200) % 2 == 1), Evaluation(sample=20)
    (split,) = outer_splits(data, evaluation)
    assert (counts(split.train), split.test.tolist()) == ([10, 6, 4], list(range(1, 200, 2)))
    assert "20 training rows" in caveats(data, evaluation)
    assert "not as its publisher did" in caveats(data, Evaluation(test_size=0.5))


def test_a_class_too_small_for_the_folds_is_named():
    data = Dataset(np.zeros((103, 1)), Y[:103])
    with pytest.raises(InputError, match=r"folds: 10 needs 10 rows .* the class 'b' has 3"):
        list(outer_splits(data, Evaluation(folds=10)))


@pytest.mark.parametrize("share", [0.05, 0.25, 0.3])
def test_a_grouped_split_holds_out_the_share_asked_for(share):
    data = Dataset(DATA.X, Y, groups=np.arange(200) // 2)
    (split,) = outer_splits(data, Evaluation(test_size=share))
    assert len(split.test) == pytest.approx(200 * share, abs=2)


def test_another_protocol_than_the_published_one_gets_a_caveat():
    data = Dataset(DATA.X, Y, published_test_size=0.3)
    settings = [{}, {"test_size": 0.3}, {"test_size": 0.1}, {"folds": 10}]
    assert [bool(caveats(data, Evaluation(**each))) for each in settings] == [
        False,
        False,
        True,
        True,
    ]


def with_development_rows():
    place = np.arange(200) % 5
    return Dataset(DATA.X, Y, is_test=place == 0, is_development=place == 1)


@pytest.mark.parametrize("sample", [None, 30])
def test_development_rows_tune_and_never_train(sample):
    data, evaluation = with_development_rows(), Evaluation(sample=sample)
    (split,) = outer_splits(data, evaluation)
    ((fit, held),) = validation_splits(data, evaluation, split)
    assert (len(fit), len(held)) == (sample or 120, sample or 40)
    assert list(fit) == list(split.labelled)
    assert set(split.train[fit] % 5) == {2, 3, 4}
    assert set(split.train[held] % 5) == {1}


def test_a_random_split_ignores_development_rows():
    (split,) = outer_splits(with_development_rows(), Evaluation(test_size=0.25))
    assert (len(split.labelled), len(split.development)) == (150, 0)


def test_rare_classes_are_allowed_where_the_source_does_not_stratify():
    data = Dataset(DATA.X, np.arange(200) // 2, groups=np.arange(200) // 20, stratified=False)
    evaluation = Evaluation(folds=5, validation_size=0.25)
    for split in outer_splits(data, evaluation):
        ((fit, held),) = validation_splits(data, evaluation, split)
        parts = split.train[fit], split.train[held], split.test
        assert [len(set(data.groups[rows])) for rows in parts] == [6, 2, 2]


@pytest.mark.parametrize("settings", [{"folds": 5}, {"test_size": 0.2}])
def test_a_few_small_groups_leave_splits_stratified(settings):
    groups = np.arange(200)
    groups[1:40:2] -= 1
    for split in outer_splits(Dataset(DATA.X, Y, groups=groups), Evaluation(**settings)):
        assert counts(split.test) == [20, 12, 8]
        assert not set(groups[split.test]) & set(groups[split.train])
