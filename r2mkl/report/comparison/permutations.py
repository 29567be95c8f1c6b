"""How often shuffled labels scored as well as the true ones."""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.experiment.results.files import Results
from r2mkl.report.comparison.roles import Role, compared_models
from r2mkl.report.measures import Measure

BEST = "best of the methods"
_TIE = 1e-9  # equal means, summed in another order


@dataclass(frozen=True)
class PermutationTest:
    """One method's `score` with the true labels, and its mean `shuffled_score`; both as shown."""

    classifier: str
    score: float
    shuffled_score: float
    n_as_good: int
    n_permutations: int
    p: float


def permutation_tests(results: Results, main: Measure) -> list[PermutationTest]:
    """Test each method, and last the best of them, which is picked anew in every permutation."""
    if results.permutations is None:
        return []
    baselines = [row.name for row in compared_models(results) if row.role is Role.BASELINE]
    scores = results.permutations.pivot(index="permutation", columns="classifier", values="score")
    names = [name for name in results.permutations["classifier"].unique() if name not in baselines]
    merits = main.metric.sign * scores[names]
    tests = [_test(name, merits[name].to_numpy(float), main) for name in names]
    return tests + ([_test(BEST, merits.max(axis=1).to_numpy(float), main)] if names[1:] else [])


def _test(name: str, merits: Floats, main: Measure) -> PermutationTest:
    true, shuffled = merits[0], merits[1:]
    n_as_good = int(np.sum(~(shuffled < true - _TIE * abs(true))))  # an undefined score counts
    shown, p = main.metric.sign * main.scale, (1 + n_as_good) / (1 + len(shuffled))
    return PermutationTest(name, shown * true, shown * shuffled.mean(), n_as_good, len(shuffled), p)
