"""The record of what was done to a user's data."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class _Entry:
    count: int = 0
    examples: list[str] = field(default_factory=list)


class Report:
    """Each clean-up step once, with a count and the first few cases.

    Examples
    --------
    >>> report = Report()
    >>> report.add("Prices of zero are missing", count=2, examples=["XYZ on 2024-01-05"])
    >>> report.lines()
    ['Prices of zero are missing (2): XYZ on 2024-01-05, ...']
    >>> report.announce()  # logs that line, once
    >>> report.restart()
    >>> report.lines()
    []
    """

    EXAMPLES = 5

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._announced: set[str] = set()

    def restart(self) -> None:
        """Begin another pass over the same data: count afresh, and announce nothing twice."""
        self._entries = {}

    def add(self, step: str, count: int = 0, examples: Iterable[str] = ()) -> None:
        """Record a step, or add to the count of one that is already recorded."""
        entry = self._entries.setdefault(step, _Entry())
        entry.count += count
        entry.examples = list(dict.fromkeys([*entry.examples, *examples]))[: self.EXAMPLES]

    def lines(self) -> list[str]:
        """One sentence a step."""
        return [_line(step, entry) for step, entry in list(self._entries.items())]

    def announce(self) -> None:
        """Tell the user, through the ``graphstream`` logger, of the steps that are new."""
        for step, entry in list(self._entries.items()):
            if step not in self._announced:
                self._announced.add(step)
                logging.getLogger("graphstream").warning("%s", _line(step, entry))


def _line(step: str, entry: _Entry) -> str:
    head = f"{step} ({entry.count:,})" if entry.count else step
    if not entry.examples:
        return f"{head}."
    ending = ", ..." if entry.count > len(entry.examples) else "."
    return f"{head}: {', '.join(entry.examples)}{ending}"
