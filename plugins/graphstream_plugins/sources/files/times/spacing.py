"""How far apart the rows are."""

import numpy as np
import pandas as pd


def sampling_rate(times: pd.Index) -> float | None:
    """Rows a second, where times in seconds or stamps rise evenly, ten times a second or more."""
    seconds = (
        times[:256].asi8 / 1e6 if isinstance(times, pd.DatetimeIndex) else times[:256].to_numpy()
    )
    steps = np.diff(seconds)
    if len(steps) < 10 or not 1e-6 < steps.mean() < 0.101 or np.ptp(steps) > 0.5 * steps.mean():
        return None
    return float(f"{1 / steps.mean():.4g}")
