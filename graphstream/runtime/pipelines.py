"""Trains a river pipeline on a source's blocks, so that the learner in it can be tracked."""

from collections.abc import Iterator
from typing import Any

from river import base, compose

from graphstream.core.learner import Learner
from graphstream.core.report import Report
from graphstream.core.source import Block, Row, rows_of
from graphstream.errors import GraphstreamError


class Trainer:
    """Feeds rows to a pipeline or a union, which is trained in place.

    Attributes
    ----------
    learner
        The one learner in it.
    """

    def __init__(self, model: base.Estimator, report: Report):
        steps = list(_steps(model))
        found = [(at, learner) for at, step in enumerate(steps) for learner in _learners(step)]
        if len(found) != 1:
            raise GraphstreamError(
                f"The pipeline {model} holds {len(found)} of graphstream's learners. "
                "To be tracked it needs exactly one, such as KernelSVARM()."
            )
        [(position, self.learner)] = found
        self._report = report
        self._stamp = _Stamp()
        # Steps after the learner's that cannot learn without a target, and all that follow them.
        later = range(position + 1, len(steps))
        end = next((at for at in later if steps[at]._supervised), len(steps))
        self._needing_target = [type(step).__name__ for step in steps[end:]]
        before = [*steps[:position], self._stamp]
        self._whole = compose.Pipeline(*before, *steps[position:])
        self._unsupervised = compose.Pipeline(*before, *steps[position:end])

    def learn_block(self, block: Block) -> None:
        """Learn the rows one by one, each with its target if it has one."""
        targets = [None] * len(block) if block.targets is None else block.targets
        for row, target in zip(rows_of(block), targets, strict=True):
            self._stamp.row = row
            if row.gap:
                self.learner.mark_gap()  # now, or this row's features would reach across it
            if target is not None:
                self._whole.learn_one(row, target)
                continue
            self._unsupervised.learn_one(row)
            if self._needing_target:
                step = "Rows without a target do not train these steps of the pipeline"
                self._report.add(step, examples=self._needing_target)
        self.learner._time = block.times[-1]  # a step within a union may have dropped the stamp


class _Stamp(base.Transformer):
    """Gives a row back what its source knew of it, and earlier steps have dropped."""

    row: Row

    def transform_one(self, x: dict[Any, Any]) -> dict[Any, Any]:
        stamped = Row(x)
        for name in Row.__slots__:
            setattr(stamped, name, getattr(self.row, name))
        return stamped


def _steps(model: Any) -> Iterator[Any]:
    """The steps of a pipeline, and of those that it is made of, in order."""
    if isinstance(model, compose.Pipeline):
        for step in model.steps.values():
            yield from _steps(step)
    else:
        yield model


def _learners(model: Any) -> Iterator[Learner]:
    for step in _steps(model):
        if isinstance(step, Learner):
            yield step
        elif isinstance(step, compose.TransformerUnion):
            for member in step.transformers.values():
                yield from _learners(member)
