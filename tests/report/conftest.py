import numpy as np
import pandas as pd
import pytest

from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.results import predictions
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.weights import Weights

# Names that real tables have, and that mean something to HTML, LaTeX, Markdown, a terminal,
# matplotlib or a spreadsheet.
CLASSES = ["+ve", "<b>腫瘍</b> & $5_$"]
VIEWS = ["=SUM(A1)", "[red]\x1b[2J|x\n#1 $\\frac$"]
TITLE = "<script>document.title = 1</script> {{ 7 * 7 }} 100%"


@pytest.fixture(scope="session")
def awkward_results():
    """A comparison of 40 rows in 10 groups, in which only the first view is informative."""
    rng, y, groups = np.random.default_rng(0), np.tile(CLASSES, 20), np.arange(40) // 4
    data = Dataset(np.zeros((40, 2)), y, groups=groups, ids=np.array([f"@{n}" for n in range(40)]))
    classifiers = {"majority": {}, "mkl": {}}
    classifiers |= {view: {"type": "rbf", "views": [view]} for view in VIEWS}
    classifiers |= {"-first": {"type": "mkl", "without": VIEWS[:1]}}
    folds = [np.isin(groups, own) for _ in range(2) for own in rng.permutation(10).reshape(5, 2)]
    rows, predicted, weights = [], [], []
    for name, skill in zip(classifiers, [0, 3, 3, 0, 0], strict=True):
        for split, is_test in enumerate(folds):
            test = predictions.TestSet.of(data, np.flatnonzero(is_test))
            scores = skill * (2.0 * test.labels - 1) + (name != "majority") * rng.normal(size=8)
            prediction = predictions.Prediction(test, (scores > 0).astype("u1"), scores[:, None])
            row = {"dataset": "d", "classifier": name, "repeat": split // 5, "fold": split % 5}
            row |= {metric: prediction.measure(metric) for metric in ("accuracy", "auc")}
            row |= {"n_selected": None, "n_train": 32, "n_test": 8, "fit_seconds": 0.1}
            rows.append(row | {"converged": True, "chosen": None, "status": "ok", "caveat": ""})
            predicted.append(prediction)
            weights.append(Weights(np.array(VIEWS), np.array([[3, 1]])) if name == "mkl" else None)
    config = {"name": "x", "description": TITLE, "classifiers": classifiers, "comparison": True}
    config |= {"evaluation": {"folds": 5, "repeats": 2}, "figures": ["kernel_weights", "confusion"]}
    source = {"name": "d", "shape": [40, 2], "fingerprint": "0", "views": dict.fromkeys(VIEWS, 1)}
    record = {"format_version": 1, "axes": [], "metrics": ["accuracy", "auc"], "data": [source]}
    return Results(config, pd.DataFrame(rows).convert_dtypes(), record, {}, predicted, weights)
