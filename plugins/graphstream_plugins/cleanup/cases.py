"""Names the cells and rows that a step touched, for the report."""

from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream.typing import Array


def when(time: Any) -> str:
    """A time as a user would write it."""
    if isinstance(time, pd.Timestamp):
        return str(time.date() if time == time.normalize() else time)
    return f"row {time}" if isinstance(time, int | np.integer) else str(time)


def report_cells(report: Report, step: str, block: Block, cells: Array) -> None:
    """Count the cells of a (rows, nodes) mask, and name the first ones."""
    if count := int(np.count_nonzero(cells)):
        rows = np.flatnonzero(cells.any(1))[: Report.EXAMPLES]
        first = np.argwhere(cells[rows])[: Report.EXAMPLES]
        report.add(step, count, [f"{block.nodes[node]} on {when(block.times[rows[row]])}" for row, node in first])


def report_rows(report: Report, step: str, times: pd.Index) -> None:
    """Count rows, and name the first ones."""
    if len(times):
        report.add(step, len(times), map(when, times[: Report.EXAMPLES]))
