"""The types of annotations."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

Edges = dict[str, Array]
"""A table of edges, by column.

It has ``source`` and ``target`` (positions among the nodes), ``lag``, ``weight``, ``directed``,
and whatever else a learner knows of each edge, such as ``p_value`` and ``q_value``.
"""
