"""`track`, which joins the event loop to the workers that it may run on."""

import os
from collections.abc import Callable, Generator, Iterable
from typing import Any

from river import base

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.outputs import Target
from graphstream.core.sink import Sink
from graphstream.notify.sink import Notifier
from graphstream.runtime import loop


def track(
    source: Any,
    learner: Learner | base.Estimator | str = "svarm",
    every: int | None = None,
    *,
    out: Target | Iterable[Target] = (),
    store: str | os.PathLike[str] | None = None,
    keep: int | None = None,
    notify: str | Iterable[str] = (),
    on_graph: Callable[[Graph], object] | None = None,
    on_event: Callable[[dict[str, Any]], object] | None = None,
    sensitivity: float | None = None,
    progress: Callable[[int], object] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
) -> Generator[Graph, None, None]:
    """Feed a source to a learner, and yield a snapshot every `every` rows and after the last row.

    Nothing is learned until the result is iterated. Ctrl-C yields a closing snapshot and completes
    the outputs. That is how a live source ends; on any other source, KeyboardInterrupt follows.

    Parameters
    ----------
    source
        A Source, or whatever `open_source` takes, such as an iterable of dicts.
    learner
        A learner, which is trained in place, the name of one, or a river pipeline that holds one.
        A store cannot keep a pipeline.
    every
        Rows between snapshots. By default, what the source suggests.
    out
        Sinks, or paths whose endings choose them.
    store
        An SQLite file that keeps the run. If it holds one already, the run resumes: only new
        snapshots are yielded, and the sinks get the whole history.
    keep
        The number of latest snapshots that the store retains. By default, all.
    notify
        URLs to send new alerts to. For edge events too, put a `Notifier` in `out`.
    on_graph, on_event
        Called with each new snapshot, and with each of its events. Ctrl-C does not cut them short.
    sensitivity
        Of the alerts, from 0.1 to 10. By default the learner's, which is 1 until it is set.
    progress
        Called now and then with the number of rows learned so far.
    workers, ray_address
        Spread the work over this many workers of a local Ray, or over the cluster at this address.

    Yields
    ------
    Graph
        The network as it is known at each snapshot.

    Examples
    --------
    >>> graphs = track("market:nodes=8,rows=250", "laplacian:window=100", every=100)
    >>> [graph.info["rows"] for graph in graphs]
    [100, 200, 250]
    """
    if notify:
        urls = [notify] if isinstance(notify, str) else notify
        targets = [out] if isinstance(out, Sink | str | os.PathLike) else out
        out = [*targets, *map(Notifier, urls)]
    pool = None
    if workers is not None or ray_address is not None:
        from graphstream.distributed import Workers  # slow to import, and most runs have none

        pool = Workers(workers, ray_address)
    callbacks = loop.Callbacks(on_graph, on_event, progress)
    return loop.run(
        source,
        learner,
        every,
        out=out,
        store=store,
        keep=keep,
        callbacks=callbacks,
        pool=pool,
        sensitivity=sensitivity,
    )
