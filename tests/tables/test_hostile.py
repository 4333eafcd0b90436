"""Limits, bombs and fuzzing: the only outcomes are a table or a clean refusal."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from app.errors import LimitExceeded, SemifitError
from app.tables import Limits, parse_json
from tests.tables.samples import csv_text, dense, saved
from tests.tables.test_formats import CLEAN, SAME, workbook

# Reads each file under a cap on private memory, and prints the refusal and its CPU time.
CAPPED = """
import json, pathlib, resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
from app.errors import SemifitError
from app.tables import *
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    start = time.process_time()
    try:
        read_dataset(Uploads(File(path, path.name)), ReadOptions(), Limits())
    except SemifitError as error:
        print(json.dumps([path.name, str(error), time.process_time() - start]), flush=True)
"""


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def npy_header(shape, dtype="<f8"):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def bombs():
    terabytes = npy_header((10**9, 1000))
    parts = unzipped(workbook([["v", "y"], [1, "a"]]))
    sheet = "xl/worksheets/sheet1.xml"
    corner = parts[sheet].replace(b'r="B2"', b'r="XFD1048576"')
    text = pl.select(v=pl.repeat("x" * 100_000, 100_000, dtype=pl.Categorical), y=pl.lit("a"))
    lists = pl.DataFrame({"v": np.zeros((1000, 20_000), np.int8)})
    wide = {"data": [1.0], "indices": [0], "indptr": [0, 1], "shape": [1, 10**12]}
    return {
        "gzip": (gzip.compress(b"0," * (1 << 24)) * 300, "expands"),
        "gzip twice": (gzip.compress(gzip.compress(b"0," * (1 << 20)) * 5000), "gzipped twice"),
        "short rows": (",".join(f"c{n}" for n in range(5000)) + "\n1" * 10**6, "expands"),
        "one long line": (gzip.compress(b"0," * 10**7), "columns"),
        "lying npy": (terabytes, "claims 8,000,000,000,000 bytes"),
        "lying npz": (zipped({"X.npy": terabytes}), "claims 8,000,000,000,000 bytes"),
        "rows of nothing": (npy_header((10**12, 0)), "rows"),
        "npz of zeros": (zipped({"X.npy": npy_header((10**7, 1)) + bytes(8 * 10**7)}), "expands"),
        "wide sparse": (saved(np.savez, **wide), "features"),
        "objects": (saved(np.savez, X=np.array([{}, []], object)), "object array"),
        "deep json": ("[" * 10**6, "nested deeper"),
        "deep json lines": ('{"v": 1}\n' + '{"v":' * 10**5, "nested deeper"),
        "a key a row": (json.dumps([{f"k{n}": 1} for n in range(50_000)]), "expands"),
        "xlsx corner": (zipped(parts | {sheet: corner}), "expands"),
        "xlsx one text": (workbook([["x" * 30_000] * 100] * 30), "expands"),
        "parquet one text": (saved(text.write_parquet), "expands"),
        "parquet zeros": (saved(lists.write_parquet), "expands"),
    }


def test_bombs_are_refused_within_two_seconds_and_two_gigabytes(tmp_path):
    cases = bombs()
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    run = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    refusals = {name: rest for name, *rest in map(json.loads, run.stdout.splitlines())}
    for name, (_, cause) in cases.items():
        message, seconds = refusals[name]
        assert cause in message.removeprefix(name)
        assert seconds < 2, name


@pytest.mark.parametrize("limit", ["rows", "columns", "classes"])
def test_a_limit_names_its_setting(read, limit):
    with pytest.raises(LimitExceeded, match=f"SEMIFIT_MAX_{limit.upper()}"):
        replace(read, limits=Limits(**{limit: 2}))(CLEAN, target="kind")


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text('[]{}"\\ 1.,-aé\0', max_size=6)
    | st.sampled_from(["2024-01-31", "NA", "1,250", "[1, 2]", "so many words in here"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("vV y"), inner),
    max_leaves=6,
)


def depth(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, inner), default=0) if isinstance(value, list | dict) else 0


@settings(derandomize=True, deadline=None)
@given(json_values, st.integers(0, 3))
def test_json_depth_is_exact_whatever_the_strings_hold(value, most):
    try:
        parse_json(json.dumps(value).encode(), "body", Limits(json_depth=most))
    except LimitExceeded:
        assert depth(value) > most
    else:
        assert depth(value) <= most


def survives(action):
    with suppress(SemifitError):
        assert np.isfinite(dense(action().X)).all()


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.tuples(json_values, json_values), min_size=2, max_size=3),
    st.sampled_from([None, "number", "boolean", "category", "text", "date", "vector"]),
)
def test_fuzzed_json_values(read, pairs, kind):
    types = {"v": kind} if kind else {}
    rows = [{"v": v, "w": n / 2, "y": "ab"[n % 2]} for n, (v, _) in enumerate(pairs)]
    survives(lambda: read(rows, column_types=types))
    survives(lambda: read(rows, column_types=types).encode([{"v": pairs[0][1], "w": 1}]))
    survives(lambda: read([{"v": 1.5, "y": y} for _, y in pairs]))
    survives(lambda: read([v for v, _ in pairs], labels=[0, 1]))
    survives(lambda: read(json.dumps(pairs[0][0])))


X = sparse.random_array((6, 4), density=0.5, format="csr", rng=0)
SEEDS = {
    "csv": CLEAN.encode(),
    "short csv": b'v;w;kind\n"1,5";2024-01-02;a\n2;;b\n',
    "utf-16": SAME["unicode text"],
    "gzip": SAME["gzip"],
    "json": SAME["json split"].encode(),
    "json lines": SAME["json lines"].encode()[:400].rpartition(b"\n")[0],
    "parquet": SAME["parquet"],
    "xlsx": SAME["xlsx"],
    "npy": saved(np.save, np.eye(3)),
    "npz": saved(np.savez, X=np.eye(3), y=list("aba")),
    "csr": saved(
        np.savez, **{k: getattr(X, k) for k in ("data", "indices", "indptr", "shape")}, y=[0, 1] * 3
    ),
}
PIECES = [bytes([byte]) for byte in b',;\t\n\r"\0 .-9e[]{}\xff\x80'] + [b"", b"99999999999", b"NA"]


def mutated(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.7:  # past the archive's checksums
        with suppress(zipfile.BadZipFile):
            members = unzipped(content)
            name = rng.choice([name for name in members if "theme" not in name])
            return zipped(members | {name: mutated(members[name], rng)})
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content) + 1)
        piece = PIECES[rng.integers(len(PIECES))] if rng.random() < 0.7 else rng.bytes(1)
        content = content[:at] + piece + content[at + rng.choice([0, 1, 1, 1, 8]) :]
    return content


@pytest.mark.parametrize("kind", SEEDS)
def test_fuzzed_files(read, kind, rounds=60, seed=0):
    rng, model = np.random.default_rng(seed), read(csv_text(), target="kind", id_column="id")
    for _ in range(rounds):
        content = mutated(SEEDS[kind], rng)
        survives(lambda content=content: read(content, target="kind"))
        survives(lambda content=content: model.encode(content))
