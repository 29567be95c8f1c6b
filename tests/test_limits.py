"""Small files that stand for vast ones. One child process reads them all, with little memory."""

import gzip
import io
import json
import os
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import soundfile
from pyarrow import parquet
from scipy.io import savemat

from r2mkl import InputError
from r2mkl.core import limits
from r2mkl.datasets.published.download import unpack
from r2mkl.datasets.speech.alignments import read_alignment
from tests.datasets.tables.sheets.test_formats import dumped, workbook
from tests.fuzz.mutation import members_of, zipped

ROOT = Path(__file__).parents[1]
SPARE = 300_000_000  # what the child may take, once it has imported all it needs
CHILD = f"""
import json, resource, sys
import openpyxl, psutil, pyarrow.parquet, scipy.io, sklearn.datasets
import r2mkl.datasets.npz, r2mkl.experiment.presets, r2mkl.persistence.model_file
from click.testing import CliRunner
from r2mkl.cli.main import main

cap = psutil.Process().memory_info().data + {SPARE}
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
lines = json.load(sys.stdin)
results = {{name: CliRunner().invoke(main, line.split()) for name, line in lines.items()}}
json.dump({{name: [each.exit_code, each.stderr] for name, each in results.items()}}, sys.stdout)
"""
CONFIG = "dataset: iris\nclassifiers: r2svm\n"


def claiming(size, *names):
    """A zip file whose members would unpack to `size` bytes each, by its directory."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, bytes(1000))
            archive.getinfo(name).file_size = size
    return file.getvalue()


def npy_header(shape, code="<f8"):
    header = {"descr": code, "fortran_order": False, "shape": shape}
    return dumped(lambda file: np.lib.format.write_array_header_1_0(file, header))


def sheet(rows):
    members, name = members_of(workbook(Data=[["a"]])), "xl/worksheets/sheet1.xml"
    return zipped(members | {name: re.sub(b"<row.*</row>", rows.encode(), members[name])})


def parquet_of(column):
    table = pa.table({"x": column})
    return dumped(lambda file: parquet.write_table(table, file, store_schema=False))


def matlab_cell():
    packed = zlib.compress(struct.pack("<II", 14, 2**31) + bytes(1000))
    header = dumped(lambda file: savemat(file, {}))
    return header + struct.pack("<II", 15, len(packed)) + packed


def png(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99)))


def endless_flac():
    data = dumped(lambda file: soundfile.write(file, np.zeros(99), 8000, format="FLAC"))
    return data[:22] + b"\xff" * 4 + data[26:]


def aliases(first, depth):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, depth)]
    return "\n".join([f"a0: &a0 {first}", *lines])


MEMORY = "GB of memory"
TABLES = {
    "rows.csv.gz": (lambda: gzip.compress(b"0,0\n" * 250_000) * 5000, MEMORY),
    "rows.zip": (lambda: claiming(10**11, "rows.csv"), MEMORY),
    "packed.xlsx": (lambda: claiming(10**11, "xl/workbook.xml"), MEMORY),
    "tall.xlsx": (lambda: sheet(f'<row r="{10**12}"><c><v>1</v></c></row>'), "a row beyond"),
    "wide.xlsx": (lambda: sheet('<row><c r="XFD1"><v>1</v></c></row>' * 20_000), MEMORY),
    "packed.npz": (lambda: claiming(10**11, "x.npy"), MEMORY),
    "shape.npz": (lambda: zipped({"x.npy": npy_header((10**6, 10**6))}), MEMORY),
    "shape.npy": (lambda: npy_header((10**6, 10**6)), MEMORY),
    "weightless.npy": (lambda: npy_header((2, 10**7), "<U0"), MEMORY),
    "index.libsvm": (lambda: "1 1:1\n0 2000000000:1\n", MEMORY),
    "weights.libsvm": (lambda: "1 1:1\n0 20000000:1\n", MEMORY),
    "nulls.parquet": (lambda: parquet_of(pa.nulls(10**7, pa.int8())), MEMORY),
    "texts.parquet": (
        lambda: parquet_of(pa.DictionaryArray.from_arrays([0] * 10**4, ["x" * 10**6])),
        MEMORY,
    ),
    "cell.mat": (matlab_cell, MEMORY),
    "zeros.arff": (lambda: f"@attribute a {{{'x' * 10**5}}}\n@data\n" + "{}\n" * 10**5, MEMORY),
}
CONFIGS = {
    "aliases.yaml": (lambda: aliases("x", 12), "more than 100,000 values"),
    "texts.yaml": (lambda: aliases("x" * 10**4, 6), "more than 10,000,000 characters"),
    "deep.yaml": (lambda: "a: " + "[" * 60 + "]" * 60, "line 1: values are nested too deeply"),
    "cycle.yaml": (lambda: "a: &a [*a]", "line 1: values are nested too deeply"),
    "long.yaml": (lambda: CONFIG + "#" * 10**6, "exceeds the limit of 1 MB"),
    "range.yaml": (lambda: CONFIG + f"sweep: {{n_layers: 1..{10**12}}}", "than 10,000 values"),
    "ranges.yaml": (lambda: CONFIG + f"sweep: {{C: {['1..9999'] * 999}}}", "than 10,000 values"),
    "grid.yaml": (lambda: CONFIG + "sweep: {C: 1..999, beta: 1..999}", "than 10,000 points"),
}
BOMBS = {
    **{name: (f"inspect {name}", *case) for name, case in TABLES.items()},
    **{name: (f"run {name}", *case) for name, case in CONFIGS.items()},
    "packed.model": ("predict packed.model x", lambda: claiming(10**11, "model.json"), MEMORY),
    "vast/a/vast.png": ("inspect vast", lambda: png(10**5), "exceeds limit"),
    "huge/a/huge.png": ("inspect huge", lambda: png(13_000), "exceed the limit of 150,000,000"),
    "large/a/large.png": ("inspect large", lambda: png(9000), MEMORY),
    "talk/a.flac": ("inspect talk", endless_flac, MEMORY),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bombs")
    files = {name: make() for name, (_, make, _) in BOMBS.items()}
    files |= {"talk/a.phn": "0 9 a", "talk/b.phn": "0 9 a", "talk/b.flac": endless_flac()}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    child = subprocess.run(
        [sys.executable, "-c", CHILD],
        input=json.dumps({name: line for name, (line, _, _) in BOMBS.items()}),
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "R2MKL_CACHE": str(folder)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(child.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_by_name_before_the_memory_runs_out(outcomes, name):
    status, message = outcomes[name]
    assert status == 2, message
    assert name in message
    assert BOMBS[name][2] in message


def test_an_archive_that_would_fill_the_disk_writes_nothing(tmp_path):
    member = tarfile.TarInfo("set/zeros")
    member.size = limits.ARCHIVE_BYTES + 1
    (archive := tmp_path / "set.tar").write_bytes(member.tobuf() + bytes(1024))
    with pytest.raises(InputError, match="unpacked, exceeds the limit of 20,000 MB"):
        unpack(archive, "set")
    assert not list(tmp_path.rglob("zeros"))


@pytest.mark.parametrize("link", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_an_archive_cannot_write_through_a_link(tmp_path, link):
    (outside := tmp_path / "outside").write_text("mine")
    (archive := tmp_path / "data" / "set.tar").parent.mkdir()
    with tarfile.open(archive, "w") as tar:
        member = tarfile.TarInfo("set/door")
        member.type, member.linkname = link, str(outside)
        tar.addfile(member)
        tar.addfile(tarfile.TarInfo("set/door"), io.BytesIO())
    with pytest.raises(InputError, match="damaged"):
        unpack(archive, "set")
    assert outside.read_text() == "mine"


def test_texts_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 1000)
    (path := tmp_path / "a.phn").write_text("0 0 a\n" * 200)
    with pytest.raises(InputError, match=r"a\.phn: it exceeds the limit"):
        read_alignment(path, 8000, 1.0, None)


def test_the_manual_gives_every_limit():
    page = (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            stated = f"{value // 10**6:,} MB" if name.endswith("_BYTES") else f"{value:,}"
            assert re.search(rf"\| {stated}\b.*`{name}`", page), name
