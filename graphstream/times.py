"""Times in words, for messages and for the command."""

from numbers import Integral
from typing import Any

import pandas as pd


def format_time(time: Any, seconds: bool = False) -> str:
    """A row's time as a user would write it: a date, a date and time, seconds or a row number.

    Parameters
    ----------
    time
        The time of a row or of a graph.
    seconds
        Whether a float is a number of seconds, as in a sampled signal.

    Examples
    --------
    >>> format_time(pd.Timestamp("2024-01-31")), format_time(pd.Timestamp("2024-01-31 09:30"))
    ('2024-01-31', '2024-01-31 09:30:00')
    >>> format_time(12), format_time(1.5, seconds=True)
    ('row 12', '1.50 s')
    """
    if isinstance(time, pd.Timestamp):
        # Midnight in a time zone is a moment like any other, as in a market that never closes.
        is_date = time.tz is None and time == time.normalize()
        return str(time.date() if is_date else time)
    if isinstance(time, Integral):
        return f"row {time}"
    if seconds and isinstance(time, float):
        return f"{time:.2f} s"
    return str(time)
