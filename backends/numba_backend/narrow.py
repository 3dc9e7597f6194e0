"""A sweep with no branches, for few features and frequent mistakes.

There the processor guesses wrongly at every third row, and each wrong guess costs several rows'
arithmetic. So w stays in registers, and every row's update is computed, and then kept or not.
The sums are the contract's own, so there is no bound.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from backends.numba_backend.compiling import inlined, with_methods
from backends.numba_backend.lanes import choose
from backends.numba_backend.rows import fetch_line, value
from backends.numba_backend.visiting import Lists, RowByRow, later_row
from spec import Problem
from spec.arrays import Array

WIDEST = 4
TWO, FOUR = (0.0,) * 2, (0.0,) * WIDEST


@with_methods
class Narrow(NamedTuple):
    plain: RowByRow  # says how far ahead to fetch, and makes the last pass, which only looks

    def visit(self, learner: Any, cursor: Any, lists: Lists, start: int, stop: int) -> int:
        if not cursor.is_sweeping:
            return self.plain.visit(learner, cursor, lists, start, stop)
        order, _, log = lists
        stop = min(stop, start + log.shape[1] - cursor.logged)  # so that the log surely has room
        if learner.rows.width <= len(TWO):
            _sweep(learner, cursor, order, log, start, stop, self.plain.ahead, TWO)
        else:
            _sweep(learner, cursor, order, log, start, stop, self.plain.ahead, FOUR)
        learner.resume()
        return stop

    def begin_epoch(self, learner: Any, cursor: Any) -> None:
        pass


def can_train(problem: Problem) -> bool:
    return problem.form == "primal" and problem.rule in ("sweep", "shuffle")


@inlined
def _sweep(
    primal: Any,
    cursor: Any,
    order: Array,
    log: Array,
    start: int,
    stop: int,
    ahead: int | None,
    zeros: Any,
) -> None:
    """A tuple's length is known when compiling, so its loops unroll into registers."""
    rows, b, logged, epoch = primal.rows, primal.state.b, cursor.logged, cursor.epoch
    w = x = zeros
    for k in range(len(zeros)):
        w = tuple_setitem(w, k, primal.w[k])
    for position in range(start, stop):
        i, dot = order[np.uint64(position)], 0.0
        upcoming = later_row(order, position, ahead)
        fetch_line(rows.values, upcoming, rows.stride, 0)
        fetch_line(rows.values, upcoming, rows.stride, rows.width - 1)
        fetch_line(primal.y, upcoming, 1, 0)
        step, y = primal.steps[i], primal.y[i]
        for k in range(len(zeros)):
            feature = value(rows, i * rows.stride + min(k, rows.width - 1))
            x = tuple_setitem(x, k, feature * (y * (k < rows.width)))
            dot = dot + w[k] * x[k] if k else w[k] * x[k]
        # With y folded into x, and b moved across, the next row waits for two operations fewer.
        limit = -y * b
        for k in range(len(zeros)):
            w = tuple_setitem(w, k, choose(dot, limit, w[k] + abs(step) * x[k], w[k]))
        b = choose(dot, limit, b + step * primal.bias_rate, b)
        entry = np.uint64(logged)
        log[0, entry], log[1, entry], log[2, entry] = epoch, i, position
        logged += dot <= limit
    for k in range(len(zeros)):
        primal.w[k] = w[k]
    cursor.found += logged - cursor.logged
    primal.state.b, cursor.logged = b, logged
