"""Clearing rows without reading them, for long runs in which updates have become rare.

Think of each row as the unit vector y * (x, 1) / length, and of the state as (w, b) / length.

1. Both are rounded to 16-bit integers. Their product is exact, takes a quarter of the memory
   traffic, and clears every row that is not close to the boundary.
2. A row's `slack` is its margin along an earlier state. While the state has turned away from that
   one by less than the slack, the row is still right, and is skipped altogether.

Only what neither can clear is scored in full. docs/proofs.md has the proofs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from backends.numba_backend.compiling import apart, inlined
from backends.numba_backend.lanes import (
    LANES,
    SHORT_LANES,
    hidden,
    load,
    load_some,
    short_dot,
    spread,
    store,
)
from backends.numba_backend.rows import Dense, fetch_run, length
from spec import Problem
from spec.arrays import Array

SIZES = (1 << 13, 1 << 31)  # values in X: fewer sit in the fastest cache, more may not fit twice
FEWEST_EPOCHS_LEFT = 8  # to win back the cost of making the copy
RARE, RARE_VALUES = 7, 1000  # it pays from this many rows, plus values, per mistake
STRETCH = 2048  # positions listed at a time
HEADROOM = 1.1  # listing a few rows too many spares listing again after every update
SCALE = 32767.0

GAUGE = np.dtype(
    [
        ("is_on", "i8"),
        ("has_copy", "i8"),
        ("scored", "i8"),  # rows tried on the copy so far
        ("next_measurement", "i8"),
        ("blur", "f8"),  # a row whose 16-bit margin is above this is right
        ("turned", "f8"),  # and so is one with more slack than this
        ("listed_up_to", "f8"),
    ]
)


class Screen(NamedTuple):
    gauge: Any
    copy: Array  # the rows, each as wide as `current`
    current: Array
    reference: Array
    slack: Array
    rows: Array  # the listed rows
    positions: Array  # and their places in the order
    stretches: Array  # how far each stretch of those lists goes, and for what turn it holds


def screen_for(problem: Problem, may_copy: bool) -> Screen | None:
    X = problem.X
    if not isinstance(X, np.ndarray) or problem.gram is not None or X.itemsize < 8:
        return None  # beside narrower numbers, the copy would take too much memory
    return _screen(*X.shape) if may_copy and SIZES[0] <= X.size <= SIZES[1] else UNUSED


def _screen(n: int, d: int) -> Screen:
    width = d + 1 + -(d + 1) % SHORT_LANES
    copy = np.zeros(n * width, np.int16)  # its pages cost nothing until a run gets to fill them
    current, reference = np.zeros((2, width), np.int16)
    rows, positions = np.empty((2, n), np.uint32)
    stretches = np.zeros(n // STRETCH + 1, [("end", "i8"), ("listed_up_to", "f8")])
    gauge, slack = np.zeros(1, GAUGE)[0], np.empty(n, np.int32)
    return Screen(gauge, copy, current, reference, slack, rows, positions, stretches)


UNUSED = _screen(0, 0)  # a small problem gets this, so that it needs no kernel of its own


@apart
def review(screen: Screen, learner: Any, visited: int, mistakes: int, epochs_left: int) -> None:
    """Between epochs, decide from the last one whether to screen the next."""
    gauge, n, width = screen.gauge, len(screen.slack), len(screen.current)
    is_rare = n > 0 and mistakes * (RARE + RARE_VALUES / width) < visited
    if not gauge.has_copy:
        gauge.scored += visited
        if not is_rare or gauge.scored < n or epochs_left < FEWEST_EPOCHS_LEFT:
            return
        _make_copy(screen, learner)
        gauge.has_copy = True
    gauge.is_on = is_rare
    if is_rare:
        follow(screen, learner)
        if gauge.scored >= gauge.next_measurement:
            _measure_slack(screen)
            forget_lists(screen)
            gauge.next_measurement = gauge.scored + max(2 * n, gauge.scored // 8)
            follow(screen, learner)


@inlined
def _round_unit(target: Array, at: int, source: Dense, i: int, last: float, sign: float) -> float:
    """Write sign * (row i, last) / length in 16 bits, and return that length."""
    values, start, d = source.values, i * source.stride, source.width
    size = math.sqrt(length(values, start, d) ** 2 + last * last * 1.002)
    factor, k, tail = sign * SCALE / size, 0, (d - 1) & -LANES
    while k < tail:
        store(target, at + k, load(values, start + k) * spread(factor))
        k = hidden(k + LANES)
    store(target, at + tail, load_some(values, start + tail, d - tail) * spread(factor))
    target[at + d] = np.int32(np.rint(last * factor))
    return size


@inlined
def _make_copy(screen: Screen, learner: Any) -> None:
    for i in range(len(screen.slack)):
        _round_unit(screen.copy, i * len(screen.current), learner.rows, i, 1.0, learner.y[i])
    learner.state.budget -= len(screen.slack)


@inlined
def _measure_slack(screen: Screen) -> None:
    for k in range(len(screen.current)):
        screen.reference[k] = screen.current[k]
    for i in range(len(screen.slack)):
        screen.slack[i] = _product(screen.copy, i, screen.reference)


@inlined
def _product(copy: Array, i: int, state: Array) -> int:
    return int(short_dot(copy, i * len(state), state))


@apart
def follow(screen: Screen, learner: Any) -> bool:
    """Bring the thresholds up to date with the learner, and say if the listed rows still do."""
    gauge, current, reference, state = screen.gauge, screen.current, screen.reference, learner.state
    d = learner.rows.width
    size = _round_unit(current, 0, Dense(learner.w, 0, d), 0, state.b, 1.0)
    rounding = 0.51 * math.sqrt(d + 1)  # the length of what rounding to integers adds
    longest = SCALE + rounding
    gauge.blur = rounding * (SCALE + longest) + SCALE**2 * (learner.error() + 1e-150) / size

    shared = _product(current, 0, reference)
    along = shared / max(_product(reference, 0, reference), 1)
    drift = math.sqrt(max(_product(current, 0, current) - along * shared, 0.0) + 1)
    gauge.turned = (gauge.blur + longest * drift) / along if along > 0 else np.inf
    return bool(gauge.turned <= gauge.listed_up_to)


@inlined
def uncleared(screen: Screen, order: Array, start: int) -> tuple[int, int, int]:
    """Where in the lists the rows from `start` to its stretch's end are, and that end.

    A stretch's list serves epoch after epoch, until the state turns too far for it.
    """
    gauge, stretch = screen.gauge, screen.stretches[start // STRETCH]
    first = start - start % STRETCH
    stop = min(first + STRETCH, len(order))
    if not gauge.turned <= stretch.listed_up_to <= gauge.turned * HEADROOM**3:
        stretch.listed_up_to = gauge.turned * HEADROOM
        end, most = np.uint64(first), np.int64(min(stretch.listed_up_to, 2.0**31))
        for position in range(first, stop):  # with no branch to guess
            i = order[np.uint64(position)]
            screen.rows[end], screen.positions[end] = i, position
            end += np.uint64(screen.slack[i] <= most)
        stretch.end = end
    gauge.listed_up_to = stretch.listed_up_to
    while first < stretch.end and screen.positions[first] < start:
        first += 1
    gauge.scored += stretch.end - first
    return first, stretch.end, stop


@inlined
def forget_lists(screen: Screen) -> None:
    for stretch in screen.stretches:
        stretch.listed_up_to = -1.0


@inlined
def fetch_copy(screen: Screen, i: int) -> None:
    fetch_run(screen.copy, i * len(screen.current), len(screen.current))


@inlined
def copy_clears(screen: Screen, i: int) -> bool:
    return bool(_product(screen.copy, i, screen.current) > screen.gauge.blur)
