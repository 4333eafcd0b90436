import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from app.errors import InvalidData
from app.store.archive import read_archive, write_archive

MANIFEST = '{"semifit_format": 1, "sections": {"s": null}}'


def archive_of(array):
    write_archive({"s": ({"tree": [1]}, {"a": array})}, file := io.BytesIO())
    return file


def zip_of(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def npy_header(descr, shape):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


@settings(derandomize=True, deadline=None)
@given(
    hnp.arrays(
        st.sampled_from(["?", "u1", "i8", "f2", "f4", "f8"]),
        hnp.array_shapes(min_dims=0, min_side=0),
    ),
    st.booleans(),
)
def test_arrays_come_back_as_they_were(array, transpose):
    array = array.T if transpose else array
    tree, arrays = read_archive(archive_of(array))["s"]
    assert tree == {"tree": [1]}
    np.testing.assert_array_equal(arrays["a"], array, strict=True)
    assert arrays["a"].flags.writeable and arrays["a"].flags.aligned


def test_any_changed_byte_is_refused_or_harmless():
    array = np.arange(6.0)
    intact, refusals = archive_of(array).getvalue(), 0
    for position in range(len(intact)):
        damaged = bytearray(intact)
        damaged[position] ^= 0x5A
        try:
            tree, arrays = read_archive(io.BytesIO(damaged))["s"]
        except InvalidData:
            refusals += 1
        else:
            assert tree == {"tree": [1]}
            assert all((found == array).all() for found in arrays.values())
    assert refusals > array.nbytes


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (io.BytesIO(b"a,b\n1,2\n"), "not a zip"),
        (zip_of({"other": ""}), "manifest.json"),
        (zip_of({"manifest.json": '{"semifit_format": 99}'}), "version 99"),
        (zip_of({"manifest.json": MANIFEST}, zipfile.ZIP_DEFLATED), "compressed"),
        (zip_of({"manifest.json": MANIFEST, "s/a.npy": npy_header("|O", (1,))}), "numbers"),
        (zip_of({"manifest.json": MANIFEST, "s/a.npy": npy_header("<f8", (10**12,))}), "shape"),
    ],
)
def test_foreign_files_are_refused_by_cause(file, cause):
    with pytest.raises(InvalidData, match=cause):
        read_archive(file)
