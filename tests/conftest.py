"""Settings for every test."""

import curl_cffi.requests
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_requests(monkeypatch):
    """yfinance reaches the network through curl_cffi, which no socket guard sees."""

    def refuse(*args, **kwargs):
        raise AssertionError("A test tried to reach the network.")

    monkeypatch.setattr(curl_cffi.requests.Session, "request", refuse)
