"""Beside the batch tools that a user might run instead, which refit all the rows each time."""

import itertools
import warnings
from functools import partial

import baselines
import cvxpy as cp
import numpy as np
from sklearn.covariance import graphical_lasso
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI
from timing import header, once, row, seconds

from suite.common import apart, at_once, create, latencies, suited, whole

CAP = 10  # seconds, of which the imports of a new process take about two
STEP = 21


def var_tests(values):
    fit = VAR(values).fit(2)
    return [
        fit.test_causality(*pair).pvalue
        for pair in itertools.permutations(range(values.shape[1]), 2)
    ]


def pcmci(values):
    return PCMCI(DataFrame(values), ParCorr(), verbosity=0).run_pcmci(
        tau_min=1, tau_max=2, pc_alpha=0.05
    )


def lasso_precision(values):
    with warnings.catch_warnings(action="ignore"):
        return graphical_lasso(np.corrcoef(values.T), 0.1)


def convex_laplacian(values):
    nodes = values.shape[1]
    found = cp.Variable((nodes, nodes), symmetric=True)
    cost = cp.trace(found @ np.corrcoef(values.T)) - cp.log_det(found + 1 / nodes)
    return cp.Problem(cp.Minimize(cost), [cp.sum(found, 1) == 0, cp.upper_tri(found) <= 0]).solve(
        "SCS"
    )


def quasi_newton(values):
    return baselines.laplacian_lbfgs(np.corrcoef(values.T))


DIRECTED = {
    "statsmodels: VAR and a Granger test of each pair": var_tests,
    "tigramite: PCMCI with ParCorr": pcmci,
    "scikit-learn: `lasso_var`": partial(baselines.lasso_var, lags=2),
    "NumPy: `feature_gradient`": partial(baselines.feature_gradient, lags=2),
    "NumPy: `cubic_granger`": partial(baselines.cubic_granger, lags=2),
    "NumPy: `granger`": partial(baselines.granger, lags=2),
}
UNDIRECTED = {
    "cvxpy with SCS": convex_laplacian,
    "scikit-learn: graphical lasso": lasso_precision,
    "SciPy: `laplacian_lbfgs`": quasi_newton,
}


def timed(peer, values):
    peer(values[:100, :3])
    first = once(partial(peer, values))
    return first if first > 0.3 else seconds(partial(peer, values))


def compare(name, peers, nodes, rows, **form):
    frame = suited(name, nodes, rows + 5 * STEP).to_frame()
    model = create(name, **form)
    first = seconds(lambda: at_once(model.clone(), frame[:rows]))
    at_once(model, frame[:rows])
    parts = [frame[at : at + STEP] for at in range(rows, len(frame), STEP)]
    later = latencies(partial(at_once, model), parts).mean()
    costs = f"takes {whole(1e3 * first)} ms, then {whole(1e3 * later)}"
    title = f"{nodes} nodes, {rows:,} rows: {type(model).__name__} {costs}"
    header(title, "Seconds", "Times our first graph", f"Times our next, {STEP} rows on")
    values = frame[:rows].to_numpy()
    for label, peer in peers.items():
        time = apart(timed, peer, values, cap=CAP) if peer in SLOW else timed(peer, values)
        if time:
            row(label, whole(time), whole(time / first), whole(time / later))
        else:
            row(label, f"stopped at {CAP}", "", "")


SLOW = var_tests, pcmci, convex_laplacian, DIRECTED["scikit-learn: `lasso_var`"]


def main():
    for nodes, rows in ((16, 2000), (64, 8000)):
        compare("svarm", DIRECTED, nodes, rows)
    for nodes in (30, 100):
        compare("laplacian", UNDIRECTED, nodes, 252, similarity="pearson")
