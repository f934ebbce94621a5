"""What changed from one snapshot to the next: an edge, or the regime."""

from graphstream.core.watching.watcher import Event, Watcher, watched

__all__ = ["Event", "Watcher", "describe", "watched"]

_ALERTS = {
    "turbulence": "Turbulence",
    "calm": "Calm has returned",
    "coupling": "Tighter coupling",
    "rewiring": "Rewiring",
}


def describe(event: Event) -> str:
    """An event in a few words, without its time.

    Examples
    --------
    >>> edge = {"source": "A", "target": "B", "lag": 1, "directed": True}
    >>> describe({"type": "edge_appeared", **edge})
    'A → B appeared (lag 1)'
    >>> alert = {"kind": "turbulence", "severity": 3.14, "series": ("A", "B")}
    >>> describe({"type": "regime_changed", **alert})
    'Turbulence, severity 3.1, most of all in A, B'
    """
    if event["type"] == "regime_changed":
        return _describe_alert(event)
    if event["type"].startswith("group_"):
        ends = f"Group {event['group']} → {event['target']}"
    else:
        arrow = "→" if event["directed"] else "–"
        ends = f"{event['source']} {arrow} {event['target']}"
    details = [f"lag {event['lag']}"] if event["lag"] else []
    if event.get("sign", 0) < 0:
        details.append("negative")
    change = event["type"].rpartition("_")[-1]
    return f"{ends} {change} ({', '.join(details)})" if details else f"{ends} {change}"


def _describe_alert(alert: Event) -> str:
    if alert.get("kind") not in _ALERTS:  # it is from a store of version 1
        return "The regime changed"
    words = f"{_ALERTS[alert['kind']]}, severity {alert['severity']:.1f}"
    names = ", ".join(map(str, alert["series"]))
    return f"{words}, most of all in {names}" if names else words
