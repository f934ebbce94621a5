"""Short, seeded runs of the evidence scripts."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def run(script, *arguments):
    done = subprocess.run(
        [sys.executable, BENCHMARKS / script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [line.strip("| ").split(" | ") for line in done.stdout.strip().splitlines()[2:]]


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_killed_runs_resume_to_the_uninterrupted_history():
    assert [int(kills) >= 3 for _, kills, *_ in run("kills.py", "9")] == [True] * 3


def test_a_hostile_stream_wears_no_learner_out():
    assert [finite for _, _, finite, *_ in run("endurance.py", "30000")] == ["yes"] * 3


def test_a_damaged_file_gives_the_right_result_or_a_clear_error():
    assert [int(errors) > 0 for _, _, errors, *_ in run("fuzz_store.py", "60")] == [True] * 5


def test_daily_jobs_on_untidy_data_end_as_a_clean_run():
    rows = run("daily_jobs.py", "16", "0", "laplacian")
    assert [int(faults) > 3 for _, _, faults, *_ in rows] == [True] * 3
