"""Yahoo Finance, past and live.

`source` takes the user's options and cleans the prices that `final` gives it. Those come from the
`cache` or from requests (`history`, `client` and `bars`), or from the WebSocket (`listener` and
`ticks`). `hours` says when a bar can no longer change, `schedule` when to ask for the next, and
`lateness` whose prices are missing.

Inside this package, times are seconds since 1970, and a bar is known by its *label*: its start if
it is intraday, and midnight in UTC on its local trading date if it is daily.
"""

from typing import Any

import graphstream as gs


def _is_spaced_list(spec: Any) -> bool:
    """Whether `spec` is what a shell makes of ``yahoo:AAPL, MSFT``."""
    if not isinstance(spec, list) or not spec:
        return False
    return isinstance(spec[0], str) and spec[0].startswith("yahoo:")


@gs.hookimpl
def register_sources(register: gs.Register) -> None:
    """Register ``yahoo:``. It is named by its path, so that yfinance loads only when it is used."""
    register("yahoo", f"{__name__}.source:Yahoo", _is_spaced_list)
