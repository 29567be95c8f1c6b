import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from r2mkl.core.errors import InputError
from r2mkl.experiment.config.figures import FIGURES, FigureSpec
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.run import run_plan
from r2mkl.report.build import write_report
from r2mkl.report.figures.panels import PanelDrawing
from r2mkl.report.figures.plot import Plot

CONFIG = "{dataset: iris, classifiers: majority, figures: [%s]}"
OUT = Path("out")


def draw_sizes(data):
    figure = Figure((1, 1))
    figure.add_subplot().plot(data.results.table["n_test"])
    return figure


def size_numbers(results):
    return results.table[["n_train", "n_test"]]


def count_guesses(classifier, X, y):
    return {"counts": np.unique(classifier.fit(X, y).predict(X), return_counts=True)[1]}


SIZES = Plot("The sizes of the splits.", draw_sizes)
GUESSES = Plot("Guesses.", PanelDrawing(lambda axes, found: axes.plot(found["counts"])).of_probe)


@pytest.fixture
def run_with(write_config, monkeypatch):
    def run(name, spec):
        monkeypatch.setitem(FIGURES, name, spec)
        run_plan(make_plan(load_config(write_config(CONFIG % name)))).save(OUT)
        write_report(OUT)
        return {path.suffix for path in OUT.glob(f"{name}.*")}

    return run


def test_one_entry_adds_a_figure_of_stored_results(run_with):
    spec = FigureSpec(f"{__name__}:SIZES", numbers=f"{__name__}:size_numbers")
    assert run_with("sizes", spec) == {".png", ".pdf", ".csv"}
    assert pd.read_csv(OUT / "sizes.csv").sum(axis=1).tolist() == [150]
    assert SIZES.title in (OUT / "report.html").read_text(encoding="utf-8")


def test_one_that_looks_into_a_model_adds_its_probe(run_with):
    spec = FigureSpec(f"{__name__}:GUESSES", ["model"], probe=f"{__name__}:count_guesses")
    assert run_with("guesses", spec) == {".png", ".pdf", ".npz"}
    results = load_results(OUT)
    assert results.panels["guesses"]["majority"]["counts"].tolist() == [results.table["n_train"][0]]


def test_a_new_figure_is_refused_where_its_need_is_not_met(run_with):
    spec = FigureSpec(f"{__name__}:SIZES", need="r2mkl.experiment.plan.figure_needs:TWO_FEATURES")
    with pytest.raises(InputError, match="'sizes' needs two features"):
        run_with("sizes", spec)


@pytest.mark.parametrize("spec", FIGURES.values(), ids=FIGURES)
def test_every_entry_locates_its_parts(spec):
    assert isinstance(resolve_name(spec.plot), Plot)
    assert all(callable(resolve_name(part)) for part in (spec.probe, spec.numbers) if part)
    assert not spec.need or resolve_name(spec.need).words
    assert bool(spec.probe) == bool({"model", "pipeline"} & set(spec.subjects))


def test_a_run_loads_no_plot(write_config):
    write_config("{dataset: moons, classifiers: majority, figures: [boundaries, confusion]}")
    script = """if True:
        import sys
        from r2mkl.experiment.config import loading
        from r2mkl.experiment.plan import planner as plan
        from r2mkl.experiment import run
        assert run.run_plan(plan.make_plan(loading.load_config("my.yaml"))).panels
        print({"matplotlib", "r2mkl.report"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
