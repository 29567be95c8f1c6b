import io
import sys

import pytest

from r2mkl.cli.main import main


class Output(io.BytesIO):
    is_terminal = False

    def isatty(self):
        return self.is_terminal


@pytest.mark.parametrize(
    ("encoding", "is_terminal", "expected"),
    [
        ("cp1252", False, "é腫".encode()),
        ("ascii", False, "é腫".encode()),
        ("cp1252", True, b"\xe9\\u816b"),
    ],
)
def test_files_get_utf8_and_a_terminal_gets_stand_ins(
    monkeypatch, tmp_path, encoding, is_terminal, expected
):
    monkeypatch.setenv("R2MKL_CACHE", str(tmp_path / "é腫"))
    output = Output()
    output.is_terminal = is_terminal
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding))
    main(["cache", "info"], standalone_mode=False)
    assert expected in output.getvalue()
