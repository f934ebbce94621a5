"""Long names, cut so that they stay distinct."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

_LETTERS = 18  # as many as fit under a node
_START = 4  # letters kept of a start that several names share


def shortened(names: Sequence[str]) -> list[str]:
    """Each name's start or, where that is shared, the part in which it differs.

    >>> shortened(["Vanguard Total Market Bond", "Vanguard Total Market Stock", "SPY"])
    ['Vang…Bond', 'Vang…Stock', 'SPY']
    """
    distinct = list(dict.fromkeys(names))
    tails = _telling_tails(distinct, _LETTERS)
    seen: Counter[str] = Counter()
    labels = []
    for name in names:
        tail = tails[name]
        label = _cut(name, _LETTERS)
        if tail != name:
            label = f"{name[:_START]}…{_cut(tail, _LETTERS - _START)}"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def _telling_tails(names: list[str], letters: int) -> dict[str, str]:
    """Each name, from the word on which tells it from the others within so many letters."""
    alike = defaultdict(list)
    for name in names:
        alike[_cut(name, letters)].append(name)
    tails = {name: name for name in names}
    for clashing in alike.values():
        if len(clashing) > 1:
            shared = os.path.commonprefix(clashing)  # noqa: RUF071 (these are no paths)
            start = shared.rfind(" ") + 1 or len(shared)
            rests = _telling_tails([name[start:] for name in clashing], _LETTERS - _START)
            tails |= {name: rests[name[start:]] for name in clashing}
    return tails


def _cut(name: str, letters: int) -> str:
    return name if len(name) <= letters else f"{name[: letters - 1]}…"
