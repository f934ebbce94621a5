"""The clean-up that every table and price source shares.

No row depends on a later one, or on the size of blocks.
"""

from graphstream_plugins.cleanup.cleaner import Cleaner
from graphstream_plugins.cleanup.overlap import closing_hour, mark_overlap
from graphstream_plugins.cleanup.ranges import log_range_variance
from graphstream_plugins.cleanup.reporting import format_time, report_rows
from graphstream_plugins.cleanup.sectors import read_sectors

__all__ = [
    "Cleaner",
    "closing_hour",
    "format_time",
    "log_range_variance",
    "mark_overlap",
    "read_sectors",
    "report_rows",
]
