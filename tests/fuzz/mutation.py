"""A small seeded fuzzer. `R2MKL_FUZZ=50 pytest tests/fuzz` runs fifty times as many rounds.

A parser survives if it gives a result or an `InputError`. What it does not survive is mended, and
kept as a test beside that parser's others.
"""

import copy
import io
import os
import random
import re
import traceback
import zipfile

from r2mkl import InputError

EFFORT = int(os.environ.get("R2MKL_FUZZ", "1"))
WORDS = [
    *("", " ", "0", "-1", "1", "2", "0.5", "1e999", "nan", "inf", "9" * 12, "9" * 30, "9" * 5000),
    *("1,5", "1..3", "²", "٣", "é", "\ufeff", "\0", "null", "true", "[]", "{}", "last", "first"),
    *"\n\r\t,;:\"'#%@&*!?[]{}<>=~\\/-.",
]
VALUES = [
    *(None, True, False, -1, 0, 1, 2, 3, 1000, 0.5, 1e300, "", "x", "1..3", "~x/y.npy", "views"),
    *([], [0], [[]], ["x"], [1, 2], {}, {"x": 1}, {1: {}}, {"tune": [1]}, {"by": "x", 1: 1}),
]


def mutated_bytes(rng, data):
    at, length = rng.randrange(len(data) + 1), rng.choice([1, 1, 1, 2, 4, 30])
    extreme = bytes([rng.choice([0, 1, 127, 128, 255])]) * length
    piece = data[rng.randrange(len(data) + 1) :][:length]
    tail = rng.choice([data[at + length :]] * 8 + [data[at:], b""])
    return data[:at] + rng.choice([rng.randbytes(length), extreme, piece, b""]) + tail


def mutated_text(rng, text):
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = rng.choice([re.findall(r"[\w.]+|\W", text)] * 2 + [text.splitlines(True)]) or [""]
        at = rng.randrange(len(parts))
        new = rng.choice([rng.choice(WORDS), rng.choice(WORDS), rng.choice(parts), ""])
        parts[at : rng.choice([at, at + 1, at + 1, at + 1, at + 3, len(parts)])] = [new]
        text = "".join(parts)
    return text


def mutated_tree(rng, tree):
    """Replace or remove one part of nested lists and mappings."""
    tree = copy.deepcopy(tree)
    places = list(_places(tree))
    (parent, key), (other, its_key) = rng.choice(places), rng.choice(places)
    if rng.random() < 0.15:
        del parent[key]
    else:
        parent[key] = copy.deepcopy(rng.choice([rng.choice(VALUES)] * 2 + [other[its_key]]))
    return tree


def _places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from _places(tree[key])


def mutated_file(rng, data):
    """Mostly change a text as text, and an archive's member so that its checksum still holds."""
    if rng.random() < 0.2:
        return mutated_bytes(rng, data)
    if data.startswith(b"PK\3\4"):
        members = members_of(data)
        name = rng.choice(list(members))
        return zipped(members | {name: mutated_file(rng, members[name])})
    try:
        return mutated_text(rng, data.decode()).encode()
    except UnicodeDecodeError:
        return mutated_bytes(rng, data)


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def fuzz(attempt, n_rounds, naming=""):
    """Call `attempt` with seeded generators. Every refusal must hold the text `naming`."""
    faults = {}
    for seed in range(n_rounds * EFFORT):
        try:
            attempt(random.Random(seed))
        except InputError as error:
            if naming not in str(error):
                faults.setdefault("unnamed", f"seed {seed}: {error}"[:300])
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [f"{each.filename}:{each.lineno}" for each in frames if "r2mkl" in each.filename]
            faults.setdefault(str(ours[-2:]), f"seed {seed}: {error!r}"[:300])
    assert not faults, "\n".join(f"{fault} at {place}" for place, fault in faults.items())
