"""Nodes as text that a file can hold, and in which no two are alike."""

from collections.abc import Callable, Hashable, Iterable

from graphstream.errors import writable


class Names:
    """Gives each node a text of its own, which stays the same for the whole file.

    Parameters
    ----------
    spell
        Makes a node's text. If another node has that already, the node's type is added.

    Examples
    --------
    >>> Names().of([1, "1", 2])
    ['1 (int)', '1', '2']
    """

    def __init__(self, spell: Callable[[Hashable], str] = writable):
        self._spell = spell
        self._texts: dict[Hashable, str] = {}
        self._taken: set[str] = set()

    def of(self, nodes: Iterable[Hashable]) -> list[str]:
        """The text of each node."""
        nodes = list(nodes)
        new = [node for node in nodes if node not in self._texts]
        # A node that is its own text has the first claim to it.
        for node in sorted(new, key=lambda node: self._spell(node) != node):
            text = self._spell(node)
            while text in self._taken:
                text += f" ({type(node).__name__})"
            self._texts[node] = text
            self._taken.add(text)
        return [self._texts[node] for node in nodes]
