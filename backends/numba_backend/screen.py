"""Clearing rows without reading them, for long runs in which updates have become rare.

Think of each row as the unit vector y * (x, 1) / length, and of the state as (w, b).

1. A row's `slack` is its margin along an earlier state. While the state has turned away from that
   one by less than the slack, the row is still right, and is skipped.
2. The other rows are tried on a 16-bit copy, a quarter of the memory traffic.

Only what neither can clear is scored in full. docs/proofs.md has the proofs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from backends.numba_backend.compiling import inlined, seldom
from backends.numba_backend.lanes import LANES, load, spread, store, total
from backends.numba_backend.learners import LinearDual, Primal
from backends.numba_backend.rows import Dense, length, padded, value
from spec import Problem
from spec.arrays import Array, Floats

SMALLEST_VALUES = 1 << 15  # less than this sits in the fastest caches anyway
COPY_BYTES = (1 << 21, 1 << 33)  # the sizes of X for which the copy pays, and fits
RARE = 24  # rows per mistake
STRETCH = 512  # positions listed at a time
AHEAD = 8
SCALE = 32767.0

GAUGE = np.dtype(
    [
        ("is_on", "i8"),
        ("measurements", "i8"),
        ("scored", "i8"),  # rows read since the start
        ("next_measurement", "i8"),
        ("turned", "f8"),  # rows with more slack than this are right
        ("blur", "f8"),  # and so are rows whose 16-bit margin is above this
    ]
)


class Screen(NamedTuple):
    gauge: Any
    slack: Array
    copy: Dense  # of width 0 when there is none
    current: Floats
    reference: Floats
    listed: Array


def screen_for(problem: Problem) -> Screen | None:
    X = problem.X
    if not isinstance(X, np.ndarray) or problem.gram is not None:
        return None
    if X.size < SMALLEST_VALUES:
        return UNUSED
    n, d = X.shape
    has_copy = X.itemsize == 8 and d >= 2 * LANES and COPY_BYTES[0] <= X.nbytes <= COPY_BYTES[1]
    return _screen(n, d, d + 1 if has_copy else 0)


def _screen(n: int, d: int, copy_width: int) -> Screen:
    # Pages of `np.empty` cost nothing until a run gets far enough to fill them.
    copy = Dense(np.empty(n * copy_width, np.int16), copy_width, copy_width)
    gauge, listed = np.zeros(1, GAUGE)[0], np.zeros(STRETCH, np.int64)
    return Screen(gauge, np.empty(n, np.float32), copy, padded(d + 1), padded(d + 1), listed)


UNUSED = _screen(0, 0, 0)


@inlined
def review(
    screen: Screen, learner: Primal | LinearDual, visited: int, mistakes: int, epochs_left: int
) -> None:
    """Between epochs, decide from the last one whether to screen the next."""
    gauge, n = screen.gauge, len(screen.slack)
    if n == 0:
        return
    if not gauge.is_on:
        gauge.scored += visited
    is_rare = mistakes * RARE < visited
    if is_rare and gauge.scored >= max(n, gauge.next_measurement) and epochs_left > 8:
        _measure(screen, learner)
        gauge.measurements += 1
        gauge.next_measurement = gauge.scored + max(2 * n, gauge.scored // 3)
    gauge.is_on = is_rare and gauge.measurements > 0
    if gauge.is_on:
        follow(screen, learner)


@inlined
def _copy_state(target: Floats, learner: Primal | LinearDual) -> float:
    for k in range(0, len(learner.w), LANES):
        store(target, k, load(learner.w, k))
    target[learner.rows.width] = learner.state.b  # type: ignore[union-attr]
    return length(target, 0, len(target))


@seldom
def _measure(screen: Screen, learner: Any) -> None:
    rows, copy, n = learner.rows, screen.copy, len(screen.slack)
    state_length = _copy_state(screen.reference, learner)
    for k in range(len(screen.reference)):
        screen.reference[k] /= state_length
    for i in range(n):
        # The lanes past the row's end hold zeros, so the bias in the reference adds nothing.
        along = rows.fast_dot(i, screen.reference, min(i + AHEAD, n - 1))
        row_length = length(rows.values, i * rows.stride, rows.width)
        unit = learner.y[i] / math.sqrt(row_length * row_length + 1)
        screen.slack[i] = (along + screen.reference[rows.width]) * unit - 2.0**-20
        if copy.width and screen.gauge.measurements == 0:
            for k in range(rows.width):
                x = value(rows, i * rows.stride + k)
                copy.values[np.uint64(i * copy.stride + k)] = np.int32(np.rint(x * (unit * SCALE)))
            copy.values[i * copy.stride + rows.width] = np.int32(np.rint(unit * SCALE))
    learner.state.budget -= n


@seldom
def follow(screen: Screen, learner: Any) -> None:
    """Bring the two thresholds up to date with the learner's state."""
    current, reference, error = screen.current, screen.reference, learner.state.error + 1e-150
    state_length = _copy_state(current, learner)
    along = Dense(current, 0, len(current)).fast_dot(0, reference, 0)
    squares = spread(0.0)
    for k in range(0, len(current), LANES):
        across = load(current, k) - spread(along) * load(reference, k)
        squares = squares + across * across
    drift = math.sqrt(total(squares)) * 1.001
    screen.gauge.turned = (drift + error) / along if along > 1e-140 else np.inf
    screen.gauge.blur = 0.51 * math.sqrt(screen.copy.width) * state_length + error * SCALE


@inlined
def list_uncleared(screen: Screen, order: Array, start: int, stop: int) -> int:
    """List the positions whose slack does not clear them, and count them. It has no branches."""
    count, turned = 0, screen.gauge.turned
    for position in range(start, stop):
        screen.listed[np.uint64(count)] = position
        count += screen.slack[order[np.uint64(position)]] <= turned
    return count


@inlined
def copy_clears(screen: Screen, i: int, upcoming: int) -> bool:
    return bool(screen.copy.fast_dot(i, screen.current, upcoming) > screen.gauge.blur)
