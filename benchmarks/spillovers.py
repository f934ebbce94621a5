"""Daily Diebold-Yilmaz tables of 20 series: RollingVAR against statsmodels, refitted each day.

Usage: spillovers.py. The target is 20 times statsmodels' speed. Times are processor time on one
thread, the best of a few rounds.
"""

import time

import numpy as np
from statsmodels.tsa.api import VAR
from threadpoolctl import threadpool_limits

import graphstream as gs

DAYS = 600
ROUNDS = 3
STRIDE = 10  # statsmodels is timed on one day in so many


def by_statsmodels(frame, lags, window):
    values = frame.to_numpy()
    stops = range(window + 1, len(values) + 1, STRIDE)
    for stop in stops:
        VAR(values[stop - window : stop]).fit(lags).fevd(10)
    return len(stops)


def by_learn_one(frame, lags, window):
    model = gs.RollingVAR(lags, window)
    model.learn_many(frame[:window])
    for row in frame[window:].to_numpy().tolist():
        model.learn_one(dict(zip(frame.columns.tolist(), row, strict=True)))
        model.graph()
    return len(frame) - window


def by_track(frame, lags, window):
    source = gs.open_source(frame, values="returns")
    return sum(1 for _ in gs.track(source, gs.RollingVAR(lags, window), every=1))


def seconds_a_table(job, *arguments):
    start = time.process_time()
    tables = job(*arguments)
    return (time.process_time() - start) / tables


def main():
    jobs = by_statsmodels, by_learn_one, by_track
    for lags, window in (2, 200), (4, 200), (2, 500):
        frame = gs.open_source("market", nodes=20, rows=window + DAYS).to_frame()
        rounds = [
            [seconds_a_table(job, frame, lags, window) for job in jobs] for _ in range(ROUNDS)
        ]
        theirs, one, tracked = np.min(rounds, axis=0)
        print(
            f"{lags} lags, {window} rows: statsmodels {1e3 * theirs:.2f} ms a table; "
            f"learn_one and graph {theirs / one:.1f}x as fast, track {theirs / tracked:.1f}x"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
