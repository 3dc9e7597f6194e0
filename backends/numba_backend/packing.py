"""Whole numbers that fit in 16 bits are read from a packed copy, for a quarter of the traffic."""

import numpy as np

from backends.numba_backend.compiling import entry_point
from backends.numba_backend.rows import Dense, value
from spec.arrays import Array

LARGEST = 32767.0


def packed(rows: Dense, n: int) -> Dense | None:
    """The same values, or None if one of them does not fit."""
    copy = np.empty(n * rows.width, np.int16)
    return Dense(copy, rows.width, rows.width) if _pack(rows, n, copy) else None


@entry_point
def _pack(rows: Dense, n: int, copy: Array) -> bool:
    for i in range(n):
        fits = True
        for k in range(rows.width):
            x = value(rows, i * rows.stride + k)
            whole = np.int32(min(max(x, -LARGEST), LARGEST))
            copy[np.uint64(i * rows.width + k)] = whole
            fits &= whole == x
        if not fits:
            return False
    return True
