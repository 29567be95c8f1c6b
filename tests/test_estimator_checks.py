import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import r2mkl

ESTIMATORS = [
    r2mkl.LinearSVMClassifier(),
    r2mkl.NearestNeighbourClassifier(),
    r2mkl.NearestNeighbourClassifier(distance="chi2"),
    r2mkl.R2SVMClassifier(n_layers=3),
    r2mkl.R2SVMClassifierCV(n_layers=2, n_folds=2, min_width=4),
    r2mkl.SquareRoot(),
    r2mkl.Standardizer(),
    r2mkl.ThresholdCoder(n_codes=5, n_rounds=3),
    r2mkl.ZCAWhitener(),
]


def as_for_scikit_learns_own_svms(estimator):
    return {"check_sample_weight_equivalence_on_dense_data": "equal only to the solver's tolerance"}


@pytest.mark.filterwarnings("ignore:the scale of the features")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=as_for_scikit_learns_own_svms)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
