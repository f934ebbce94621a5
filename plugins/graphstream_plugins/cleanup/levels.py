"""Knows the names of series that wander as prices do, and are none: yields, rates and the like."""

import re
from collections.abc import Hashable

_LEVEL = re.compile(
    r"""
    \b(yields?|rates?|spreads?|volatility|temperature|libor|euribor|sofr|fedfunds)\b
    | \bv?vix(cls)?\b
    | ^dgs\d                                     # FRED's Treasury yields
    | ^\^(irx|fvx|tnx|tyx)$                      # Yahoo's
    | ^([a-z]{2}\s?)?\d\d?\s?(y|yr|year|mo|month)s?$  # a maturity, such as 10 Yr or DE10Y
    """,
    re.VERBOSE,
)
# As in an exchange rate, a high-yield fund or a low-volatility index.
_PRICE = re.compile(r"\b(prices?|exchange|fx|etf|etn|fund|futures|high|low)\b")


def names_a_level(node: Hashable) -> bool:
    """Whether a series' name says that it is no price.

    Examples
    --------
    >>> [names_a_level(name) for name in ("^VIX", "bund_yield", "10 Yr", "exchange rate", "3M")]
    [True, True, True, False, False]
    """
    words = str(node).lower().replace("_", " ").strip()
    return bool(_LEVEL.search(words)) and not _PRICE.search(words)
