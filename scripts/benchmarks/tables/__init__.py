"""Public tables.

`AutoMKLClassifier` and `AutoMKLRegressor`, with no settings, beside gradient boosting and other
peers on the same splits. [The benchmark's own page](benchmark.md) has the method and every set.
"""

from scripts.benchmarks.tables.report import run

PEERS = ("catboost", "xrfm", "scikit-learn")

__all__ = ["PEERS", "run"]
