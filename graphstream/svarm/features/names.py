"""The names of the features that a directed learner hands to the next step of a pipeline."""

from collections.abc import Hashable, Sequence


def feature_names(nodes: Sequence[Hashable]) -> list[str]:
    """The keys of what `transform_one` returns.

    Examples
    --------
    >>> feature_names(["a", "b"])
    ['forecast_a', 'forecast_b', 'error_a', 'error_b', 'surprise']
    """
    forecasts = [f"forecast_{node}" for node in nodes]
    errors = [f"error_{node}" for node in nodes]
    return [*forecasts, *errors, "surprise"]
