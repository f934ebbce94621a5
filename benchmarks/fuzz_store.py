"""Damage a store and a saved model at random, then read and resume them.

    python benchmarks/fuzz_store.py [CASES]

Each use must give the undamaged result or a one-line GraphstreamError. Exits 1 on anything else,
or on a hang.
"""

import faulthandler
import logging
import sys
import tempfile
import traceback
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from timing import header, row

import graphstream as gs
from graphstream.store import reader

OUTCOMES = ("Right result", "Clear error", "Wrong result", "Traceback")
PAGE = 4096
PAGE_HEAD = 120  # the first bytes of a page, where SQLite keeps its structure
HANG_SECONDS = 60


def damage(data, random):
    """A cut, changed bytes, a stretch zeroed or copied, or bytes put in or taken out."""
    data = bytearray(data)
    used = np.flatnonzero(np.frombuffer(data, np.uint8))
    heads = used[used % PAGE < PAGE_HEAD]
    at, other = (int(random.choice(heads if random.random() < 0.5 else used)) for _ in range(2))
    length = int(2 ** random.uniform(0, 14))
    match random.integers(7):
        case 0:
            del data[at + 1 :]  # a file of no bytes is a new store
        case 1:
            data[at : at + length] = bytes(len(data[at : at + length]))
        case 2:
            data[at : at + length] = data[other : other + length].ljust(length, b"\0")
        case 3:
            data[at : at + length] = random.bytes(random.integers(2 * length))
        case 4:
            data[at] = random.integers(256)
        case _:
            for place in random.choice(used, random.integers(1, 4)):
                data[place] ^= 1 << int(random.integers(8))
    return data


def digest(graphs):
    return [
        (graph.time, graph.nodes, graph.table["weight"].round(9).tolist(), repr(graph.events))
        for graph in graphs
    ]


def tracked(path, rows):
    learner = gs.RollingLaplacian(window=20)
    source = gs.open_source("market", nodes=8, rows=rows)
    return digest(gs.track(source, learner, store=path)), learner


USES = {
    "Read a store": ("run.db", lambda path: digest(gs.History(path))),
    "List its times": ("run.db", lambda path: list(gs.History(path).times)),
    "Read its settings": ("run.db", lambda path: reader.facts(path)["settings"]),
    "Resume it": ("run.db", lambda path: tracked(path, 110)[0]),
    "Load a model": ("model", lambda path: digest([gs.load(path).graph()])),
}


def outcome(use, path, expected):
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    try:
        return "Right result" if use(path) == expected else "Wrong result"
    except Exception as error:
        if isinstance(error, gs.GraphstreamError) and "\n" not in str(error):
            return "Clear error"
        traceback.print_exc()
        return "Traceback"
    finally:
        faulthandler.cancel_dump_traceback_later()


def main(cases=2000):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    random = np.random.default_rng(0)
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tracked(folder / "run.db", 90)[1].save(folder / "model")
        for label, (file, use) in USES.items():
            sound = (folder / file).read_bytes()
            path = folder / "damaged"
            path.write_bytes(sound)
            expected = use(path)
            for _ in range(int(cases)):
                path.write_bytes(damage(sound, random))
                counts[label][outcome(use, path, expected)] += 1
    header("Use", *OUTCOMES)
    for label, count in counts.items():
        row(label, *(count[name] for name in OUTCOMES))
    return any(count["Wrong result"] or count["Traceback"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
