"""A learner of your own: a rolling graphical lasso. It needs scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.covariance import graphical_lasso

import graphstream as gs


class GraphicalLasso(gs.Learner):
    """The partial correlations of the latest rows, made sparse by an l1 penalty."""

    min_rows = 30

    def __init__(self, window: int = 250, alpha: float = 0.1):
        super().__init__()
        self.window = window  # keep each parameter under its own name
        self.alpha = alpha
        self.recent = np.empty((0, 0))

    def _reindex(self, origin):  # a new node has the position -1, and gets the column of NaN
        self.recent = np.column_stack([self.recent, np.full(len(self.recent), np.nan)])[:, origin]

    def _learn(self, values):
        self.recent = np.vstack([self.recent, values])[-self.window :]

    def _graph(self):
        rows = pd.DataFrame(self.recent)
        scores = ((rows - rows.mean()) / rows.std()).fillna(0).to_numpy()  # a hole adds nothing
        precision = np.eye(len(self._nodes))
        if len(rows) >= self.min_rows and len(self._nodes) > 1:
            correlation = scores.T @ scores / len(rows)
            np.fill_diagonal(correlation, 1)
            _, precision = graphical_lasso(correlation, self.alpha)
        scale = np.sqrt(precision.diagonal())
        partial = -precision / np.outer(scale, scale)
        source, target = np.nonzero(np.triu(partial, 1))
        links = partial[source, target]
        table = gs.edge_table(source, target, 0, np.abs(links), False, sign=np.sign(links))
        return gs.Graph(self._nodes, table, directed=False)


gs.testing.check_learner(GraphicalLasso())
*_, graph = gs.track("market:rows=300", GraphicalLasso(alpha=0.2), every=100)
print(graph.edges().head())
