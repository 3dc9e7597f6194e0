"""Rows in compressed sparse row (CSR) form, without SciPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spec.arrays import Array, Floats, Indices, blocks, numbers, read_only
from spec.exceptions import InputError

MAX_DENSE_BYTES = 2 << 30


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row i holds `data[indptr[i]:indptr[i+1]]` in the columns `indices[indptr[i]:indptr[i+1]]`."""

    data: Array
    indices: Indices
    indptr: Indices
    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Indices) -> "SparseRows":
        starts, stops = self.indptr[:-1][rows], self.indptr[1:][rows]
        indptr = np.concatenate(([0], np.cumsum(stops - starts)))
        entries: slice | Indices
        if isinstance(rows, slice) and rows.step is None and len(starts):
            entries = slice(starts[0], stops[-1])
        else:
            entries = np.repeat(starts - indptr[:-1], stops - starts) + np.arange(indptr[-1])
        shape = (len(starts), self.shape[1])
        return SparseRows(self.data[entries], self.indices[entries], indptr, shape)

    def dot(self, w: Floats) -> Floats:
        """The contract's `dot` of each row with `w`: `bincount` adds in stored order."""
        sums = np.bincount(self.row_of_entry(), self.data * w[self.indices], len(self))
        return sums.astype(np.float64, copy=False)

    def dots(self, W: Floats) -> Floats:
        """The same with every row of W. Each step adds one more entry of all rows that have one."""
        columns, lengths = np.ascontiguousarray(W.T), np.diff(self.indptr)
        longest_first, dots = np.argsort(-lengths), np.empty((len(self), len(W)))
        for block in blocks(len(self), len(W)):
            rows = longest_first[block]
            starts, sums = self.indptr[rows], np.zeros((len(rows), len(W)))
            counts = np.searchsorted(-lengths[rows], -np.arange(lengths[rows[0]]))
            for k, count in enumerate(counts.tolist()):
                entries = starts[:count] + k
                terms = columns.take(self.indices[entries], axis=0)
                terms *= self.data[entries, None]
                sums[:count] += terms
            dots[rows] = sums
        return dots

    def row_of_entry(self) -> Indices:
        return np.repeat(np.arange(len(self)), np.diff(self.indptr))

    def toarray(self) -> Floats:
        n, d = self.shape
        if 8 * n * d > MAX_DENSE_BYTES:
            raise InputError(
                f"{n:,} sparse rows of {d:,} features would take {8 * n * d / 2**30:,.1f} GiB as "
                "dense rows; use the primal form on the numba or numpy backend"
            )
        dense = np.zeros(self.shape)
        dense[self.row_of_entry(), self.indices] = self.data
        return dense

    def tolist(self) -> Any:
        return self.toarray().tolist()


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr") or isinstance(matrix, SparseRows)


def canonical(matrix: Any) -> SparseRows:
    """A SciPy matrix or `SparseRows`, checked, with each row's columns in order and unrepeated."""
    if len(matrix.shape) != 2:
        raise InputError(f"X must be a table of rows and columns, but its shape is {matrix.shape}")
    if getattr(matrix, "format", "csr") != "csr":
        matrix = _grouped_by_row(matrix.tocoo())
    n, d = map(int, matrix.shape)
    data = numbers("X", matrix.data, 1)
    indices, indptr = np.asarray(matrix.indices), np.asarray(matrix.indptr)
    if not (
        indices.dtype.kind in "iu"
        and indptr.dtype.kind in "iu"
        and indptr.shape == (n + 1,)
        and indptr[0] == 0
        and (indptr[:-1] <= indptr[1:]).all()
        and indptr[-1] <= min(len(data), len(indices))
    ):
        raise InputError("X is not a valid CSR matrix: its row pointers do not fit its entries")
    data, indices = data[: indptr[-1]], indices[: indptr[-1]]
    if d >= 2**31 or (len(indices) and not 0 <= indices.min() <= indices.max() < d):
        raise InputError(f"X's column indices must lie below its width, {d}, and that below 2^31")
    rows = SparseRows(
        np.ascontiguousarray(data, np.float32 if data.dtype == np.float32 else np.float64),
        np.ascontiguousarray(indices, np.int32),
        np.ascontiguousarray(indptr, np.int64),
        (n, d),
    )
    if not _in_order(rows):
        rows = _sorted_and_merged(rows)
    return SparseRows(read_only(rows.data), read_only(rows.indices), read_only(rows.indptr), (n, d))


def _grouped_by_row(coo: Any) -> SparseRows:
    # SciPy's own conversion adds repeats in an order that it does not promise.
    order = np.argsort(coo.row, kind="stable")
    indptr = np.searchsorted(coo.row[order], np.arange(coo.shape[0] + 1))
    return SparseRows(coo.data[order], coo.col[order], indptr, coo.shape)


def _in_order(rows: SparseRows) -> bool:
    rising = np.ones(len(rows.indices) + 1, bool)
    np.greater(rows.indices[1:], rows.indices[:-1], out=rising[1:-1])
    rising[rows.indptr] = True
    return bool(rising.all())


def _sorted_and_merged(rows: SparseRows) -> SparseRows:
    n, d = rows.shape
    cells = rows.row_of_entry() * d + rows.indices
    order = np.argsort(cells, kind="stable")
    cells = cells[order]
    is_new = np.concatenate(([True], cells[1:] != cells[:-1]))
    data = np.bincount(np.cumsum(is_new) - 1, rows.data[order])
    indptr = np.searchsorted(cells[is_new], np.arange(n + 1) * d)
    return SparseRows(data, rows.indices[order[is_new]], indptr, rows.shape)
