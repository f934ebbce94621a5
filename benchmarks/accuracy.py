"""How well each method ranks the true edges (AUROC), and how long it takes.

Usage: accuracy.py [TRUTH], where TRUTH holds FAMILY/CASE/{series,edges}.csv. Without it, only
simulations run.

Every method gets three lags and one setting for all sets. A peer's lag-0 links count, as ours do.
"""

import importlib.util
import multiprocessing
import sys
import time
import warnings
from pathlib import Path

import baselines
import numpy as np
import pandas as pd
from families import FAMILIES
from sklearn.metrics import roc_auc_score
from timing import header, row

import graphstream as gs

LAGS = 3
PATIENCE = 20  # seconds for one set; a method that runs past it is left out of that family


def graphstream(frame, run):
    model = gs.KernelSVARM(lags=LAGS)
    for start in range(0, len(frame), run or len(frame)):
        model.learn_many(frame.iloc[start : start + (run or len(frame))])
        model.mark_gap()
    return model.graph().scores().loc[frame.columns, frame.columns].to_numpy()


def statsmodels(frame, run):
    from statsmodels.tsa.api import VAR

    fitted = VAR(filled(frame)).fit(LAGS)
    nodes = range(frame.shape[1])
    return np.array([[fitted.test_causality(j, i).test_statistic for j in nodes] for i in nodes])


def pcmci_plus(frame, run):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    found = PCMCI(DataFrame(filled(frame)), ParCorr(), verbosity=0).run_pcmciplus(
        tau_max=LAGS, pc_alpha=0.05
    )
    return (np.abs(found["val_matrix"]) * (found["graph"] != "<--")).max(2)


def varlingam(frame, run):
    from lingam import VARLiNGAM

    return (
        np.abs(VARLiNGAM(lags=LAGS, criterion=None).fit(filled(frame)).adjacency_matrices_).max(0).T
    )


def cdnots_plus(frame, run):
    from causalts.cdnots.phase3_utils import run_cdnots_plus
    from causalts.ci_tests.parcorr_gpu import ParCorrGPU

    values = filled(frame)
    test = ParCorrGPU(values, device="cpu")
    found = run_cdnots_plus(pd.DataFrame(values), test, num_lags=LAGS, return_pvals=True)
    series = np.s_[: frame.shape[1], : frame.shape[1]]  # without its node for time
    # Its edges come first, and the p-values rank the pairs among them and among the rest.
    p_values = np.nan_to_num(found.pvalue_matrix[series], nan=1)
    return (2 * (found.cg_tig[series] == 1) - p_values).max(2)


def filled(frame):
    return baselines.standardize(frame.ffill().bfill().to_numpy(float))


def baseline(function):
    return lambda frame, run: function(filled(frame), LAGS, run)


METHODS = {
    "graphstream": graphstream,
    **{f.__name__: baseline(f) for f in (baselines.granger, baselines.cubic_granger)},
    **{f.__name__: baseline(f) for f in (baselines.lasso_var, baselines.feature_gradient)},
    "statsmodels": statsmodels,
    "PCMCI+": pcmci_plus,
    "VARLiNGAM": varlingam,
    "CDNOTS+": cdnots_plus,
}
PACKAGES = {"PCMCI+": "tigramite", "VARLiNGAM": "lingam", "CDNOTS+": "causalts"}


def trial(name, frame, truth, run):
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        scores = METHODS[name](frame, run)
    seconds = time.process_time() - start
    pairs = ~np.eye(len(truth), dtype=bool)
    return roc_auc_score(truth[pairs], scores[pairs]), seconds


def measure(name, cases):
    """The mean AUROC and seconds of a method on a family; NaN if it runs out of time."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return np.mean(
                [pool.apply_async(trial, (name, *case)).get(PATIENCE) for case in cases], axis=0
            )
        except multiprocessing.TimeoutError:
            return np.full(2, np.nan)


def public(case):
    frame = pd.read_csv(case / "series.csv")
    edges = pd.read_csv(case / "edges.csv", dtype=str)
    truth = np.zeros((frame.shape[1],) * 2, bool)
    truth[frame.columns.get_indexer(edges.source), frame.columns.get_indexer(edges.target)] = True
    segments = case / "segments.csv"
    return frame, truth, int(pd.read_csv(segments).length[0]) if segments.exists() else None


def compare(title, families):
    found = np.array([[measure(name, cases) for name in METHODS] for cases in families.values()])
    header(title, *METHODS)
    for family, cells in [
        *zip(families, found[..., 0], strict=True),
        ("Mean", found[..., 0].mean(0)),
    ]:
        row(family, *("-" if np.isnan(cell) else f"{cell:.3f}" for cell in cells))
    shared = found[~np.isnan(found).any((1, 2))]
    row("Seconds a set, where all finish", *shared[..., 1].mean(0))


if __name__ == "__main__":
    for method, package in PACKAGES.items():
        if importlib.util.find_spec(package) is None:
            print(f"{method} is left out, since {package} is not installed.", file=sys.stderr)
            del METHODS[method]
    for method in METHODS:  # imports and compiling stay out of the times
        trial(method, *FAMILIES["chaotic maps"](0), None)
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/truth")
    if families := sorted(path for path in folder.glob("*") if path.is_dir()):
        compare(
            "Public family",
            {path.name: [public(case) for case in sorted(path.iterdir())] for path in families},
        )
    seeds = range(100, 103)
    compare(
        "Simulated family",
        {name: [(*make(seed), None) for seed in seeds] for name, make in FAMILIES.items()},
    )
