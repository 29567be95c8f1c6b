from dataclasses import replace

from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.results.files import load_results
from r2mkl.report import build
from r2mkl.report.figures import accuracy as accuracy_figure
from tests.report.test_report import store


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_same_results_are_drawn_once_and_other_results_anew(tmp_path, monkeypatch):
    drawn, draw = [], accuracy_figure.accuracy_figure
    monkeypatch.setattr(
        accuracy_figure, "accuracy_figure", lambda rows: drawn.append(1) or draw(rows)
    )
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


def test_the_vector_copy_embeds_truetype_fonts_and_no_image(tmp_path):
    build.write_report(store(tmp_path, {}))
    pdf = (tmp_path / "accuracy.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert not [name for name in (b"/Type3", b"/Subtype /Image", b"/CreationDate") if name in pdf]


def test_drawing_needs_none_of_the_files_that_the_results_name(tmp_path):
    results = load_results(store(tmp_path / "first", {}))
    config = results.config | {"dataset": {"source": "table", "path": "elsewhere.npy"}}
    replace(results, config=config).save(tmp_path / "moved")
    build.write_report(tmp_path / "moved", Cache())
    assert (tmp_path / "moved" / "accuracy.png").is_file()
