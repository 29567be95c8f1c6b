from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples" / "compare.ipynb"


def test_the_example_notebook_runs_and_shows_its_report(monkeypatch, tmp_path):
    nbclient = pytest.importorskip("nbclient", reason="needs the development dependencies")
    import nbformat

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, timeout=600, kernel_name="python3")
    shown = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])]
    assert any("On the test cohort" in each.get("text/html", "") for each in shown)
    assert any("image/png" in each for each in shown)
    assert [path.name for path in Path().iterdir()] == ["results"]
