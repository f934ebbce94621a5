import gc
import os
import subprocess
import sys

import numba
import pytest

from graphstream.numeric import compiled

LOOP = """
from graphstream.numeric.compiled import compiled

@compiled
def double(x):
    return 2 * x
"""


def test_a_loop_compiles_where_no_folder_for_the_cache_can_be_made(tmp_path):
    """A file stands where each folder would be, which stops even the superuser."""
    (tmp_path / "graphstream_locked.py").write_text(LOOP)
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked / "cache"))
    code = "from graphstream_locked import double; print(double(21))"
    options = {"cwd": tmp_path, "env": os.environ | folders, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", code], check=True, **options)
    assert done.stdout.strip() == "42"
    assert "set NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was_even_when_it_fails(collecting):
    def unsupported(x):
        return x.no_such_attribute

    unsupported.__module__ = compiled.__name__
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(numba.TypingError):
            numba.njit(unsupported)(1)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
