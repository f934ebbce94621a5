"""What a source knows of its rows that the rows themselves do not show."""

from collections.abc import Hashable
from dataclasses import dataclass

from graphstream.state.schema import record


@record("source.traits")
@dataclass(frozen=True)
class Traits:
    """A source's `traits`. A learner adopts them, and its own parameters override them.

    Attributes
    ----------
    pooled
        Whether the stretches between gaps are trials of one process, in no meaningful order.
    mixed
        Whether each series is a fixed, instantaneous mixture of hidden ones, as on the scalp.
    controls
        The series that are recorded only to be controlled for, such as eye movements.
    order
        The series in the order of the recording, where that matters to other software.
    trial_start
        The seconds from a trial's event to its first row: negative for a row before the event.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=3, rows=200)
    >>> source.traits = Traits(mixed=True)
    >>> model = gs.KernelSVARM()
    >>> model.learn_many(source)
    >>> model.traits.mixed
    True
    """

    pooled: bool = False
    mixed: bool = False
    controls: tuple[Hashable, ...] = ()
    order: tuple[str, ...] = ()
    trial_start: float = 0.0
