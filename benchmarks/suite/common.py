"""Inputs, latency, and runs in a process of their own."""

import logging
import multiprocessing
import resource
import sys
from functools import partial

import numpy as np
from timing import once

import graphstream as gs
from graphstream import registry

LEARNERS = ("svarm", "gradient", "laplacian")


def network(nodes, rows):
    """A sparse network with half of its links curved, on a seed that nothing was tuned on."""
    return gs.open_source("svar", nodes=nodes, rows=rows, nonlinear=0.5, seed=90_210)


def market(nodes, rows):
    return gs.open_source("market", nodes=nodes, rows=rows, seed=90_210)


def suited(name, nodes, rows):
    """The input that a learner is meant for: a Laplacian needs a market of eight or more."""
    return (market if name == "laplacian" and nodes >= 8 else network)(nodes, rows)


def create(name, **parameters):
    return registry.create("learner", name, **parameters)


def at_once(model, frame):
    model.learn_many(frame)
    return model.graph()


def latencies(step, items):
    """The seconds that each call takes."""
    return np.array([once(partial(step, item)) for item in items])


def percentiles(times, unit):
    """The p50 and p99."""
    return (unit * np.percentile(times, [50, 99])).tolist()


def whole(number):
    """Three significant digits, without an exponent."""
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def peak_mb():
    """The most memory that this process has held, interpreter and libraries included."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def apart(work, *arguments, cap=None):
    """The result of `work` in a new process, or None if it takes more than `cap` seconds.

    A fork server makes the process, since a direct child would inherit this one's peak memory.
    """
    with multiprocessing.get_context("forkserver").Pool(
        1, logging.disable, [logging.WARNING]
    ) as pool:
        try:
            return pool.apply_async(work, arguments).get(cap)
        except multiprocessing.TimeoutError:
            return None
