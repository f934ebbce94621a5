"""Lets a measure of one graph apply to each snapshot of a history."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.errors import GraphstreamError

Options = ParamSpec("Options")


def over_time(
    measure: Callable[Concatenate[Graph, Options], Any],
) -> Callable[Concatenate[Graph | History, Options], Any]:
    """On a history, numbers become a Series by time, and Series the rows of a frame by time.

    Frames gain the index level `time`.
    """

    @functools.wraps(measure)
    def lifted(
        graphs: Graph | History, /, *arguments: Options.args, **options: Options.kwargs
    ) -> Any:
        if isinstance(graphs, Graph):
            return measure(graphs, *arguments, **options)
        if not isinstance(graphs, History):
            kind = type(graphs).__name__
            raise GraphstreamError(
                f"{measure.__name__} takes a Graph or a History, not a {kind}: use History(...)."
            )
        results = [measure(graph, *arguments, **options) for graph in graphs]
        if results and isinstance(results[0], pd.DataFrame):
            return pd.concat(results, keys=graphs.times, names=["time"])
        if results and isinstance(results[0], pd.Series):
            return pd.DataFrame(results).set_axis(graphs.times)
        return pd.Series(results, index=graphs.times, dtype=float, name=measure.__name__)

    return lifted
