"""What changed from one snapshot to the next: an edge, or the regime."""

from graphstream.core.watcher import Event, Watcher, watched

__all__ = ["Event", "Watcher", "describe", "watched"]


def describe(event: Event) -> str:
    """An event in a few words, without its time.

    Examples
    --------
    >>> edge = {"source": "A", "target": "B", "lag": 1, "directed": True}
    >>> describe({"type": "edge_appeared", **edge})
    'A → B appeared (lag 1)'
    """
    if event["type"] == "regime_changed":
        return "The regime changed"
    arrow = "→" if event["directed"] else "–"
    change = event["type"].removeprefix("edge_")
    lag = f" (lag {event['lag']})" if event["lag"] else ""
    return f"{event['source']} {arrow} {event['target']} {change}{lag}"
