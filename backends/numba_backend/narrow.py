"""A sweep with no branches, for few features and frequent mistakes.

There the processor guesses wrongly at every third row, and each wrong guess costs several rows'
arithmetic. So w stays in registers, and every row's update is computed, and then kept or not.
The sums are the contract's own, so there is no bound.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from backends.numba_backend.compiling import inlined
from backends.numba_backend.lanes import choose
from backends.numba_backend.rows import value
from spec.arrays import Array

WIDEST = 4
TWO, FOUR = (0.0,) * 2, (0.0,) * WIDEST


@inlined
def sweep_narrow(primal: Any, cursor: Any, order: Array, log: Array, start: int, stop: int) -> int:
    """Sweep while the log surely has room, and return the position reached."""
    stop = min(stop, start + log.shape[1] - cursor.logged)
    if primal.rows.width <= len(TWO):
        _sweep(primal, cursor, order, log, start, stop, TWO)
    else:
        _sweep(primal, cursor, order, log, start, stop, FOUR)
    primal.resume()
    return stop


@inlined
def _sweep(
    primal: Any, cursor: Any, order: Array, log: Array, start: int, stop: int, zeros: Any
) -> None:
    """A tuple's length is known when compiling, so its loops unroll into registers."""
    rows, b, logged, epoch = primal.rows, primal.state.b, cursor.logged, cursor.epoch
    w = x = zeros
    for k in range(len(zeros)):
        w = tuple_setitem(w, k, primal.w[k])
    for position in range(start, stop):
        i, dot = order[np.uint64(position)], 0.0
        for k in range(len(zeros)):
            feature = value(rows, i * rows.stride + min(k, rows.width - 1))
            x = tuple_setitem(x, k, feature * (k < rows.width))
            dot = dot + w[k] * x[k] if k else w[k] * x[k]
        step, y = primal.steps[i], primal.y[i]
        margin = y * (dot + b)
        for k in range(len(zeros)):
            w = tuple_setitem(w, k, choose(margin, w[k] + step * x[k], w[k]))
        b = choose(margin, b + step * primal.bias_rate, b)
        entry = np.uint64(logged)
        log[0, entry], log[1, entry], log[2, entry] = epoch, i, position
        logged += margin <= 0
    for k in range(len(zeros)):
        primal.w[k] = w[k]
    cursor.found += logged - cursor.logged
    primal.state.b, cursor.logged = b, logged
