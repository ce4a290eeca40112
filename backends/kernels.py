"""Products and sums of large tables with many short axes.

NumPy is quick only if its innermost loop is long, and it takes that loop along the last axes.
"""

from functools import reduce
from itertools import groupby
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

LARGE = 1 << 12  # entries
BLOCK = 1 << 16
LONG = 16  # of an innermost loop


def stretched(table: Array, shape: Shape) -> Array:
    """`np.broadcast_to`, which takes some microseconds even if it has nothing to do."""
    return table if table.shape == shape else np.broadcast_to(table, shape)


def product(multiply: np.ufunc, left: Array, right: Array) -> Array:
    if max(left.size, right.size) < LARGE:
        return np.asarray(multiply(left, right))
    result = np.empty(np.broadcast_shapes(left.shape, right.shape), np.result_type(left, right))
    order = _loop_order(left.shape, right.shape)
    multiply(left.transpose(order), right.transpose(order), out=result.transpose(order), order="C")
    return result


def contraction(multiply: np.ufunc, add: np.ufunc, left: Array, right: Array) -> Array:
    """The product, summed over its first axis. Only a block of the product exists at a time, in the cache."""
    terms, *shape = np.broadcast_shapes(left.shape, right.shape)
    outer = max((axis for axis in range(len(shape)) if prod(shape[axis:]) >= BLOCK), default=0)
    order = _loop_order(left.shape[outer + 1 :], right.shape[outer + 1 :])
    lefts, rights = (_blocks(table, (terms, *shape[:outer]), order) for table in (left, right))
    dtype = np.result_type(left, right)
    result, term = np.empty(shape, dtype), np.empty(shape[outer:], dtype)
    for index in np.ndindex(*shape[:outer]):
        block = result[index]
        multiply(lefts[(0, *index)], rights[(0, *index)], out=block.transpose(order), order="C")
        for value in range(1, terms):
            multiply(lefts[(value, *index)], rights[(value, *index)], out=term.transpose(order), order="C")
            add(block, term, out=block)
    return result


def _blocks(table: Array, outer: Shape, order: list[int]) -> Array:
    whole = np.broadcast_to(table, (*outer, *table.shape[len(outer) :]))
    return whole.transpose(*range(len(outer)), *(len(outer) + axis for axis in order))


def _loop_order(left: Shape, right: Shape) -> list[int]:
    """The axes, ending in a long run along which each table either always or never varies."""
    shape = np.broadcast_shapes(left, right)
    varying = [axis for axis in range(len(shape)) if shape[axis] > 1]
    runs = [list(run) for _, run in groupby(varying, lambda axis: (left[axis] > 1, right[axis] > 1))]
    inner = max(reversed(runs), key=lambda run: min(LONG, prod(shape[axis] for axis in run)), default=[])
    # The short axes that come after the run go just outside it, where the cache still serves them.
    return [*(axis for axis in range(len(shape)) if axis not in inner), *inner]


def total(add: np.ufunc, table: Array, axes: tuple[int, ...]) -> Array:
    """The sum over these axes, which are in ascending order."""
    if table.size < LARGE:
        return np.asarray(add.reduce(table, axes))
    for gone, axis in enumerate(axes):
        axis -= gone
        if prod(table.shape[axis:]) < LONG:
            table = reduce(add, np.moveaxis(table, axis, 0))
        elif add is np.add and table.dtype == float and 1 < prod(table.shape[axis + 1 :]) < LONG:
            table = np.einsum(table, list(range(table.ndim)), np.delete(range(table.ndim), axis).tolist())
        else:
            table = add.reduce(table, axis)
    return table
