"""How well the paper's estimators rank and find the true edges of public data sets.

Usage: paper_evidence.py [TRUTH], with the layout that accuracy.py describes. Families whose sets
consist of several runs are left out.
"""

import logging
import sys
from pathlib import Path

import numpy as np
from accuracy import LAGS, public
from sklearn.metrics import roc_auc_score
from timing import header, row

import graphstream as gs


def online(frame):
    model = gs.GradientSVARM(lags=LAGS)
    model.learn_many(frame)
    return model.graph()


def batch(frame):
    return gs.fit_svarm(frame, lags=LAGS)


def auroc_and_recall(graph, frame, truth):
    names = frame.columns, frame.columns
    pairs = ~np.eye(len(truth), dtype=bool)
    scores = graph.scores().loc[names].to_numpy()
    asserted = graph.adjacency().loc[names].to_numpy() > 0
    return roc_auc_score(truth[pairs], scores[pairs]), asserted[truth & pairs].mean()


def main(folder):
    header("AUROC; recall", "`GradientSVARM`", "`fit_svarm`")
    for family in sorted(path for path in folder.iterdir() if path.is_dir()):
        cases = [public(case) for case in sorted(family.iterdir())]
        if any(run for _, _, run in cases):
            continue
        cells = []
        for fit in online, batch:
            figures = [auroc_and_recall(fit(frame), frame, truth) for frame, truth, _ in cases]
            cells.append("{:.2f}; {:.2f}".format(*np.mean(figures, axis=0)))
        row(family.name, *cells)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/truth"))
