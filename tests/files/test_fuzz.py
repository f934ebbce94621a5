import collections
import runpy
from pathlib import Path


def test_damaged_tables_give_rows_or_a_one_line_refusal(tmp_path):
    outcome = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "fuzz_tables.py")["outcome"]
    counts = collections.Counter(outcome(seed, tmp_path) for seed in range(400))
    assert min(counts["rows"], counts["refused"]) > 80
