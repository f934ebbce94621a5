"""Every speed benchmark, as Markdown tables.

Each section runs in a process of its own, on one core unless it says two. Exits 1 if a section
fails. A missed target is a result, and no failure.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

SECTIONS = {
    "targets": "suite.targets:main",
    "interfaces": "suite.interfaces:main",
    "sizes": "suite.sizes:main",
    "peers": "suite.peers:main",
    "machine": "suite.machine:main",
    "sources": "suite.sources:main",
    "tables": "tables:main",
    "measures": "suite.measures:main",
    "views": "views:main",
    "laplacian": "laplacian_speed:forms,consistency,joint",
    "gradient": "gradient:speed,plugins",
    "eeg": "eeg:main",
    "store": "store:main",
}


def run(name, data):
    """Whether the section ran to its end."""
    module, functions = SECTIONS[name].split(":")
    calls = "; ".join(f"{module}.{function}()" for function in functions.split(","))
    code = f"import logging, {module}; logging.disable(logging.WARNING); {calls}"
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    settings = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    # Without cached bytecode, start-up would be the time of Python's compiler.
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"\n## {name}", flush=True)
    start = time.perf_counter()
    process = subprocess.run([sys.executable, "-c", code, data], env=settings, check=False)
    passed = process.returncode == 0
    outcome = "took" if passed else "FAILED after"
    print(f"\nThe section {outcome} {time.perf_counter() - start:.0f} s.", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    listing = ", ".join(SECTIONS)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"by default all of {listing}"
    )
    parser.add_argument(
        "--data", default="../shared/data", metavar="FOLDER", help="real prices and EEG"
    )
    given = parser.parse_args()
    for name in set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}. Choose among {listing}.")
    passed = [run(name, given.data) for name in given.sections or SECTIONS]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
