"""Measures of a linear model: shares of forecast variance, and coherence by frequency."""

from collections.abc import Callable, Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from graphstream.analysis.over import over_time
from graphstream.core.graph import Graph
from graphstream.core.rows import positions
from graphstream.errors import GraphstreamError, check_number, listing
from graphstream.numeric import spillovers
from graphstream.typing import Array

Bands = Mapping[str, tuple[float, float]]

BANDS = {
    "delta": (1.0, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 13.0),
    "beta": (13.0, 30.0),
    "gamma": (30.0, 45.0),
}
"""The usual bands of EEG, in Hz.

Examples
--------
>>> BANDS["alpha"]
(8.0, 13.0)
"""

_POINTS = 16  # frequencies averaged in a band


@over_time
def diebold_yilmaz(
    graph: Graph, horizon: int | None = None, order: Iterable[Hashable] | None = None
) -> pd.DataFrame:
    """The percentage of each target's forecast error variance that is due to each source.

    The row is the source, so each column sums to 100, and their printed table is the transpose.

    Parameters
    ----------
    horizon
        How many rows ahead the forecast looks. By default 10, or the `horizon` of a `RollingVAR`.
    order
        Every node, from the first to move to the last, for the Cholesky decomposition of Diebold
        and Yilmaz (2009). Without it, the decomposition is their generalised one of 2012.

    Examples
    --------
    >>> import graphstream as gs
    >>> model = {"coefficients": np.array([[[0, 1], [0, 0]]]), "covariance": np.eye(2)}
    >>> graph = gs.Graph("AB", gs.edge_table([0], [1], 1, [1], True), True, arrays=model)
    >>> diebold_yilmaz(graph)["B"].to_dict()
    {'A': 50.0, 'B': 50.0}
    """
    if horizon is None:
        horizon = graph.info.get("horizon", spillovers.USUAL_HORIZON)
    check_number("horizon", horizon, 1, spillovers.LONGEST_HORIZON, whole=True)
    model = _model(graph, "The Diebold-Yilmaz table")
    if order is None:
        table = spillovers.generalized(*model, horizon, graph.arrays.get("exogenous"))
    else:
        table = spillovers.ordered(*model, horizon, _positions(order, graph))
    return graph.labelled(table.shares)


@over_time
def partial_directed_coherence(
    graph: Graph, bands: Bands | None = None, rate: float | None = None, generalized: bool = False
) -> pd.DataFrame:
    """The mean magnitude of partial directed coherence in each band.

    Parameters
    ----------
    bands
        The (low, high) Hz of each band. By default, those of the source's option `band`, or else
        the part of `BANDS` under half the rate.
    rate
        Rows a second, where the source did not give it.
    generalized
        Divide each target by the deviation of its residuals, so that units do not matter.

    Returns
    -------
    A frame indexed by (band, source), with a column for each target.

    Examples
    --------
    >>> import graphstream as gs
    >>> model = {"coefficients": np.array([[[0, 1], [0, 0]]]), "covariance": np.eye(2)}
    >>> graph = gs.Graph("AB", gs.edge_table([0], [1], 1, [1], True), True, arrays=model)
    >>> partial_directed_coherence(graph, rate=100).loc["alpha"].round(2)["B"].to_dict()
    {'A': 0.71, 'B': 1.0}
    """
    coefficients, scale = _scaled_model(graph, "Partial directed coherence", generalized)

    def coherence(cycles: float) -> Array:
        sizes = _ratio(np.abs(_whitener(coefficients, cycles)), scale)
        return _ratio(sizes, np.linalg.norm(sizes, axis=1, keepdims=True))

    return _by_band(graph, coherence, bands, rate)


@over_time
def directed_transfer_function(
    graph: Graph, bands: Bands | None = None, rate: float | None = None, generalized: bool = False
) -> pd.DataFrame:
    """The mean magnitude of the directed transfer function in each band.

    Unlike `partial_directed_coherence` it counts indirect paths, and at each frequency the squares
    of a target's inflows sum to 1 (Kamiński and Blinowska, 1991).

    Parameters
    ----------
    bands, rate
        As in `partial_directed_coherence`.
    generalized
        Multiply each source by the deviation of its residuals, so that units do not matter. This
        is also called directed coherence.

    Returns
    -------
    A frame like that of `partial_directed_coherence`.

    Examples
    --------
    >>> import graphstream as gs
    >>> chain = {"coefficients": np.eye(3, k=1)[None], "covariance": np.eye(3)}
    >>> graph = gs.Graph("ABC", gs.edge_table([], [], 1, [], True), True, arrays=chain)
    >>> directed_transfer_function(graph, rate=100).loc["alpha"].round(2)["C"].to_dict()
    {'A': 0.58, 'B': 0.58, 'C': 0.58}
    """
    coefficients, scale = _scaled_model(graph, "The directed transfer function", generalized)

    def inflows(cycles: float) -> Array:
        try:
            transfer = np.linalg.inv(_whitener(coefficients, cycles))
        except np.linalg.LinAlgError:
            raise GraphstreamError(
                "The model has a unit root in this band, so its gain is infinite. Widen the band."
            ) from None
        sizes = np.abs(transfer) * scale[:, None]
        return _ratio(sizes, np.linalg.norm(sizes, axis=0))

    return _by_band(graph, inflows, bands, rate)


def _positions(order: Iterable[Hashable], graph: Graph) -> Array:
    """The nodes' positions in the given order. It may name more, as the nodes of a history do."""
    names = list(order)
    if len(set(names)) < len(names):
        raise GraphstreamError("order names a series twice. Name each once.")
    if absent := [node for node in graph.nodes if node not in names]:
        raise GraphstreamError(f"order leaves out {listing(absent)}. Name every series.")
    found = positions(names, graph.nodes)
    return found[found >= 0]


def _by_band(
    graph: Graph, measure: Callable[[float], Array], bands: Bands | None, rate: float | None
) -> pd.DataFrame:
    """The mean, over each band, of a matrix that depends on the cycles a row."""
    if rate is None:
        rate = graph.info.get("rate")
    if rate is None:
        raise GraphstreamError(
            "The sampling rate of this graph is unknown. Give rate=, in rows a second."
        )
    check_number("rate", rate, 0, above=True)
    frames = {}
    bands = _checked_bands(bands or graph.info.get("bands"), nyquist=rate / 2)
    for name, (low, high) in bands.items():
        frequencies = low + (high - low) * (np.arange(_POINTS) + 0.5) / _POINTS
        matrices = [measure(cycles) for cycles in frequencies / rate]
        frames[name] = graph.labelled(np.mean(matrices, axis=0))
    table = pd.concat(frames, names=["band"])
    table.attrs["bands"] = dict(bands)
    return table


def _checked_bands(bands: Bands | None, nyquist: float) -> Bands:
    if not bands:
        bands = {
            name: (low, min(high, nyquist)) for name, (low, high) in BANDS.items() if low < nyquist
        }
    if not bands or not all(0 <= low <= high <= nyquist for low, high in bands.values()):
        raise GraphstreamError(
            f"At this rate a band lies between 0 and {nyquist:g} Hz. "
            "Give bands={name: (low, high)}."
        )
    return bands


def _whitener(coefficients: Array, cycles: float) -> Array:
    """The filter that turns the series into their residuals, at so many cycles a row."""
    lags, nodes, _ = coefficients.shape
    phases = np.exp(-2j * np.pi * cycles * np.arange(1, lags + 1))
    return np.eye(nodes) - np.tensordot(phases, coefficients, 1)


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _scaled_model(graph: Graph, what: str, generalized: bool) -> tuple[Array, Array]:
    """The coefficients, and each series' unit: 1, or the deviation of its residuals."""
    coefficients, covariance = _model(graph, what)
    scale = np.sqrt(covariance.diagonal()) if generalized else np.ones(len(covariance))
    return coefficients, scale


def _model(graph: Graph, what: str) -> tuple[Array, Array]:
    """The (lag, source, target) coefficients, and the covariance of the residuals."""
    if "coefficients" not in graph.arrays:
        raise GraphstreamError(
            f"{what} needs a linear model, which this graph lacks. "
            "Use RollingVAR, or KernelSVARM(kernel='linear')."
        )
    coefficients = np.asarray(graph.arrays["coefficients"], float)
    return coefficients, np.asarray(graph.arrays["covariance"], float)
