"""`KernelSVMClassifier` in scripts that were written for scikit-learn's `SVC`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array, csr_array, csr_matrix, issparse
from sklearn.datasets import load_digits, make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from r2mkl import InputError, KernelSVMClassifier, KernelSVMRegressor, load_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")

rng = np.random.default_rng(0)
X, y = make_classification(200, 12, n_informative=6, n_classes=4, random_state=0)
X *= rng.random(X.shape) < 0.6
X[:150, -1] = 0  # as a word that no training text has
WEIGHTS = rng.uniform(0.2, 3, 150)
GRAM = rbf_kernel(X, gamma=0.05)
BOTH = (KernelSVMClassifier, SVC)


@pytest.mark.parametrize(("ours", "theirs"), [BOTH, (KernelSVMRegressor, SVR)])
def test_every_parameter_is_taken(ours, theirs):
    params = theirs().get_params()
    if "probability" in params:
        params["probability"] = False  # the default depends on the version
    fitted = (kind(**params).fit(X, y).predict(X) for kind in (ours, theirs))
    assert_allclose(*fitted, atol=0.01)


@pytest.mark.parametrize("container", [np.asarray, csr_matrix])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 2: 0.5}], ids=str)
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "linear"},
        {"kernel": "poly"},
        {"kernel": "poly", "degree": 2, "coef0": 0.5, "gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
    ],
    ids=str,
)
def test_decision_values_are_those_of_svc(params, class_weight, container):
    settings = params | {"class_weight": class_weight, "decision_function_shape": "ovo"}
    ours, svc = (
        kind(tol=1e-6, **settings).fit(container(X[:150]), y[:150], WEIGHTS) for kind in BOTH
    )
    new = container(X)
    assert_allclose(ours.decision_function(new), svc.decision_function(new), atol=1e-3)


@pytest.mark.parametrize("container", [np.asarray, csr_matrix])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_fitted_attributes_are_those_of_svc(n_classes, container):
    settings = {"kernel": "linear", "class_weight": "balanced", "tol": 1e-7, "C": 0.1}
    ours, svc = (kind(**settings).fit(container(X), y % n_classes) for kind in BOTH)
    for name in [
        *["class_weight_", "classes_", "coef_", "dual_coef_", "fit_status_", "intercept_"],
        *["n_features_in_", "n_support_", "shape_fit_", "support_", "support_vectors_"],
    ]:
        values = getattr(ours, name), getattr(svc, name)
        assert issparse(values[0]) == issparse(values[1])
        assert np.shape(values[0]) == np.shape(values[1])
        assert_allclose(*(each.toarray() if issparse(each) else each for each in values), atol=1e-4)
    assert ours.n_iter_.shape == svc.n_iter_.shape


@pytest.mark.parametrize(("name", "instead"), [("coef_", "dual_coef_"), ("probA_", "calibrator_")])
def test_a_missing_attribute_says_what_to_use(name, instead):
    with pytest.raises(AttributeError, match=instead):
        getattr(KernelSVMClassifier().fit(X, y), name)


def test_ties_go_as_in_svc():
    new, predictions = np.random.default_rng(1).normal(size=(500, 12)), []
    for break_ties in (False, True):
        ours, svc = (kind(kernel="linear", break_ties=break_ties, tol=1e-7) for kind in BOTH)
        predictions.append(ours.fit(X, y).predict(new))
        assert_array_equal(predictions[-1], svc.fit(X, y).predict(new))
    assert np.any(predictions[0] != predictions[1])


def test_dense_and_sparse_rows_of_any_format_may_be_mixed():
    rows, columns = np.nonzero(X)
    halves = np.tile(X[rows, columns] / 2, 2), (np.tile(rows, 2), np.tile(columns, 2))
    wide = csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    forms = [X, coo_array(halves, X.shape), wide, csr_matrix(X, dtype=np.float32).tocsc()]
    expected = SVC(tol=1e-6).fit(X, y % 2).decision_function(X)
    for training in forms:
        model = KernelSVMClassifier(tol=1e-6).fit(training, y % 2)
        for new in forms:
            assert_allclose(model.decision_function(new), expected, atol=1e-4)


def test_a_gram_matrix_is_cut_by_cross_validation_and_by_a_search():
    ours, svc = (kind(kernel="precomputed", break_ties=True, tol=1e-6) for kind in BOTH)
    assert_array_equal(cross_val_score(ours, GRAM, y, cv=3), cross_val_score(svc, GRAM, y, cv=3))
    searches = [
        GridSearchCV(each, {"C": [0.1, 10]}, cv=2).fit(GRAM[:150, :150], y[:150])
        for each in (ours, svc)
    ]
    assert_allclose(*(each.decision_function(GRAM[150:, :150]) for each in searches), atol=1e-4)
    assert searches[0].best_estimator_.support_vectors_.size == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (X, r"square Gram matrix.*\(200, 12\).*store"),
        (np.resize(X, (200, 200)), "not symmetric"),
        (euclidean_distances(X), "not positive semi-definite"),
    ],
)
def test_what_is_no_gram_matrix_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        KernelSVMClassifier(kernel="precomputed").fit(given, y)


def test_the_kernel_among_new_rows_is_refused_with_the_right_shape():
    model = KernelSVMClassifier(kernel="precomputed").fit(GRAM[:150, :150], y[:150])
    with pytest.raises(InputError, match=r"shape \(n, 150\); got shape \(50, 50\)"):
        model.predict(GRAM[150:, 150:])


def shared_letters(words, others):
    return [[len(set(word) & set(other)) for other in others] for word in words]


@pytest.mark.parametrize(
    ("kernel", "rows"),
    [
        (lambda A, B: (A @ B.T + 1) ** 2 / 100, X),
        (lambda A, B: A @ B.T, csr_matrix(X)),
        (shared_letters, ["".join(rng.choice(list("abcdefghijkl"), 5)) for _ in y]),
    ],
    ids=["dense", "sparse", "words"],
)
def test_a_callable_kernel_takes_any_rows(kernel, rows):
    settings = {"kernel": kernel, "tol": 1e-6, "probability": True, "random_state": 0}
    ours, svc = (kind(**settings).fit(rows[:150], y[:150] % 2) for kind in BOTH)
    assert_allclose(ours.decision_function(rows), svc.decision_function(rows), atol=1e-3)
    assert np.abs(ours.predict_proba(rows) - svc.predict_proba(rows)).mean() < 0.1


def test_a_callable_for_one_pair_of_rows_is_refused():
    with pytest.raises(InputError, match=r"must return shape \(200, 200\)"):
        KernelSVMClassifier(kernel=lambda x, z: np.sum(x * z)).fit(X, y)


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize(
    ("kernel", "rows"), [("precomputed", GRAM), ("rbf", csr_matrix(X)), ("sigmoid", X)]
)
def test_such_models_are_stored_with_their_probabilities(kernel, rows, multi_class, tmp_path):
    model = KernelSVMClassifier(kernel=kernel, multi_class=multi_class, probability=True)
    save_model(model.fit(rows, y), tmp_path / "model")
    assert_array_equal(
        load_model(tmp_path / "model").predict_proba(rows), model.predict_proba(rows)
    )
    assert (tmp_path / "model").stat().st_size < GRAM.nbytes / 4


def test_a_text_pipeline_in_a_search():
    words = np.array([f"word{number}" for number in range(300)])
    texts = [" ".join(rng.choice(words[40 * label :][:180], 15)) for label in y]

    def search(kind):
        steps = make_pipeline(TfidfVectorizer(), kind(tol=1e-6, decision_function_shape="ovo"))
        grid = {f"{steps.steps[-1][0]}__kernel": ["linear", "rbf"]}
        return GridSearchCV(steps, grid, cv=2).fit(texts[:150], y[:150])

    assert_allclose(*(search(kind).decision_function(texts) for kind in BOTH), atol=1e-4)


def test_a_script_with_probabilities_runs_with_only_the_import_changed():
    digits, labels = load_digits(return_X_y=True)

    def script(SVC):
        model = make_pipeline(StandardScaler(), SVC(C=10, probability=True, random_state=0))
        model.fit(digits[:1200:2], labels[:1200:2])
        return model.score(digits[1200:], labels[1200:]), model.predict_proba(digits[1200:])

    (accuracy, ours), (their_accuracy, theirs) = map(script, BOTH)
    assert accuracy == pytest.approx(their_accuracy, abs=0.01)
    assert log_loss(labels[1200:], ours) < log_loss(labels[1200:], theirs) + 0.02


def test_probabilities_of_rare_overlapping_classes_are_as_good_as_those_of_svc():
    rows, labels = make_classification(
        1000, 10, n_informative=5, n_classes=4, weights=[0.6, 0.25, 0.1, 0.05], random_state=0
    )

    def loss(kind):
        model = kind(C=0.1, probability=True, random_state=0).fit(rows[:500], labels[:500])
        return log_loss(labels[500:], model.predict_proba(rows[500:]))

    assert loss(KernelSVMClassifier) < loss(SVC) + 0.04


def test_an_infinite_c_gives_the_hard_margin(tmp_path):
    rows, labels, weights = X[:150], X[:150, 0] > X[:150, 1], WEIGHTS * (np.arange(150) > 9)
    ours, svc = (kind(C=np.inf, tol=1e-6) for kind in BOTH)
    save_model(ours.set_params(gamma=0.1).fit(rows, labels, weights), tmp_path / "model")
    expected = svc.set_params(gamma=0.1).fit(rows[10:], labels[10:]).decision_function(X)
    assert_allclose(load_model(tmp_path / "model").decision_function(X), expected, atol=1e-4)


def test_verbose_reports_the_steps(capsys):
    model = KernelSVMClassifier(verbose=True).fit(X, y)
    assert capsys.readouterr().out.startswith(f"{model.n_iter_.sum():,} steps")
