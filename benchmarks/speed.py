"""Every speed benchmark, as Markdown tables.

Each section runs in a process of its own, on one core unless it says two. Exits 1 if a section
fails. The section `targets` is one table, whose parts also run by name.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from timing import header

TARGETS = {
    "job": "suite.jobs:default_job",
    "snapshots": "suite.jobs:laplacian_job",
    "cores": "suite.jobs:two_cores",
    "monitor": "suite.jobs:monitor",
    "large": "suite.jobs:large_network",
    "recording": "suite.jobs:recording",
    "var": "suite.jobs:spillover_tables",
    "batch": "suite.starts:batch",
    "compiling": "suite.starts:compiling",
    "start": "suite.starts:start_up",
    "rows": "suite.steps:rows,pipelines",
    "solves": "suite.steps:solves",
    "command": "suite.steps:commands",
}
SECTIONS = {
    "interfaces": "suite.interfaces:main",
    "sizes": "suite.sizes:main",
    "peers": "suite.peers:main",
    "machine": "suite.machine:main",
    "sources": "suite.sources:main",
    "tables": "tables:main",
    "measures": "suite.measures:main",
    "views": "views:main",
    "laplacian": "laplacian_speed:structures,consistency,joint",
    "gradient": "gradient:speed,plugins",
    "eeg": "eeg:main",
    "store": "store:main",
}


def run(entry, given):
    """Whether the functions ran to their end."""
    module, functions = entry.split(":")
    calls = "; ".join(f"{module}.{function}()" for function in functions.split(","))
    code = f"import logging, {module}; logging.disable(logging.WARNING); {calls}"
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    settings = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "BENCHMARK_VERDICTS": "yes" if given.verdicts else "",
        "BENCHMARK_RELEASE": given.release,
    }
    # Without cached bytecode, start-up would be the time of Python's compiler.
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    process = subprocess.run([sys.executable, "-c", code, given.data], env=settings, check=False)
    passed = process.returncode == 0
    outcome = "took" if passed else "FAILED after"
    if given.verdicts or not passed:
        print(f"{entry} {outcome} {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    return passed


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    known = ["targets", *TARGETS, *SECTIONS]
    listing = ", ".join(known)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"by default all of {listing}"
    )
    parser.add_argument(
        "--data", default="../shared/data", metavar="FOLDER", help="real prices and EEG"
    )
    parser.add_argument(
        "--release",
        default="",
        metavar="FOLDER",
        help="a checkout of an earlier release, to compare batch and compiling with",
    )
    parser.add_argument(
        "--verdicts", action="store_true", help="add each target, and whether it is met"
    )
    given = parser.parse_args()
    for name in set(given.sections) - set(known):
        parser.error(f"there is no section {name!r}. Choose among {listing}.")
    return given


def main():
    given = parse()
    names = given.sections or ["targets", *SECTIONS]
    parts = [part for part in TARGETS if part in names or "targets" in names]
    passed = []
    if parts:
        print("\n## targets")
        verdicts = ["Target", "Verdict"] if given.verdicts else []
        header("Work", "Ours", "Measure", "Result", *verdicts)
        passed += [run(TARGETS[part], given) for part in parts]
    for name in filter(SECTIONS.__contains__, names):
        print(f"\n## {name}", flush=True)
        passed.append(run(SECTIONS[name], given))
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
