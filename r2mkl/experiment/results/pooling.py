"""Means over classes, such as balanced accuracy, where some splits test no row of a class.

Such a split has no score of its own: over the classes that it does hold, always naming one class
can score 100%. The splits are then pooled, and the jackknife gives each its share of the score.
"""

from collections.abc import Sequence

import numpy as np

from r2mkl.core.types import Array, Floats
from r2mkl.experiment.metrics import METRICS, ClassMean
from r2mkl.experiment.results.predictions import Prediction


def class_means(metrics: Sequence[str]) -> dict[str, ClassMean]:
    """Pick those of `metrics` that are means over the classes."""
    measures = {name: METRICS[name].measure for name in metrics if name in METRICS}
    return {name: each for name, each in measures.items() if isinstance(each, ClassMean)}


def tested_classes(runs: Sequence[Prediction]) -> Array:
    """Index the classes of which any of `runs` has a test row."""
    return np.unique(np.concatenate([run.test.labels for run in runs]))


def lack_a_class(runs: Sequence[Prediction]) -> list[bool]:
    """Say of each of `runs` whether it tests no row of a class that another one tests."""
    if not runs or not len(runs[0].test.classes):
        return [False] * len(runs)
    n_tested = len(tested_classes(runs))
    return [len(np.unique(run.test.labels)) < n_tested for run in runs]


def pseudo_values(metric: ClassMean, runs: Sequence[Prediction]) -> Floats:
    """Return a value for each of `runs`, whose mean is `metric` over all of them together.

    They are the jackknife's pseudo-values, so their spread stands for that between splits.
    """
    classes, n_classes = tested_classes(runs), len(runs[0].test.classes)
    terms = np.array([metric.terms(run.answers, n_classes) for run in runs])
    total = terms.sum(axis=0)
    without = [metric.of_terms(total - own, classes) for own in terms]
    return jackknife(metric.of_terms(total, classes), np.array(without))


def jackknife(whole: float, without: Floats) -> Floats:
    """Return pseudo-values with the mean `whole`, from a statistic `without` each part in turn."""
    without = np.where(np.isnan(without), whole, without)
    return whole + (len(without) - 1) * (without.mean() - without)
