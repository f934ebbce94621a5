"""Gets each ticker's past bars, from the cache where it has them."""

import dataclasses
from collections.abc import Generator, Iterable, Mapping

import graphstream as gs
from graphstream_plugins.cleanup.calendars import LONGEST_CLOSURE
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.cache import Cache, CachedBars
from graphstream_plugins.sources.yahoo.client import Client
from graphstream_plugins.sources.yahoo.hours import TradingHours
from graphstream_plugins.sources.yahoo.span import DAY, Span

NAMED_TICKERS = 10  # that fit a message of one line
_SETTLED = LONGEST_CLOSURE  # the age past which Yahoo seldom fills in or corrects a bar
# Seldom is not never: a split or a dividend that Yahoo missed is mended in bars of any age.
_LONGEST_KEPT = DAY


class Downloader:
    """Knows what to ask for within a span, and which bars of a reply can no longer change."""

    def __init__(self, client: Client, span: Span) -> None:
        self.client = client
        self.span = span
        self.interval = client.interval
        self.last_wanted = span.end - self.interval.step  # the label of the span's last bar

    def history(
        self, tickers: list[str], cache: Cache, now: float
    ) -> Generator[None, None, tuple[dict[str, Bars], float]]:
        """The bars of each ticker that has any, and the last label that is final in all."""
        cached = {}
        for ticker in tickers:
            entry = cache.read(ticker, self.span.start)
            if entry and 0 <= now - entry.fetched < _LONGEST_KEPT:
                cached[ticker] = entry
        current = {
            ticker: entry for ticker, entry in cached.items() if self._is_current(entry, now)
        }
        if 0 < len(current) < len(tickers):
            # A sound ticker is asked for too, so that another's failure is not taken for an outage.
            current.popitem()

        stale = [ticker for ticker in tickers if ticker not in current]
        fetched = yield from self._refresh(stale, cached, cache, now)
        bars = {ticker: entry.bars for ticker, entry in current.items()} | fetched
        self._report_unknown(tickers, any_known=bool(bars))

        finals = [entry.last for entry in current.values()]
        return bars, min([*finals, self.last_final(fetched.values(), now)])

    def latest(
        self, tickers: list[str], start: int, now: float
    ) -> Generator[None, None, dict[str, Bars]]:
        """The bars from `start` on, however long an outage lasts."""
        starts = dict.fromkeys(tickers, max(start, self.span.start, self.interval.earliest(now)))
        bars: dict[str, Bars] = {}
        end = self._request_end(now)
        yield from self.client.download(starts, end, bars.__setitem__, persist=True)
        return bars

    def last_final(self, replies: Iterable[Bars], now: float) -> float:
        """The last label that is final in all these replies, which were asked for at `now`."""
        # A quiet ticker is as far along as the others of its exchange.
        last_trades: dict[TradingHours, float] = {}
        for bars in replies:
            last_trades[bars.hours] = max(bars.last_trade, last_trades.get(bars.hours, 0))

        final = self.last_wanted
        for hours, last_trade in last_trades.items():
            if self.interval.daily:
                final = min(final, hours.last_final_day(now))
            else:
                final = min(final, hours.complete_until(last_trade, now) - self.interval.step)
        return final

    def _is_current(self, cached: CachedBars, now: float) -> bool:
        """Whether Yahoo could add no final bar, and is unlikely to have mended one."""
        best_case = dataclasses.replace(cached.bars, last_trade=now)
        final = self.last_final([best_case], now)
        if cached.last < final:
            return False
        was_settled = cached.fetched - final > _SETTLED
        return was_settled or self._reaches(cached.bars, final)

    def _reaches(self, bars: Bars, final: float) -> bool:
        """Whether there is a price in the exchange's last session up to this label."""
        last_price = bars.closes.loc[:final].last_valid_index()
        if last_price is None:
            return False
        if self.interval.daily:
            return bars.hours.next_day(last_price) > final
        closes = bars.hours.session(last_price).closes
        return bars.hours.next_trading(closes) > final

    def _refresh(
        self, tickers: list[str], cached: Mapping[str, CachedBars], cache: Cache, now: float
    ) -> Generator[None, None, dict[str, Bars]]:
        """Download what the cache lacks of these tickers, and store each as it arrives."""
        starts = dict.fromkeys(tickers, self.span.start)
        earlier = {}
        # Only intraday bars are extended. All the daily ones cost one request, as the latest
        # would, and they bring Yahoo's corrections.
        if not self.interval.daily:
            for ticker in starts.keys() & cached.keys():
                bars = cached[ticker].bars
                # The reply must share a price with them, which shows any change of scale.
                seam = bars.closes.loc[: self.last_wanted].last_valid_index()
                if seam is not None:
                    earlier[ticker] = cached[ticker]
                    starts[ticker] = int(seam)

        fetched = {}

        def keep(ticker: str, bars: Bars) -> None:
            is_empty = bars.closes.isna().all()
            oldest_fetch = now
            if ticker in earlier:
                bars = bars.after(earlier[ticker].bars)
                oldest_fetch = earlier[ticker].fetched
            fetched[ticker] = bars
            if not is_empty:  # Yahoo gives an empty reply by mistake too
                last = self.last_final([bars], now)
                cache.write(ticker, CachedBars(bars, self.span.start, last, oldest_fetch))

        yield from self.client.download(starts, self._request_end(now), keep, persist=False)
        return fetched

    def _report_unknown(self, tickers: list[str], any_known: bool) -> None:
        unknown = [ticker for ticker in tickers if ticker in self.client.unknown]
        if not unknown:
            return
        if not any_known:
            raise gs.GraphstreamError(
                f"Yahoo does not know {gs.listing(unknown, NAMED_TICKERS)}. "
                "Use its own symbols, such as BRK-B or SAP.DE."
            )
        step = f"Yahoo does not know these tickers, and the rest go on: {', '.join(unknown)}"
        self.client.source.report.add(step)

    def _request_end(self, now: float) -> int:
        """A time past the bar in progress. An exchange's date may be a day ahead of UTC's."""
        margin = 2 * DAY if self.interval.daily else self.interval.step
        return int(min(self.span.end, now + margin))
