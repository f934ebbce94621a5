import subprocess
import sys

import psutil
import pytest

import graphstream as gs
from graphstream.numeric import limits

CAPPED = """
import resource, psutil, numpy as np, pandas as pd, graphstream as gs
from graphstream import registry
learners = [registry.create("learner", name) for name in ("svarm", "gradient", "laplacian")]
frame = pd.DataFrame(np.random.default_rng(0).standard_normal((3, 8000)))
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 300_000_000,) * 2)
for learner in learners:
    try:
        learner.learn_many(frame)
    except gs.GraphstreamError as error:
        print(learner.n_rows, error)
"""

READING = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (16 << 30,) * 2)
import graphstream as gs, pyarrow
gs.open_source(sys.argv[1]).to_frame()
print(pyarrow.default_memory_pool().backend_name)
"""


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    limits._fixed_caps.cache_clear()
    yield tmp_path
    limits._fixed_caps.cache_clear()


def test_what_cannot_fit_the_machine_is_refused_with_the_estimate_and_the_alternative():
    with pytest.raises(
        gs.GraphstreamError, match=r"9,000 nodes need about 1,000,000.00 GB.*Use less\.$"
    ):
        limits.check_size(9000, 10**15, "Use less.")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/mine", {"jobs/mine/memory.max": "max", "jobs/memory.max": "CAP"}),
        ("0::/not/mounted/here", {"memory.max": "CAP"}),
        ("5:cpu:/\n4:memory:/mine", {"memory/mine/memory.limit_in_bytes": "CAP"}),
    ],
)
def test_a_containers_cap_is_respected(cgroups, membership, files):
    cap = psutil.Process().memory_info().rss + 200_000_000
    for name, text in (files | {"membership": membership}).items():
        (cgroups / name).parent.mkdir(parents=True, exist_ok=True)
        (cgroups / name).write_text(text.replace("CAP", str(cap)) + "\n")
    limits.check_size(10, 100_000_000, "")
    with pytest.raises(gs.GraphstreamError, match="container's memory cap leaves"):
        limits.check_size(10, 300_000_000, "")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_every_learner_refuses_at_once_under_a_cap_on_address_space():
    lines = subprocess.run(
        [sys.executable, "-c", CAPPED], capture_output=True, text=True, check=True
    ).stdout
    assert [
        line.startswith("0 8,000 nodes need") and "ulimit -v" in line for line in lines.splitlines()
    ] == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_under_a_cap_on_address_space_a_table_is_read_without_arrows_reserve(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n1,-2\n-3,4\n")
    command = [sys.executable, "-c", READING, tmp_path / "rows.csv"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "system\n"
