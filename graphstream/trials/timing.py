"""The network by time from the event."""

from typing import Any

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError, check_number
from graphstream.trials.reading import Trials, read_trials


def by_time(
    trials: Any, learner: Learner | str = "svarm", width: float = 0.25, step: float | None = None
) -> History:
    """A graph for each window of time from the event, from that window of all the trials.

    Parameters
    ----------
    trials
        mne's Epochs, a file of them, or any source whose traits are `pooled`.
    learner
        A learner or its name. Each window is learned by a fresh clone.
    width, step
        The length of a window, and the time from one to the next, in seconds. By default each
        overlaps the next by half.

    Returns
    -------
    Graphs whose times are the middles of their windows, in seconds from the event.

    Examples
    --------
    >>> import mne, numpy as np
    >>> x = np.random.default_rng(0).normal(size=(40, 2, 100))
    >>> x[:, 1, 51:] += x[:, 0, 50:-1]  # Fz drives Cz after the event
    >>> info = mne.create_info(["Fz", "Cz"], 100, "eeg")
    >>> epochs = mne.EpochsArray(x, info, tmin=-0.5, verbose=False)
    >>> by_time(epochs, width=0.5, step=0.5).edges()[["time", "source", "target", "lag"]]
        time source target  lag
    0  0.245     Fz     Cz    1
    """
    check_number("width", width, 0, above=True)
    step = width / 2 if step is None else step
    check_number("step", step, 0, above=True)
    blank = registry.resolve("learner", learner)
    whole = read_trials(trials)
    rate = whole.rate or 1.0  # without a rate, times count rows
    length = whole.values.shape[1]
    if width * rate >= length + 0.5:
        raise GraphstreamError(f"A trial lasts {length / rate:g} s. Give a width within that.")
    rows = round(width * rate)
    lags = getattr(blank, "lags", 0)
    if rows <= (lags if isinstance(lags, int) else 1):
        raise GraphstreamError(f"A window of {rows} rows is too short for the lags. Widen it.")

    graphs: list[Graph] = []
    for start in range(0, length - rows + 1, max(round(step * rate), 1)):
        model = blank.clone()
        model.learn_many(Trials(whole.origin, whole.nodes, whole.values[:, start : start + rows]))
        graph = model.graph()
        graph.time = whole.traits.trial_start + (start + (rows - 1) / 2) / rate
        graph.alerts = []  # the monitor took the trials for a stream
        graph.last_alert = None
        graph.lineage = graphs[0].lineage if graphs else graph.lineage
        whole.origin.mark(graph)
        graphs.append(graph)
    return History(graphs)
