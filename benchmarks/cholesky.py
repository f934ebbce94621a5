"""Why fit_svarm has its own pivoted Cholesky: LAPACK's needs the whole kernel matrix."""

import time

import numpy as np
from scipy.linalg.lapack import dpstrf

import graphstream as gs
from graphstream.svarm.features.factor import pivoted_cholesky

KERNEL = gs.as_kernel("gaussian")
PIVOTS = 32  # what fit_svarm takes by default


def ours(values):
    pivoted_cholesky(KERNEL, values, PIVOTS)


def lapack(values):
    matrix = KERNEL(values[:, None], values)
    dpstrf(matrix.T, tol=1e-10, overwrite_a=True)


def milliseconds(factorize, values):
    times = []
    for _ in range(3):
        start = time.process_time()
        factorize(values)
        times.append(time.process_time() - start)
    return 1000 * min(times)


if __name__ == "__main__":
    print("| Rows | Ours, ms a series | dpstrf | Ratio |\n| --- | --- | --- | --- |")
    for rows in (250, 1000, 4000):
        values = np.random.default_rng(0).standard_normal(rows)
        own = milliseconds(ours, values)
        other = milliseconds(lapack, values)
        print(f"| {rows:,} | {own:.2f} | {other:.1f} | {other / own:.0f} |")
