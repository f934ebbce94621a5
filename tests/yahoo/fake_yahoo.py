"""A stand-in for Yahoo with made-up prices, on a simulated clock, behind the real yfinance."""

import base64
import json
import threading
import zlib
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import requests
from websockets.sync.server import serve
from yfinance.pricing_pb2 import PricingData

import graphstream as gs

DAY = 86_400
STEPS = {"1m": 60, "5m": 300, "15m": 900, "1h": 3600, "1d": DAY}
KEPT = {"1m": 30, "5m": 60, "15m": 60, "1h": 730}


class Exchange(NamedTuple):
    name: str
    zone: str
    opens: str
    closes: str
    delay: int = 0
    week: str = "B"

    def sessions(self, start, end):
        first, last = (
            pd.Timestamp(t, unit="s", tz="UTC").tz_convert(self.zone).date() for t in (start, end)
        )
        days = pd.date_range(first, last, freq=self.week)
        ends = (
            (days + pd.Timedelta(f"{at}:00")).tz_localize(self.zone)
            for at in (self.opens, self.closes)
        )
        return list(zip(*(times.as_unit("s").asi8.tolist() for times in ends), strict=True))


NASDAQ = Exchange("NMS", "America/New_York", "09:30", "16:00")
LONDON = Exchange("LSE", "Europe/London", "08:00", "16:30", delay=900)
TOKYO = Exchange("JPX", "Asia/Tokyo", "09:00", "15:30", delay=1200)
COINS = Exchange("CCC", "UTC", "00:00", "23:59", week="D")
CURRENCIES = Exchange("CCY", "Europe/London", "00:00", "23:59")


def epoch(time):
    return int(pd.Timestamp(time, tz="UTC").timestamp())


def price(ticker, time):
    """The price of the trade in this second, exact in single precision."""
    return 100 + zlib.crc32(f"{ticker} {int(time) ** 2}".encode()) % 256 / 256


class FakeYahoo(requests.adapters.BaseAdapter):
    """It is the clock too. Every ticker trades each second, unless `quiet` says otherwise."""

    def __init__(self):
        self.now = epoch("2024-03-13 15:00:20")  # a Wednesday, with New York and London open
        self.listings = {
            "AAA": NASDAQ,
            "BBB": NASDAQ,
            "LLL.L": LONDON,
            "7777.T": TOKYO,
            "BIT-USD": COINS,
            "EURUSD=X": CURRENCIES,
        }
        self.price = price
        self.spread = None  # gives the ratio of a ticker's high to its low
        self.quiet = lambda ticker, time: False
        self.fault = lambda ticker: None  # gives an HTTP status, a body, or an error to raise
        self.each_second = lambda: None
        self.asked = []
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.adapters.clear()
        self.session.mount("", self)

    def open(self, tickers="AAA,BBB", **options):
        return gs.open_source(f"yahoo:{tickers}", session=self.session, clock=self, **options)

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.each_second()

    def send(self, request, **options):
        address = urlsplit(request.url)
        ticker, query = (
            unquote(address.path.partition("/v8/finance/chart/")[2]),
            dict(parse_qsl(address.query)),
        )
        if ticker:
            self.asked.append((ticker, self.now, query))
        if isinstance(fault := self.fault(ticker), Exception):
            raise fault
        if fault:
            status, body = (fault, "<html>Error</html>") if isinstance(fault, int) else (200, fault)
        elif ticker:
            status, body = self.chart(ticker, query)
        else:
            status, body = (
                200,
                "crumb" if "getcrumb" in address.path else {"quoteResponse": {"result": []}},
            )
        response = requests.Response()
        response.status_code, response.url, response.request = status, request.url, request
        response._content = (body if isinstance(body, str) else json.dumps(body)).encode()
        return response

    def close(self):
        pass

    def chart(self, ticker, query):
        def refusal(status, why):
            return status, {"chart": {"result": None, "error": {"code": "", "description": why}}}

        if ticker not in self.listings:
            return refusal(404, "No data found, symbol may be delisted")
        exchange, interval = self.listings[ticker], query["interval"]
        start, end = (
            int(query.get("period1", self.now - 4 * DAY)),
            int(query.get("period2", self.now)),
        )
        if start < self.now - KEPT.get(interval, np.inf) * DAY or (
            interval == "1m" and end - start > 8 * DAY
        ):
            return refusal(422, f"{interval} data not available for that range")
        if end < (listed := epoch("2015-01-01")):
            return refusal(400, f"Data doesn't exist for startDate = {start}, endDate = {end}")
        shown, step = int(self.now) - exchange.delay, STEPS[interval]
        stamps, closes, sessions = [], [], exchange.sessions(max(start, listed), end)
        for opens, ends in sessions:
            for label in range(opens, ends, step):
                if start <= label < end and label <= shown:
                    unfinished = shown < min(label + step, ends) - 1
                    stamps.append(shown if unfinished else label)
                    last = min(label + step - 1, ends - 1, shown)
                    closes.append(None if self.quiet(ticker, label) else self.price(ticker, last))
        opens, ends = [
            s for s in exchange.sessions(self.now - 5 * DAY, self.now) if s[0] - 3600 < self.now
        ][-1]

        def period(opens, ends):
            return {"timezone": "", "gmtoffset": 0, "start": opens, "end": ends}

        meta = {
            "currency": "USD",
            "instrumentType": "EQUITY",
            "exchangeName": exchange.name,
            "exchangeTimezoneName": exchange.zone,
            "regularMarketTime": min(shown, ends) - 3600 * self.quiet(ticker, shown),
            "currentTradingPeriod": {
                part: period(opens, ends) for part in ("pre", "regular", "post")
            },
            "validRanges": ["1d", "5d"],
        }
        if step < DAY and stamps:
            meta["tradingPeriods"] = [[period(*session)] for session in sessions]
        quote = dict.fromkeys(("open", "high", "low", "close", "volume"), closes) if stamps else {}
        if stamps and self.spread:
            quote["high"] = [close and close * self.spread(ticker) for close in closes]
        result = {"meta": meta, "timestamp": stamps, "indicators": {"quote": [quote]}}
        return 200, {"chart": {"result": [result], "error": None}}


def frame(ticker, time, value, **fields):
    tick = PricingData(
        id=ticker, time=int(time * 1000), price=value, **({"market_hours": 1} | fields)
    )
    return json.dumps(
        {"type": "pricing", "message": base64.b64encode(tick.SerializeToString()).decode()}
    )


class Streamer:
    """A WebSocket server on the loopback address."""

    def __init__(self):
        self.subscriptions, self.connection = [], None
        self.most = 100  # like Yahoo, a connection serves only its first symbols
        self.served = {}
        self.server = serve(self._talk, "127.0.0.1", 0)
        self.url = f"ws://127.0.0.1:{self.server.socket.getsockname()[1]}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def _talk(self, connection):
        self.connection = connection
        for message in connection:
            self.served[connection] = json.loads(message)["subscribe"][: self.most]
            self.subscriptions.append(sorted(json.loads(message)["subscribe"]))
