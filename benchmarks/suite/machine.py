"""This machine's limits, and the share of them that the hot loops reach.

GradientSVARM's share is in gradient.py.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tables
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_info
from timing import header, row, seconds

import graphstream as gs
from suite.common import market, network, whole


def syrk_rate():
    """Single-precision operations a second, at the best of two shapes."""

    def rate(size, depth):
        rows = np.ones((size, depth), np.float32, order="F")
        gram = np.zeros((size, size), np.float32, order="F")
        return size**2 * depth / seconds(lambda: blas.ssyrk(1, rows, 1, gram, overwrite_c=True))

    return max(rate(2000, 2000), rate(4000, 512))


def tracker_rate(nodes, rows=2700):
    """The operations of one product of the features with the targets, over a graph's time."""
    model = gs.KernelSVARM()
    model.learn_many(network(nodes, rows).to_frame())
    model.graph()
    functions = 5
    return 2 * rows * nodes * nodes * functions * model.lags / seconds(model.graph, 1)


def inversions(nodes):
    """A Laplacian's whole solve, in Cholesky inversions of its size: one a Newton step."""
    similarity = market(nodes, 252).to_frame().corr()
    matrix = similarity.to_numpy() + np.eye(nodes)
    solve = seconds(partial(gs.learn_laplacian, similarity), 1)
    inversion = seconds(lambda: lapack.dpotri(lapack.dpotrf(matrix)[0]))
    return solve / inversion


def reading_rate():
    with tempfile.TemporaryDirectory() as folder:
        path = tables.save(tables.wide(300_000, 10), Path(folder) / "wide.csv")
        return path.stat().st_size / seconds(lambda: sum(map(len, gs.open_source(path).blocks())))


def main():
    square = np.ones((2000, 2000), np.float32)
    source, copy = np.ones((2, 1 << 25))
    syrk = syrk_rate()
    gemm = 2 * 2000**3 / seconds(partial(np.matmul, square, square.copy()))
    bandwidth = source.nbytes / seconds(partial(np.copyto, copy, source))
    kernels = {
        library.get("architecture", "?")
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    header("BLAS kernel", "ssyrk, GFLOP/s", "sgemm, GFLOP/s", "Copying memory, GB/s")
    row(", ".join(sorted(kernels)), syrk / 1e9, gemm / 1e9, bandwidth / 1e9)
    header("Hot loop", "Nodes", "Rate", "Share")
    for nodes in (100, 200):
        rate = tracker_rate(nodes)
        row(
            "`KernelSVARM.graph()`",
            nodes,
            f"{whole(rate / 1e9)} GFLOP/s",
            f"{rate / syrk:.0%} of ssyrk",
        )
    for nodes in (100, 500):
        row(
            "`learn_laplacian`",
            nodes,
            f"One solve takes as long as {inversions(nodes):.0f} inversions",
            "",
        )
    rate = reading_rate()
    row("Reading a CSV file", 10, f"{whole(rate / 1e6)} MB/s", f"{rate / bandwidth:.1%} of copying")
