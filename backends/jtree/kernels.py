"""Products and sums of large tables with many short axes.

NumPy is quick only if its innermost loop is long, and it takes that loop along the last axes.
"""

from functools import reduce
from itertools import groupby
from math import prod

import numpy as np

from backends.jtree.templates import Array

LARGE = 1 << 12  # entries
LONG = 16  # of an innermost loop


def product(multiply: np.ufunc, left: Array, right: Array) -> Array:
    if max(left.size, right.size) < LARGE:
        return np.asarray(multiply(left, right))
    result = np.empty(np.broadcast_shapes(left.shape, right.shape), left.dtype)
    varying = [axis for axis in range(result.ndim) if result.shape[axis] > 1]
    runs = [
        list(run) for _, run in groupby(varying, lambda axis: (left.shape[axis] > 1, right.shape[axis] > 1))
    ]
    lengths = [min(LONG, prod(result.shape[axis] for axis in run)) for run in runs]
    inner = runs[max(range(len(runs)), key=lambda n: (lengths[n], n))]
    # The short axes that come after the run go just outside it, where the cache still serves them.
    order = [*(axis for axis in range(result.ndim) if axis not in inner), *inner]
    multiply(left.transpose(order), right.transpose(order), out=result.transpose(order), order="C")
    return result


def total(add: np.ufunc, table: Array, axes: tuple[int, ...]) -> Array:
    """The sum over these axes, which are in ascending order."""
    if table.size < LARGE and add is np.add:
        return np.asarray(table.sum(axes))
    for gone, axis in enumerate(axes):
        axis -= gone
        if prod(table.shape[axis:]) < LONG:
            table = reduce(add, np.moveaxis(table, axis, 0))
        else:
            table = add.reduce(table, axis)
    return table
