"""The types of annotations."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
"""A NumPy array of any shape and type.

Examples
--------
>>> def doubled(values: Array) -> Array:
...     return 2 * values
"""

Edges = dict[str, Array]
"""A table of edges, by column.

It has ``source`` and ``target`` (positions among the nodes), ``lag``, ``weight``, ``directed``,
and whatever else a learner knows of each edge, such as ``p_value`` and ``q_value``.

Examples
--------
>>> import graphstream as gs
>>> table: Edges = gs.edge_table([0], [1], lag=1, weight=[0.5], directed=True)
>>> list(table)
['source', 'target', 'lag', 'weight', 'directed']
"""
