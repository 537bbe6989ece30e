"""The `sparse` field of a JSON document: pseudocounts, and the cells that have a count."""

from contextlib import suppress
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy.data.sparse_counts import SparseCounts
from mdlstudy.inference.compact_tables import SparseTable
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.preprocessing.schema import Schema

# Within these bounds, no sum overflows and no probability underflows.
_MIN_WEIGHT = 1e-100
_MAX_WEIGHT = 1e100


def serialize_sparse_table(table: SparseTable) -> JsonObject:
    """Convert `table` to lists, with whole numbers as integers, which are shorter."""
    return {
        "pseudocounts": _serialize_weights(table.pseudocounts),
        "cells": table.counts.cells.tolist(),
        "counts": _serialize_weights(table.counts.values),
    }


def _serialize_weights(weights: FloatArray) -> list[float]:
    return [int(weight) if weight.is_integer() else weight for weight in weights.tolist()]


def parse_sparse_table(
    fields: object, child: int, parents: tuple[int, ...], schema: Schema
) -> SparseDistribution:
    """Validate `fields`, and create the distribution of `child` given `parents`."""
    location = f"the sparse table of {schema.names[child]!r}"
    shape = tuple(schema.arities[member] for member in (*parents, child))
    cell_count = prod(shape)
    if cell_count > limits.MAX_SPARSE_TABLE_CELLS or len(parents) > limits.MAX_TABLE_PARENTS:
        raise LimitError(
            f"{location} is past the limit of {limits.MAX_SPARSE_TABLE_CELLS:,} cells or "
            f"{limits.MAX_TABLE_PARENTS} parents"
        )
    if not isinstance(fields, dict):
        raise InputError(f'{location} must be an object with "pseudocounts", "cells" and "counts"')
    cells = fields.get("cells")
    if (
        not isinstance(cells, list)
        or not all(type(cell) is int and 0 <= cell < cell_count for cell in cells)
        or (np.diff(cells) <= 0).any()
    ):
        raise InputError(
            f'in {location}, "cells" must list ascending integers from 0 to {cell_count - 1:,}'
        )
    counts = _parse_weights(fields, "counts", len(cells), location)
    pseudocounts = _parse_weights(fields, "pseudocounts", shape[-1], location)
    table = SparseTable(SparseCounts(shape, np.array(cells, np.int64), counts), pseudocounts)
    return SparseDistribution(child, parents, table)


def _parse_weights(fields: JsonObject, key: str, length: int, location: str) -> FloatArray:
    values = fields.get(key)
    if isinstance(values, list) and set(map(type, values)) <= {int, float}:
        with suppress(OverflowError):  # an integer is too large for a float
            weights = np.array(values, np.float64)
            is_in_range = (weights >= _MIN_WEIGHT) & (weights <= _MAX_WEIGHT)
            if len(weights) == length and is_in_range.all():
                return weights
    raise InputError(
        f'in {location}, "{key}" must be a list of length {length:,}, with numbers from '
        f"{_MIN_WEIGHT:g} to {_MAX_WEIGHT:g}"
    )
