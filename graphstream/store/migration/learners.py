"""Makes today's learners from the attributes that version 1 saved.

A learner that held its rows learns them again, so that it does not matter how its state has
changed since. Any other is carried over field by field. Both start from a new learner, so state
that version 1 lacked keeps its initial value.
"""

import dataclasses
import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from graphstream.core.learner import Learner
from graphstream.core.source import Block
from graphstream.state import objects
from graphstream.state.objects import Fields
from graphstream.typing import Array

# The attributes of each class in version 1. All others are a plugin's own.
_BASE = {"_nodes", "_absent", "_waiting", "_n_waiting", "_n_rows", "_time"}
_KERNEL_SVARM = {"_window", "_watch", "_judged", "_changed"}
_ROLLING_LAPLACIAN = {"_ring", "_misfit", "_due", "_previous"}
_GRADIENT_SVARM = {"_bank", "_feed", "_losses"}


class _Rows(NamedTuple):
    """The latest rows that a learner had learned."""

    values: Array
    gaps: Array | None = None  # as in a Block
    ends_in_gap: bool = False


def upgrade_learner(name: str, given: Fields, old: Fields) -> Learner:
    """The learner that version 1 saved with this name, these parameters and these attributes."""
    learner: Learner = objects.construct(objects.plugin_class("learner", name), given)
    # The attributes tell the family, since a user's subclass has a name of its own.
    if old.keys() >= _KERNEL_SVARM:
        known = _KERNEL_SVARM
        _rebuild(learner, old, _window_rows(old["_window"]))
    elif old.keys() >= _ROLLING_LAPLACIAN:
        known = _ROLLING_LAPLACIAN
        _rebuild_laplacian(learner, old)
    elif old.keys() >= _GRADIENT_SVARM:
        known = _GRADIENT_SVARM
        _carry_nodes(learner, old)
        _carry_gradient(learner, old)
    else:
        known = set()
        _carry_nodes(learner, old)
    _carry_plugin(learner, {key: old[key] for key in old if key not in _BASE | known})
    objects.drop_derived(learner)
    waiting = old["_waiting"][: old["_n_waiting"]]
    _learn_untimed(learner, old["_nodes"], waiting)
    objects.restore_declared(learner, {"time": old["_time"]})
    return learner


def _window_rows(window: Fields) -> _Rows:
    """The rows of KernelSVARM's window.

    Its first `lags` positions only supplied lags. They are left out, so that the rows start on a
    step of the learner's schedule. Gaps were not kept, but each left `lags` rows of no weight.
    """
    lags = window["lags"]
    held = slice(lags, window["stop"])
    is_weightless = window["weights"][held] == 0
    still_to_come = np.arange(lags) < lags - window["depth"]  # after a gap in the last `lags` rows
    following = sliding_window_view(np.concatenate([is_weightless, still_to_come]), lags)
    gaps: Array = np.all(following, axis=1)
    return _Rows(window["values"][held], gaps[:-1], ends_in_gap=bool(gaps[-1]))


def _rebuild_laplacian(learner: Any, old: Fields) -> None:
    """RollingLaplacian kept row t at t modulo the length of its ring."""
    ring = old["_ring"]
    numbers = np.arange(max(old["_n_rows"] - len(ring), 0), old["_n_rows"])
    rows = _Rows(ring.take(numbers, axis=0, mode="wrap"))
    consistency = learner.consistency
    learner.consistency = 0.0  # so that nothing is solved on the way
    _rebuild(learner, old, rows)
    learner.consistency = consistency
    if consistency and old["_previous"]:
        # The graph that the next is tied to sums up all earlier windows, whose rows are gone.
        tied_to = objects.build_record("laplacian.solution", old["_previous"])
        objects.restore_declared(learner, {"previous": tied_to})


def _rebuild(learner: Learner, old: Fields, rows: _Rows) -> None:
    """Learn the rows again under their true numbers, on which learners schedule their work."""
    objects.restore_declared(learner, {"rows": old["_n_rows"] - len(rows.values)})
    _learn_untimed(learner, old["_nodes"], rows.values, rows.gaps)
    _carry_nodes(learner, old)
    if rows.ends_in_gap:
        learner.mark_gap()
    if len(rows.values):
        logging.getLogger("graphstream").warning(
            "This %s was saved by an earlier release, and is rebuilt from the latest %s rows "
            "that it held. Its estimates may differ somewhat from that release's.",
            type(learner).__name__,
            f"{len(rows.values):,}",
        )


def _carry_nodes(learner: Learner, old: Fields) -> None:
    """Give a learner its nodes, also those with no value in the rows held, and its counts."""
    if tuple(learner.nodes) != old["_nodes"]:
        learner._set_nodes(old["_nodes"])
    objects.restore_declared(learner, {"absent": old["_absent"], "rows": old["_n_rows"]})


def _carry_gradient(learner: Learner, old: Fields) -> None:
    """GradientSVARM's weights sum up rows that are gone. Its records kept most field names.

    Those weights act on the series' values, so the learner goes on without autoregressions.
    """
    new = objects.learner_state(learner).declared
    expansions = []
    for expansion, fields in zip(new["bank"].expansions, old["_bank"]["expansions"], strict=True):
        if "mean" in fields:  # a feature map had one mean for all lags
            fields = fields | {"present_mean": fields["mean"].copy()}
        expansions.append(dataclasses.replace(expansion, **fields))
    feed = dict(old["_feed"])
    # Of a row's depth since a gap, all that still matters is whether it has its lags.
    has_lags = np.concatenate([np.ones(len(feed["past"]), bool), feed.pop("usable")])
    depth = np.where(has_lags, feed["lags"], 0)
    carried = {
        "bank": dataclasses.replace(new["bank"], expansions=expansions),
        "input": dataclasses.replace(new["input"], own_past=None, depth=depth, **feed),
    }
    objects.restore_declared(learner, carried)


def _carry_plugin(learner: Learner, attributes: Fields) -> None:
    """A plugin's attributes keep their names, whether or not it has declared them since."""
    declared = objects.declared_attributes(type(learner))
    fields = {field: attributes.pop(name) for field, name in declared.items() if name in attributes}
    objects.restore_own(learner, attributes)
    objects.restore_declared(learner, fields)


def _learn_untimed(
    learner: Learner, nodes: tuple[Any, ...], values: Array, gaps: Array | None = None
) -> None:
    """Learn rows whose times were not kept, under their numbers."""
    numbers = pd.RangeIndex(learner.n_rows, learner.n_rows + len(values))
    learner.learn_block(Block(numbers, nodes, values, gaps))
