"""The marks on a timeline, for the page and the still figure alike."""

from typing import Any, NamedTuple

from graphstream.views import theme
from graphstream.views.buffer import FrameBuffer

_MOST_NAMED = 10  # of one kind; the words of more would run into each other
_LABEL_LETTERS = 40


class Marks(NamedTuple):
    """The marks of one kind.

    Attributes
    ----------
    level
        The height of their words, as a share of the chart's.
    urgent
        Whether each keeps its line across the chart, however many there are.
    """

    times: list[Any]
    texts: list[str]
    color: str
    level: float
    urgent: bool

    @property
    def named(self) -> bool:
        """Whether there is room for their words."""
        return len(self.times) <= _MOST_NAMED

    @property
    def ruled(self) -> bool:
        """Whether each has a line across the chart."""
        return self.named or self.urgent

    @property
    def labels(self) -> list[str]:
        """The words that stand beside each: its text cut short, or none."""
        return [text[:_LABEL_LETTERS] if self.named else "" for text in self.texts]


def timeline_marks(buffer: FrameBuffer) -> list[Marks]:
    """The source's annotations along the top, and the regime alerts along the bottom."""
    times = [time for time, _ in buffer.annotations]
    texts = [text for _, text in buffer.annotations]
    alerts = list(buffer.alerts)
    return [
        Marks(times, texts, theme.MARK, level=0.93, urgent=False),
        Marks(alerts, ["Regime change"] * len(alerts), theme.ALERT, level=0.12, urgent=True),
    ]
