"""Conformance checks for plugins.

Each returns nothing, or raises `GraphstreamError` with the fault and its mend.
"""

import copy
import functools
import itertools
import json
from typing import Any

import numpy as np
import pandas as pd

from graphstream.conformance import check_learner as check_learner
from graphstream.core.kernel import as_kernel
from graphstream.core.regularizer import as_regularizer, check_prox
from graphstream.core.source import Block, Source, open_source
from graphstream.errors import GraphstreamError
from graphstream.svarm.features import table as features
from graphstream.typing import Array

_BLOCKS = 20  # how much of a source is read
_FEATURE_ERROR = 0.1  # the share of a Gram matrix that a kernel's features may miss
_CHANGES_ARGUMENTS = "changes its arguments. Leave them as they are"


def check_kernel(kernel: Any) -> None:
    """The kernel is finite, symmetric and positive semi-definite, and its features reproduce it.

    Examples
    --------
    >>> check_kernel("gaussian:width=2")
    """
    kernel = as_kernel(kernel)
    values, functions = features.eigenfunctions(features.tabulate(kernel), len(features.LANDMARKS))
    x = np.random.default_rng(0).uniform(-3, 3, 200)
    given = x.copy()
    gram = np.broadcast_to(kernel(given[:, None], given[None]), (len(x), len(x)))
    _require(np.array_equal(given, x), _CHANGES_ARGUMENTS, kernel)
    pair_by_pair = kernel(x[:50], x[50:100])
    _require(
        np.allclose(pair_by_pair, np.diag(gram, 50)[:50]),
        "depends on more than the pair of values. Work element by element",
        kernel,
    )
    mapped = np.empty((len(values), len(x)))
    features.look_up(np.ascontiguousarray(functions * np.sqrt(values)), x, mapped)
    _require(
        np.linalg.norm(mapped.T @ mapped - gram) <= _FEATURE_ERROR * np.linalg.norm(gram),
        "is too narrow for its features, whose landmarks are an eighth of a deviation apart. "
        "Widen it",
        kernel,
    )


def check_regularizer(regularizer: Any) -> None:
    """The proximal step minimises what `value` claims, on wide ranges and arrays of any shape.

    Examples
    --------
    >>> check_regularizer("mcp")
    """
    regularizer = as_regularizer(regularizer)
    wide_sizes = np.append(0, np.geomspace(1e-3, 100, 60))
    wide_steps = np.geomspace(1e-4, 30, 25)
    check_prox(regularizer, wide_sizes, wide_steps, slack=1e-7)
    sizes = np.linspace(0, 3, 24).reshape(2, 3, 4)
    given = sizes.copy()
    shrunk = regularizer.prox(given, 0.5)
    _require(np.array_equal(given, sizes), _CHANGES_ARGUMENTS, regularizer)
    flat = regularizer.prox(sizes.ravel(), np.full(sizes.size, 0.5))
    _require(
        np.shape(shrunk) == sizes.shape and np.allclose(np.ravel(shrunk), flat),
        "depends on the shape of its arguments. Work element by element",
        regularizer,
    )


def check_source(source: Any) -> None:
    """The first blocks are well formed, their times rise, and unless live they come again.

    Examples
    --------
    >>> check_source("svar:rows=50")
    """
    source = open_source(source)
    require = functools.partial(_require, plugin=source)
    require(hasattr(source, "report"), "has no report. Call super().__init__() in its constructor")
    blocks = _read(source)
    for block in blocks:
        _check_block(source, block)
    times = [time for block in blocks for time in block.times]
    require(source.live or times, "has no rows. Yield at least one block with a row")
    rising = all(earlier < later for earlier, later in itertools.pairwise(times))
    require(rising, "has times that repeat or fall. Yield rows in time order, each once")
    if len(blocks) < _BLOCKS and source.length is not None:
        rows = len(times)
        require(source.length == rows, f"has {rows} rows. Set its length to that, or to None")
    if not source.live:
        again = _read(source)
        same = len(again) == len(blocks) and all(map(_same, blocks, again))
        require(same, "gives other rows on a second reading. Start afresh in each call of blocks()")
    try:
        json.dumps(source.identity())
    except TypeError as error:
        name = type(source).__name__
        raise GraphstreamError(f"{name} has an identity that is not JSON: {error}.") from None


def _read(source: Source) -> list[Block]:
    return [copy.deepcopy(block) for block in itertools.islice(source.blocks(), _BLOCKS)]


def _same(first: Block, second: Block) -> bool:
    same_rows = first.to_frame().equals(second.to_frame())
    return same_rows and np.array_equal(_gaps(first), _gaps(second))


def _gaps(block: Block) -> Array:
    return np.zeros(len(block), bool) if block.gaps is None else np.asarray(block.gaps)


def _check_block(source: Source, block: Any) -> None:
    require = functools.partial(_require, plugin=source)
    require(isinstance(block, Block), f"yields a {type(block).__name__}. Yield graphstream.Block")
    indexed = isinstance(block.times, pd.Index)
    require(indexed, "has times that are no pandas Index. Wrap them in one")
    distinct = isinstance(block.nodes, tuple) and len(set(block.nodes)) == len(block.nodes)
    require(distinct, "has nodes that are not a tuple of distinct names. Name each column once")
    shape = (len(block.times), len(block.nodes))
    floats = isinstance(block.values, np.ndarray) and block.values.dtype.kind == "f"
    require(
        floats and block.values.shape == shape,
        f"has values that are not a {shape} array of floats. Give a row for each time",
    )
    gaps = _gaps(block)
    flags = gaps.dtype == bool and gaps.shape == (len(block.times),)
    require(flags, "has gaps that are not one flag a row. Give a boolean array, or None")


def _require(holds: Any, fault: str, plugin: Any) -> None:
    if not holds:
        raise GraphstreamError(f"{type(plugin).__name__} {fault}.")
