"""Stage 5, second half. With the arrows known, a pair is tested given its causes alone.

Given all the other nodes, two causes of one effect seem linked, and that can also cancel a true
link between them. Given none, a direct link can cancel a path through a third node. Given their
causes, two nodes are dependent only if they are linked.
"""

import numpy as np

from graphstream.numeric.cells import cells_of
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.instantaneous.links import Links
from graphstream.svarm.tracker.instantaneous.orientation import Arrows
from graphstream.svarm.tracker.instantaneous.peers import Peers
from graphstream.svarm.tracker.settings import FEWEST_ROWS
from graphstream.svarm.tracker.stepwise.design import weighted_columns
from graphstream.svarm.tracker.stepwise.regression import Regression
from graphstream.svarm.tracker.stepwise.significance import test_last_column
from graphstream.svarm.tracker.stepwise.vectors import count_positive
from graphstream.typing import Array


def retest_triangles(
    peers: Peers, links: Links, neighbours: Array, arrows: Arrows, leaks: Array
) -> None:
    """Rewrite the `links` of each pair with a common neighbour, and arrows on all its other links.

    A link that was clear already keeps its weight, which must not jump when an arrow is found.
    """
    first, second = _settled_pairs(peers, neighbours, arrows)
    regression = peers.regression.without_controls()
    statistics, correlations = _test_given_causes(regression, arrows.causes, first, second)
    statistics /= np.maximum(leaks[first], leaks[second])
    is_new = ~neighbours[first, second]
    for sources, targets in (first, second), (second, first):
        links.statistics[sources, targets] = statistics
        source, target = cells = sources[is_new], targets[is_new]
        links.correlations[cells] = correlations[is_new]
        links.slopes[cells] = correlations[is_new] * peers.spreads[target] / peers.spreads[source]


def _settled_pairs(peers: Peers, neighbours: Array, arrows: Arrows) -> tuple[Array, Array]:
    directed = arrows.causes | arrows.causes.T
    undirected = neighbours & ~directed
    counts = undirected.sum(1)
    has_other_undirected = counts + counts[:, None] > 2 * undirected
    # A link that has outlasted a change is judged on rows that its nodes' weights leave out.
    is_plain = ~arrows.confounded & (peers.starts == 0)
    steps = neighbours.astype(np.float32)
    settled = (steps @ steps > 0) & ~directed & ~has_other_undirected
    settled &= is_plain & is_plain[:, None] & np.isfinite(peers.regression.handicaps)
    return cells_of(np.triu(settled, 1))


@compiled
def _test_given_causes(
    regression: Regression, causes: Array, first: Array, second: Array
) -> tuple[Array, Array]:
    """Each pair's statistic and partial correlation, on the rows where its causes are known too."""
    nodes, rows = regression.roots.shape
    statistics = np.zeros(len(first))
    correlations = np.zeros(len(first))
    terms = np.empty(nodes, np.int64)
    widths = np.ones(nodes, np.int64)
    root = np.empty(rows, np.float32)
    for at in range(len(first)):
        i = first[at]
        j = second[at]
        for t in range(rows):
            root[t] = min(regression.roots[i, t], regression.roots[j, t])
        count = 0
        for node in range(nodes):
            if causes[node, i] or causes[node, j]:
                terms[count] = node
                count += 1
                for t in range(rows):
                    root[t] *= regression.roots[node, t] > 0
        kept = regression.counts[i] * count_positive(root) / count_positive(regression.roots[i])
        if kept >= FEWEST_ROWS:
            partner = regression.responses[j : j + 1]
            columns, starts = weighted_columns(regression, i, terms[:count], widths, root, partner)
            statistics[at], correlations[at] = test_last_column(columns, starts, kept)
    return statistics, correlations
