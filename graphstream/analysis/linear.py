"""Measures of a linear model: shares of forecast variance, and coherence by frequency."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graphstream.analysis.over import over_time
from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, check_number
from graphstream.typing import Array

Bands = Mapping[str, tuple[float, float]]

BANDS = {
    "delta": (1.0, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 13.0),
    "beta": (13.0, 30.0),
    "gamma": (30.0, 45.0),
}
"""The usual bands of EEG, in Hz."""

_POINTS = 16  # frequencies averaged in a band
_LONGEST_HORIZON = 10_000


@over_time
def diebold_yilmaz(graph: Graph, horizon: int = 10) -> pd.DataFrame:
    """The percentage of each target's forecast error variance that is due to each source.

    This is the generalised decomposition of Diebold and Yilmaz (2012). The row is the source, so
    each column sums to 100, and their printed table is the transpose.

    Parameters
    ----------
    horizon
        How many rows ahead the forecast looks.

    Examples
    --------
    >>> import graphstream as gs
    >>> model = {"coefficients": np.array([[[0, 1], [0, 0]]]), "covariance": np.eye(2)}
    >>> graph = gs.Graph("AB", gs.edge_table([0], [1], 1, [1], True), True, arrays=model)
    >>> diebold_yilmaz(graph)["B"].to_dict()
    {'A': 50.0, 'B': 50.0}
    """
    check_number("horizon", horizon, 1, _LONGEST_HORIZON, whole=True)
    coefficients, covariance = _model(graph, "The Diebold-Yilmaz table")
    # The response of each target (column) to a shock in each source (row), the latest first.
    responses = [covariance]
    squares = np.square(covariance)
    for _ in range(horizon - 1):
        latest = np.zeros_like(covariance)
        for response, of_lag in zip(responses, coefficients, strict=False):
            latest += response @ of_lag
        responses = [latest, *responses[: len(coefficients)]]
        squares += np.square(latest)
    shares = _ratio(squares, covariance.diagonal()[:, None])
    constant = np.flatnonzero(~shares.any(axis=0))
    shares[constant, constant] = 1  # such a series owes nothing to the others
    return graph.labelled(100 * shares / shares.sum(axis=0))


@over_time
def partial_directed_coherence(
    graph: Graph, bands: Bands | None = None, rate: float | None = None, generalized: bool = False
) -> pd.DataFrame:
    """The mean magnitude of partial directed coherence in each band.

    Parameters
    ----------
    bands
        The (low, high) Hz of each band. By default, the part of `BANDS` under half the rate.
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
    coefficients, covariance = _model(graph, "Partial directed coherence")
    if rate is None:
        rate = graph.info.get("rate")
    if rate is None:
        raise GraphstreamError(
            "The sampling rate of this graph is unknown. Give rate=, in rows a second."
        )
    check_number("rate", rate, 0, above=True)
    scale = np.sqrt(covariance.diagonal()) if generalized else np.ones(len(covariance))
    frames = {}
    for name, (low, high) in _checked_bands(bands, nyquist=rate / 2).items():
        frequencies = low + (high - low) * (np.arange(_POINTS) + 0.5) / _POINTS
        coherences = [_coherence(coefficients, cycles, scale) for cycles in frequencies / rate]
        frames[name] = graph.labelled(np.mean(coherences, axis=0))
    return pd.concat(frames, names=["band"])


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


def _coherence(coefficients: Array, cycles: float, scale: Array) -> Array:
    """Partial directed coherence at a frequency of so many cycles a row."""
    lags = np.arange(1, len(coefficients) + 1)
    phases = np.exp(-2j * np.pi * cycles * lags)
    transfer = np.eye(len(scale)) - np.tensordot(phases, coefficients, 1)
    sizes = _ratio(np.abs(transfer), scale)
    return _ratio(sizes, np.linalg.norm(sizes, axis=1, keepdims=True))


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _model(graph: Graph, what: str) -> tuple[Array, Array]:
    """The (lag, source, target) coefficients, and the covariance of the residuals."""
    if "coefficients" not in graph.arrays:
        raise GraphstreamError(
            f"{what} needs a linear model, which this graph lacks. "
            "Use KernelSVARM(kernel='linear')."
        )
    coefficients = np.asarray(graph.arrays["coefficients"], float)
    return coefficients, np.asarray(graph.arrays["covariance"], float)
