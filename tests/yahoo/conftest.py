import pytest
import yfinance as yf
from yahoo.fake_yahoo import FakeYahoo


@pytest.fixture
def yahoo(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    yf.set_tz_cache_location(str(tmp_path / "yfinance"))
    yf.data.YfData.cache_get.cache_clear()
    return FakeYahoo()
