import runpy

import numba

MODULE = """
from r2mkl.core.compiled import compiled

@compiled()
def twice(x):
    return 2 * x
"""


def test_a_loop_compiles_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "loops.py").write_text(MODULE)
    (not_a_folder := tmp_path / "__pycache__").touch()  # stops root too
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(not_a_folder))
    twice = runpy.run_path(str(tmp_path / "loops.py"))["twice"]
    assert twice(21) == 42
    assert twice.stats.cache_path is None
