"""Conformance checks for plugins. Each raises `GraphstreamError`, with the fault and its mend, or returns nothing."""

import copy
import itertools
import json
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.kernel import as_kernel
from graphstream.core.regularizer import as_regularizer, check_prox
from graphstream.core.source import Block, Source, open_source
from graphstream.errors import GraphstreamError
from graphstream.svarm.features import table as features
from graphstream.typing import Array

_BLOCKS = 20  # how much of a source is read


def check_kernel(kernel: Any) -> None:
    """The kernel is finite, symmetric and positive semi-definite, and the trackers' features reproduce it."""
    kernel = as_kernel(kernel)
    values, functions = features.eigenfunctions(features.tabulate(kernel), len(features.LANDMARKS))
    x = np.random.default_rng(0).uniform(-3, 3, 200)
    given = x.copy()
    gram = np.broadcast_to(kernel(given[:, None], given[None]), (len(x), len(x)))
    _require(np.array_equal(given, x), kernel, "changes its arguments. Leave them as they are")
    _require(
        np.allclose(kernel(x[:50], x[50:100]), np.diag(gram, 50)[:50]),
        kernel,
        "depends on more than the pair of values. Work element by element",
    )
    mapped = np.empty((len(values), len(x)))
    features.look_up(np.ascontiguousarray(functions * np.sqrt(values)), x, mapped)
    _require(
        np.linalg.norm(mapped.T @ mapped - gram) <= 0.1 * np.linalg.norm(gram),
        kernel,
        "is too narrow for its features, whose landmarks are an eighth of a deviation apart. Widen it",
    )


def check_regularizer(regularizer: Any) -> None:
    """The proximal step minimises what `value` claims, over a wide range of sizes and steps, in arrays of any shape."""
    regularizer = as_regularizer(regularizer)
    check_prox(regularizer, np.append(0, np.geomspace(1e-3, 100, 60)), np.geomspace(1e-4, 30, 25), slack=1e-7)
    sizes = np.linspace(0, 3, 24).reshape(2, 3, 4)
    given = sizes.copy()
    shrunk = regularizer.prox(given, 0.5)
    _require(np.array_equal(given, sizes), regularizer, "changes its arguments. Leave them as they are")
    flat = regularizer.prox(sizes.ravel(), np.full(sizes.size, 0.5))
    _require(
        np.shape(shrunk) == sizes.shape and np.allclose(np.ravel(shrunk), flat),
        regularizer,
        "depends on the shape of its arguments. Work element by element",
    )


def check_source(source: Any) -> None:
    """The first blocks are well formed, their times rise, and a source that is not live repeats them."""
    source = open_source(source)
    _require(hasattr(source, "report"), source, "has no report. Call super().__init__() in its constructor")
    blocks = _read(source)
    for block in blocks:
        _check_block(source, block)
    _require(source.live or any(map(len, blocks)), source, "has no rows. Yield at least one block with a row")
    times = [time for block in blocks for time in block.times]
    rising = all(earlier < later for earlier, later in itertools.pairwise(times))
    _require(rising, source, "has times that repeat or fall. Yield rows in time order, each once")
    if len(blocks) < _BLOCKS and source.length is not None:
        _require(source.length == len(times), source, f"has {len(times)} rows. Set its length to that, or to None")
    if not source.live:
        again = _read(source)
        same = len(again) == len(blocks) and all(map(_same, blocks, again))
        _require(same, source, "gives other rows on a second reading. Start afresh in each call of blocks()")
    try:
        json.dumps(source.identity())
    except TypeError as error:
        raise GraphstreamError(f"{type(source).__name__} has an identity that is not JSON: {error}.") from None


def _read(source: Source) -> list[Block]:
    return [copy.deepcopy(block) for block in itertools.islice(source.blocks(), _BLOCKS)]


def _same(first: Block, second: Block) -> bool:
    return first.to_frame().equals(second.to_frame()) and np.array_equal(_gaps(first), _gaps(second))


def _gaps(block: Block) -> Array:
    return np.zeros(len(block), bool) if block.gaps is None else np.asarray(block.gaps)


def _check_block(source: Source, block: Any) -> None:
    _require(isinstance(block, Block), source, f"yields a {type(block).__name__}. Yield graphstream.Block")
    _require(isinstance(block.times, pd.Index), source, "has times that are no pandas Index. Wrap them in one")
    distinct = isinstance(block.nodes, tuple) and len(set(block.nodes)) == len(block.nodes)
    _require(distinct, source, "has nodes that are not a tuple of distinct names. Name each column once")
    shape = (len(block.times), len(block.nodes))
    floats = isinstance(block.values, np.ndarray) and block.values.dtype.kind == "f" and block.values.shape == shape
    _require(floats, source, f"has values that are not a {shape} array of floats. Give a row for each time")
    flags = _gaps(block).dtype == bool and _gaps(block).shape == shape[:1]
    _require(flags, source, "has gaps that are not one flag a row. Give a boolean array, or None")


def _require(holds: Any, plugin: Any, fault: str) -> None:
    if not holds:
        raise GraphstreamError(f"{type(plugin).__name__} {fault}.")
