"""GradientSVARM in shards on a local Ray, and a back-fill as tasks.

python benchmarks/distributed.py [MOST_NODES]
"""

import sys

import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from timing import header, once, row

import graphstream as gs
from graphstream.distributed import Workers

ROWS = 256


def rate(model, frame):
    """Rows a second, and CPU milliseconds a row, once the first rows have laid out the weights."""
    model.learn_many(frame[:64])
    before = cpu()
    return ROWS / once(lambda: model.learn_many(frame[64:])), 1e3 * (cpu() - before) / ROWS


def cpu():
    """The CPU seconds of this process and of all of Ray's."""
    this = psutil.Process()
    return sum(this.cpu_times()[:4]) + sum(
        sum(child.cpu_times()[:4]) for child in this.children(recursive=True)
    )


def same_edges(found, expected):
    """Whether two tables of edges agree, but for the rounding of single precision."""
    keys = ["source", "target", "lag"]
    both = found.merge(expected, on=keys)
    complete = len(both) == len(found) == len(expected)
    return complete and np.allclose(both["weight_x"], both["weight_y"], atol=1e-5)


def shards(pool, nodes):
    frame = gs.open_source("svar", nodes=nodes, rows=64 + ROWS, nonlinear=0.5).to_frame()
    alone = gs.GradientSVARM()
    sharded = gs.GradientSVARM()
    one, _ = rate(alone, frame)
    expected = alone.graph().edges(self_loops=True)
    del alone
    with pool.shard(sharded):
        two, busy = rate(sharded, frame)
        look = once(sharded.graph)
        found = sharded.graph().edges(self_loops=True)
        same = same_edges(found, expected)
        held = max(worker.memory_info().rss for worker in psutil.Process().children(recursive=True))
    row(
        nodes,
        round(one),
        round(two),
        two / one,
        busy,
        look,
        held / 1e9,
        f"{'yes' if same else 'NO'}, {len(expected)}",
    )


def back_fill():
    def run(**spread):
        return once(lambda: list(gs.track("market:nodes=300,rows=1500", "laplacian", **spread)))

    run(workers=2)
    one = run()
    two = run(workers=2)
    header("Back-fill of 60 Laplacians, 300 nodes", "One process, s", "Two workers, s", "Ratio")
    row("RollingLaplacian()", one, two, one / two)


if __name__ == "__main__":
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
    with Workers(2) as workers, threadpool_limits(1):
        rates = ("One core, rows/s", "Two workers, rows/s", "Ratio", "CPU ms a row")
        header("Nodes", *rates, "One graph, s", "Largest worker, GB", "Same edges")
        for size in (size for size in (500, 1000, 2000) if size < largest):
            shards(workers, size)
        shards(workers, largest)
        back_fill()
