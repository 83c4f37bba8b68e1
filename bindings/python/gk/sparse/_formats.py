"""The forms in which a sparse matrix can be given, reduced to compressed rows or coordinates."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gk import _native
from gk._array import Array
from gk._creation import asarray, asnumpy
from gk._operands import Call, Operand, operand


class Entries(NamedTuple):
    format: str  # "csr", "coo", or "csc", whose arrays are those of its transpose's "csr".
    shape: tuple[int, int]
    rows: Operand  # The offsets, or an index for each entry.
    columns: Operand
    values: Operand

    def create(self, call: Call) -> _native.Sparse:
        create = _native.gk_sparse_create_coo if self.format == "coo" else _native.gk_sparse_create_csr
        rows, columns = reversed(self.shape) if self.format == "csc" else self.shape
        matrix = create(
            rows, columns, call.buffer(self.rows), call.buffer(self.columns), call.buffer(self.values)
        )
        return _native.gk_sparse_create_transpose(matrix) if self.format == "csc" else matrix


def is_sparse(x: Any) -> bool:
    return hasattr(x, "tocoo")


def _indices(given: Any) -> Operand:
    indices = operand(given)
    if isinstance(indices, Array) or indices.dtype in (np.int32, np.int64):
        return indices
    if indices.dtype.kind not in "iu" and indices.size > 0:
        raise TypeError(f"indices must be integers, not {indices.dtype}.")
    return indices.astype(np.int64)


def _extent(indices: Operand) -> int:
    if indices.size == 0:
        raise ValueError("a matrix with no entries needs its shape to be given.")
    return int(asnumpy(indices).max()) + 1


def _pair(shape: Any) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(f"a sparse matrix has two dimensions, but the shape is {tuple(shape)}.")
    return operator.index(shape[0]), operator.index(shape[1])


def _from_tuple(parts: tuple[Any, ...], shape: Any) -> Entries:
    if len(parts) == 3:
        offsets, columns = _indices(parts[2]), _indices(parts[1])
        shape = _pair((offsets.size - 1, _extent(columns)) if shape is None else shape)
        return Entries("csr", shape, offsets, columns, operand(parts[0]))
    if len(parts) == 2 and isinstance(parts[1], int | np.integer):
        return Entries("coo", _pair(parts), _indices([]), _indices([]), np.empty(0))
    if len(parts) != 2 or len(parts[1]) != 2:
        raise ValueError("a tuple must be (data, indices, indptr), (data, (row, col)) or a shape.")
    rows, columns = map(_indices, parts[1])
    shape = _pair((_extent(rows), _extent(columns)) if shape is None else shape)
    return Entries("coo", shape, rows, columns, operand(parts[0]))


def _from_sparse(matrix: Any) -> Entries:
    """SciPy's conversions trust their indices, so the formats that can hold bad ones are read as they are."""
    shape = _pair(matrix.shape)
    if matrix.format in ("csr", "csc"):
        used = slice(int(matrix.indptr[-1]))
        indices, values = _indices(matrix.indices[used]), operand(matrix.data[used])
        return Entries(matrix.format, shape, _indices(matrix.indptr), indices, values)
    matrix = matrix.tocoo()
    return Entries("coo", shape, _indices(matrix.row), _indices(matrix.col), operand(matrix.data))


def _from_dense(given: Any) -> Entries:
    if hasattr(given, "matvec") or callable(given):
        raise TypeError("gk's solvers run on the device, so they take a matrix and not a LinearOperator.")
    dense = asnumpy(operand(given))
    shape = _pair(dense.shape)
    rows, columns = np.nonzero(dense)
    return Entries("coo", shape, rows, columns, dense[rows, columns])


def read(given: Any, shape: Any = None, dtype: DTypeLike | None = None) -> Entries:
    if isinstance(given, tuple):
        entries = _from_tuple(given, shape)
    else:
        entries = _from_sparse(given) if is_sparse(given) else _from_dense(given)
    if shape is not None and _pair(shape) != entries.shape:
        raise ValueError(f"shape is {tuple(shape)}, but the matrix has shape {entries.shape}.")
    if dtype is None:
        return entries
    values = entries.values
    converted = asarray(values, dtype=dtype) if isinstance(values, Array) else operand(values.astype(dtype))
    return entries._replace(values=converted)
