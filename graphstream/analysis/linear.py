"""Measures that only a linear model supports: shares of forecast variance, and coherence by frequency."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graphstream.analysis.over import over_time
from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, check_number
from graphstream.typing import Array

BANDS = {"delta": (1.0, 4.0), "theta": (4.0, 8.0), "alpha": (8.0, 13.0), "beta": (13.0, 30.0), "gamma": (30.0, 45.0)}
_POINTS = 16  # frequencies averaged in a band


@over_time
def diebold_yilmaz(graph: Graph, horizon: int = 10) -> pd.DataFrame:
    """The percentage of each target's forecast error variance, `horizon` rows ahead, that is due to each source.

    This is the generalised decomposition of Diebold and Yilmaz (2012). The row is the source, so each column sums
    to 100, and their printed table is the transpose.
    """
    check_number("horizon", horizon, 1, 10_000, whole=True)
    coefficients, covariance = _model(graph, "The Diebold-Yilmaz table")
    responses = [covariance]  # of each target (column), to a shock in each source (row)
    squares = np.square(covariance)
    for _ in range(horizon - 1):
        latest = sum((r @ a for r, a in zip(responses, coefficients, strict=False)), np.zeros_like(covariance))
        responses = [latest, *responses[: len(coefficients)]]
        squares += np.square(latest)
    shares = _ratio(squares, covariance.diagonal()[:, None])
    shares[np.diag_indices_from(shares)] += ~shares.any(0)  # a constant series owes nothing to the others
    return graph.labelled(100 * shares / shares.sum(0))


@over_time
def partial_directed_coherence(
    graph: Graph,
    bands: Mapping[str, tuple[float, float]] | None = None,
    rate: float | None = None,
    generalized: bool = False,
) -> pd.DataFrame:
    """The mean magnitude of partial directed coherence in each band, indexed by (band, source), a column a target.

    Parameters
    ----------
    bands
        The (low, high) Hz of each band. By default, the part of `BANDS` that lies under half the rate.
    rate
        Rows a second, where the source did not give it.
    generalized
        Divide each target by the deviation of its residuals, so that the units of the series do not matter.
    """
    coefficients, covariance = _model(graph, "Partial directed coherence")
    rate = graph.info.get("rate") if rate is None else rate
    if rate is None:
        raise GraphstreamError("The sampling rate of this graph is unknown. Give rate=, in rows a second.")
    check_number("rate", rate, 0, above=True)
    bands = bands or {name: (low, min(high, rate / 2)) for name, (low, high) in BANDS.items() if low < rate / 2}
    if not bands or not all(0 <= low <= high <= rate / 2 for low, high in bands.values()):
        raise GraphstreamError(
            f"At this rate a band lies between 0 and {rate / 2:g} Hz. Give bands={{name: (low, high)}}."
        )
    scale = np.sqrt(covariance.diagonal()) if generalized else np.ones(len(covariance))
    frames = {}
    for name, (low, high) in bands.items():
        frequencies = low + (high - low) * (np.arange(_POINTS) + 0.5) / _POINTS
        frames[name] = graph.labelled(np.mean([_coherence(coefficients, f / rate, scale) for f in frequencies], 0))
    return pd.concat(frames, names=["band"])


def _coherence(coefficients: Array, cycles: float, scale: Array) -> Array:
    phases = np.exp(-2j * np.pi * cycles * np.arange(1, len(coefficients) + 1))
    sizes = _ratio(np.abs(np.eye(len(scale)) - np.tensordot(phases, coefficients, 1)), scale)
    return _ratio(sizes, np.linalg.norm(sizes, axis=1, keepdims=True))


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _model(graph: Graph, what: str) -> tuple[Array, Array]:
    if "coefficients" not in graph.arrays:
        raise GraphstreamError(
            f"{what} needs a linear model, which this graph lacks. Use KernelSVARM(kernel='linear')."
        )
    return np.asarray(graph.arrays["coefficients"], float), np.asarray(graph.arrays["covariance"], float)
