"""What the solvers are asked for, and what they give back."""

from dataclasses import dataclass

from graphstream.state.schema import record
from graphstream.typing import Array


@dataclass(frozen=True)
class Structure:
    """The constraints and the likelihood of a graph on given nodes.

    Attributes
    ----------
    nu
        The degrees of freedom of a Student-t likelihood. None is Gaussian.
    degree
        The sum of weights that each node must have, or None.
    components
        The number of components that the graph must fall into.
    sparsity
        The strength of the concave penalty on the weights.
    allowed
        Whether each pair may have an edge. None allows all.
    """

    nu: float | None = None
    degree: Array | None = None
    components: int = 1
    sparsity: float = 0.0
    allowed: Array | None = None


@record("laplacian.solution")
@dataclass
class Solution:
    """One graph, and how well it was solved.

    Attributes
    ----------
    weights
        Of each pair.
    present
        Whether each node could have an edge.
    twins
        The pairs whose cost was too near zero, and was raised.
    gap
        A bound on the objective's distance from its optimum, for each row of data.
    certified
        Whether the gap is within the tolerance.
    """

    weights: Array
    present: Array
    twins: Array
    gap: float
    certified: bool
