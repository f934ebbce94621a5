"""The low helpers that every layer relies on."""

import pytest

import graphstream as gs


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
