"""The difference between the networks of two conditions."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from graphstream.core.graph import Graph, edge_table
from graphstream.core.prior import as_exogenous, exogenous_mask, unmatched_notes
from graphstream.core.rows import in_order, positions
from graphstream.errors import GraphstreamError, check_flag, check_number, listing
from graphstream.numeric import limits
from graphstream.numeric.asymmetry import filtered_alike
from graphstream.numeric.autoregression import fit_autoregressions
from graphstream.svarm.features.scaling import fit_scale
from graphstream.trials.permutation import permutation_p_values
from graphstream.trials.reading import Trials, read_trials
from graphstream.typing import Array

_FEWEST_TRIALS = 5  # in a condition: with fewer, there are too few relabellings to show anything
_MOST_LAGS = 100
_MOST_PERMUTATIONS = 10**7
_RESOLUTION = 10  # the least p-value is this many times under the bar for a first discovery
# Of the variance of a series' changes. It keeps the sum of average-referenced channels, which is
# only rounding error, out of the fit.
_RIDGE = 1e-4


def contrast(
    first: Any,
    second: Any,
    lags: int = 2,
    fdr: float = 0.05,
    permutations: int | None = None,
    seed: int = 0,
    exogenous: Any = None,
    mixed: bool | None = None,
) -> Graph:
    """The lagged edges that differ between two conditions, by a permutation test over trials.

    One vector autoregression is fitted to all the trials. Each trial pulls each slope up or down,
    and the test asks whether the two conditions pull alike.

    Parameters
    ----------
    first, second
        The trials of each condition, such as ``epochs["left"]`` and ``epochs["right"]``.
    lags
        The order of the autoregression.
    fdr
        The false discovery rate, over all pairs and lags, by Benjamini and Hochberg's rule.
    permutations, seed
        The most relabellings of the trials for one edge, and the seed of their choice. By default
        there are enough for a single edge to pass.
    exogenous, mixed
        As for `KernelSVARM`. By default the source says. No series that is controlled for has
        edges here.

    Returns
    -------
    A graph of the differences. The columns `first` and `second` hold each condition's slope, in
    standard deviations. `weight` and `sign` are the size and the sign of first less second.

    Examples
    --------
    >>> import mne
    >>> x = np.random.default_rng(0).normal(size=(40, 3, 100))
    >>> x[:20, 1, 1:] += 0.5 * x[:20, 0, :-1]  # Fz drives Cz in the first twenty trials
    >>> epochs = mne.EpochsArray(x, mne.create_info(["Fz", "Cz", "Pz"], 100, "eeg"), verbose=False)
    >>> contrast(epochs[:20], epochs[20:]).edges()[["source", "target", "lag", "sign"]]
      source target  lag  sign
    0     Fz     Cz    1     1
    """
    check_number("lags", lags, 1, _MOST_LAGS, whole=True)
    check_number("fdr", fdr, 0, 1, above=True)
    if permutations is not None:
        check_number("permutations", permutations, 1, _MOST_PERMUTATIONS, whole=True)
    check_number("seed", seed, 0, whole=True)
    if mixed is not None:
        check_flag("mixed", mixed)
    lags = int(lags)
    conditions = read_trials(first), read_trials(second)
    nodes = _shared_nodes(*conditions, lags)
    traits = conditions[0].traits
    named = as_exogenous(exogenous)
    controlled = exogenous_mask(list(traits.controls) if named is None else named, nodes)
    values = _induced(conditions, nodes)
    split = len(conditions[0].values)

    inputs, outputs = _design(values, lags, controlled)
    ridge = _RIDGE * np.square(np.diff(values, axis=1)).mean()
    free = ~controlled & values.any(axis=(0, 1))
    tested = np.tile(np.outer(free, free) & ~np.eye(len(nodes), dtype=bool), (lags, 1, 1))
    if permutations is None:
        permutations = int(min(_RESOLUTION * max(tested.sum(), 1) / fdr, _MOST_PERMUTATIONS))
    random = np.random.default_rng(int(seed))

    def test(measures: Array) -> Array:
        return permutation_p_values(measures[:, tested], split, int(permutations), random)

    p, q = np.ones((2, *tested.shape))
    p[tested] = test(_by_lag(_pulls(inputs, outputs, ridge), lags))
    if traits.mixed if mixed is None else mixed:
        by_filter = [test(measures) for measures in _asymmetries(values, lags, free)]
        p[tested] = np.clip(len(by_filter) * np.min(by_filter, axis=0), p[tested], 1)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])

    lag, source, target = cells = np.nonzero(tested & (q <= fdr))
    of_first = _by_lag(_fit(inputs[:split], outputs[:split], ridge)[1], lags)[cells]
    of_second = _by_lag(_fit(inputs[split:], outputs[split:], ridge)[1], lags)[cells]
    difference = of_first - of_second
    columns = {"sign": np.sign(difference).astype(np.int8), "first": of_first, "second": of_second}
    columns |= {"p_value": p[cells], "q_value": q[cells]}
    table = edge_table(source, target, lag + 1, np.abs(difference), True, **columns)

    untested = np.ones(p.shape[1:])  # lag 0
    arrays = {
        "p_values": np.stack([untested, np.minimum(p.min(0) * lags, 1)]),
        "q_values": np.stack([untested, q.min(0)]),
    }
    notes = unmatched_notes(None, named, nodes)
    if controls := [nodes[at] for at in np.flatnonzero(controlled)]:
        notes.append(f"Controlled for, and given no edges: {listing(controls)}.")
    info = {"learner": "contrast", "rows": values.shape[0] * values.shape[1], "fdr": fdr}
    info |= {"trials": [split, len(values) - split], "order": list(traits.order), "notes": notes}
    graph = Graph(nodes, table, True, time=0, info=info, arrays=arrays)
    conditions[0].origin.mark(graph)
    return graph


def _shared_nodes(first: Trials, second: Trials, lags: int) -> tuple[Hashable, ...]:
    """The nodes in their usual order. Conditions that cannot be compared are refused."""
    if unshared := set(first.nodes) ^ set(second.nodes):
        raise GraphstreamError(
            f"Only one condition has {listing(in_order(unshared))}. Pick the same channels."
        )
    length = first.values.shape[1]
    if first.rate != second.rate or length != second.values.shape[1]:
        raise GraphstreamError("The conditions differ in rate or length. Cut their trials alike.")
    if length <= lags + 1:
        raise GraphstreamError(f"A trial of {length} rows is too short for {lags} lags.")
    counts = len(first.values), len(second.values)
    if min(counts) < _FEWEST_TRIALS:
        raise GraphstreamError(
            f"A condition has {min(counts)} trials, and the test needs {_FEWEST_TRIALS} of each."
        )
    if not (np.isfinite(first.values).all() and np.isfinite(second.values).all()):
        raise GraphstreamError("Some trials have missing values. Drop those trials or channels.")
    nodes = len(first.nodes)
    for_a_trial = 8 * nodes * (length * (lags + 6) + 6 * lags * nodes)
    limits.check_size(nodes, for_a_trial * sum(counts), "Pick fewer channels, or crop the trials.")
    return in_order(first.nodes)


def _induced(conditions: tuple[Trials, Trials], nodes: tuple[Hashable, ...]) -> Array:
    """All the (trials, rows, nodes) values in deviations, less each condition's evoked response."""
    parts = []
    for condition in conditions:
        values = condition.values[:, :, positions(nodes, condition.nodes)]
        # Sorted, so that the order of the trials does not change the permutations.
        values = values[np.lexsort(values[:, 0].T)]
        values = values - values.mean(1, keepdims=True)  # a trial's level is drift
        restored = np.sqrt(len(values) / (len(values) - 1))  # the variance that the mean takes
        parts.append((values - values.mean(0)) * restored)
    induced = np.concatenate(parts)
    _, spread = fit_scale(induced.reshape(-1, len(nodes)))
    deviations: Array = induced / np.where(spread > 0, spread, np.inf)
    return deviations


def _design(values: Array, lags: int, controlled: Array) -> tuple[Array, Array]:
    """The (trials, rows, columns) inputs, with the controls' present values last, and outputs."""
    lagged = [values[:, lags - lag : -lag] for lag in range(1, lags + 1)]
    outputs = values[:, lags:]
    return np.concatenate([*lagged, outputs[:, :, controlled]], axis=2), outputs


def _fit(inputs: Array, outputs: Array, ridge: float) -> tuple[Array, Array]:
    """The inverse of the inputs' cross-products, and the (input, target) slopes."""
    rows = inputs.reshape(-1, inputs.shape[2])
    inverse = np.linalg.pinv(rows.T @ rows + ridge * len(rows) * np.eye(rows.shape[1]))
    return inverse, inverse @ rows.T @ outputs.reshape(len(rows), -1)


def _pulls(inputs: Array, outputs: Array, ridge: float) -> Array:
    """Each trial's (input, target) influence on the slopes of all the trials."""
    inverse, slopes = _fit(inputs, outputs, ridge)
    pulls: Array = inverse @ (inputs.swapaxes(1, 2) @ (outputs - inputs @ slopes))
    return pulls


def _by_lag(slopes: Array, lags: int) -> Array:
    """(..., input, target) as (..., lag, source, target), without the controls' present values."""
    nodes = slopes.shape[-1]
    return slopes[..., : lags * nodes, :].reshape(*slopes.shape[:-2], lags, nodes, nodes)


def _asymmetries(values: Array, lags: int, members: Array) -> Iterator[Array]:
    """Each trial's (lag, source, target) asymmetry, which mixing leaves at zero, by each filter."""
    trials, length, nodes = values.shape
    series = np.ascontiguousarray(values.reshape(-1, nodes).T, np.float32)
    depth = np.tile(np.arange(length, dtype=np.int32), trials)
    partials, _ = fit_autoregressions(series, depth)
    for version in filtered_alike(series, depth, partials, members):
        rows = version.T.reshape(values.shape)[:, 1:].astype(float)  # no filter reaches the first
        by_lag = [rows[:, :-lag].swapaxes(1, 2) @ rows[:, lag:] for lag in range(1, lags + 1)]
        products = np.stack(by_lag, axis=1)
        yield products - products.swapaxes(2, 3)
