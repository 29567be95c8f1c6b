from dataclasses import replace

from r2mkl.experiment.cache import Cache
from r2mkl.experiment.results import load_results
from r2mkl.report import build
from tests.report.test_report import store


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_same_results_are_drawn_once_and_other_results_anew(tmp_path, monkeypatch):
    drawn, draw = [], build.accuracy_figure
    monkeypatch.setattr(build, "accuracy_figure", lambda rows: drawn.append(1) or draw(rows))
    first, again, other, plain = (tmp_path / name for name in "abcd")
    build.write_report(store(first, {}), Cache())
    results = load_results(first)
    replace(results, record=results.record | {"seconds": 5}).save(again)
    build.write_report(again, Cache())
    assert len(drawn) == 1

    build.write_report(store(other, {"accuracy": 0.6}), Cache())
    assert contents(other)["accuracy.png"] != contents(first)["accuracy.png"]
    results.save(plain)
    build.write_report(plain)
    for name in ("accuracy.png", "accuracy.pdf", "report.html"):
        assert contents(again)[name] == contents(plain)[name]
