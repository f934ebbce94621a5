"""Names the cells and rows that a step touched, for the report."""

import numpy as np
import pandas as pd

from graphstream import Block, Report, format_time
from graphstream.typing import Array


def report_rows(report: Report, step: str, times: pd.Index) -> None:
    """Count the rows that a step touched, and name the first ones.

    Parameters
    ----------
    report
        Where the step is recorded. Nothing is, if there are no rows.
    step
        What was done, as a sentence without its full stop.
    times
        The times of the rows.

    Examples
    --------
    >>> report = Report()
    >>> report_rows(report, "Blank rows are skipped", pd.Index([3, 8]))
    >>> report.lines()
    ['Blank rows are skipped (2): row 3, row 8.']
    """
    if len(times):
        report.add(step, len(times), map(format_time, times[: Report.EXAMPLES]))


def report_cells(report: Report, step: str, block: Block, cells: Array) -> None:
    """Count the cells of a (rows, nodes) mask, and name the first ones."""
    count = int(np.count_nonzero(cells))
    if not count:
        return
    # Only the first rows are searched, since a mask may hold millions of cells.
    rows = np.flatnonzero(cells.any(axis=1))[: Report.EXAMPLES]
    examples = []
    for row, node in np.argwhere(cells[rows])[: Report.EXAMPLES]:
        time = block.times[rows[row]]
        examples.append(f"{block.nodes[node]} on {format_time(time)}")
    report.add(step, count, examples)
