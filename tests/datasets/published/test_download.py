import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from r2mkl.core.errors import InputError
from r2mkl.datasets.published.catalogue import Entry
from r2mkl.datasets.published.download import download

BODY = b"1,2,x\n" * 50_000


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Download from a loopback server that first shows each of the given faults."""
    faults = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = faults.pop(0) if faults else 200
            if fault == "no answer":
                return
            self.send_response(200 if fault == "half" else fault)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({200: BODY, "half": BODY[: len(BODY) // 2]}.get(fault, b""))

        def log_message(self, *_):
            pass

    def fetch(*planned, checksum=None):
        faults.extend(planned)
        url = f"http://127.0.0.1:{http.server_port}/set.csv"
        return download(Entry("set", "", "", "", url, checksum), tmp_path / "set")

    monkeypatch.delenv("R2MKL_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield fetch
        http.shutdown()


@pytest.mark.parametrize("checksum", [None, f"md5:{hashlib.md5(BODY).hexdigest()}"])
@pytest.mark.parametrize("fault", [429, 500, 503, "no answer", "half"])
def test_a_passing_fault_is_retried_after_a_pause(fetch, pauses, fault, checksum):
    path = fetch(fault, fault, checksum=checksum)
    assert path.read_bytes() == BODY
    assert list(path.parent.iterdir()) == [path]
    assert pauses == [1, 2]


@pytest.mark.parametrize(("fault", "n_pauses"), [(404, 0), (403, 0), (503, 4), ("half", 4)])
def test_a_lasting_fault_leaves_no_file(fetch, pauses, tmp_path, fault, n_pauses):
    with pytest.raises(InputError, match=r"could not download set.*save it as"):
        fetch(*[fault] * 9)
    assert not list((tmp_path / "set").iterdir())
    assert len(pauses) == n_pauses
