"""The low helpers that every layer relies on."""

import numpy as np
import pytest

import graphstream as gs
from graphstream.numeric.blas import inverse_root


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"earlier")
    with pytest.raises(TypeError), gs.atomic_write(path) as file:
        file.writelines([b"half", None])
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_keeps_the_earlier_files_permissions(tmp_path):
    path = tmp_path / "file"
    path.touch(0o600)
    mode = path.stat().st_mode
    with gs.atomic_write(path, durable=True) as file:
        file.write(b"later")
    assert (path.read_bytes(), path.stat().st_mode) == (b"later", mode)


def test_the_inverse_root_multiplies_to_the_inverse():
    matrix = np.array([[4, 1], [1, 3]], np.float32)
    root = np.triu(matrix)
    inverse_root(root)
    np.testing.assert_allclose(root @ root.T, np.linalg.inv(matrix), rtol=1e-5)


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(np.linalg.LinAlgError, match="spotrf"):
        inverse_root(np.array([[1, 2], [0, 1]], np.float32))
