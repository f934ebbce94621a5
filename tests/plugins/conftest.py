import functools

import pytest

from graphstream import registry


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    """Each test finds its plugins afresh, and leaves none behind."""
    monkeypatch.setattr(
        registry.lookup, "_plugins", functools.cache(registry.lookup._plugins.__wrapped__)
    )
