"""The four rules, as one compiled loop that can stop at any row and be resumed."""

from typing import Any

import numpy as np

from backends.numba_backend.compiling import apart, entry_point, inlined
from backends.numba_backend.draws import below, shuffle
from backends.numba_backend.lanes import prefetch
from backends.numba_backend.learners import Learner
from backends.numba_backend.narrow import sweep_narrow
from backends.numba_backend.screen import (
    STRETCH,
    Screen,
    copy_clears,
    fetch_copy,
    follow,
    forget_lists,
    review,
    uncleared,
)
from spec import RULES, Problem, SparseRows
from spec.arrays import Array
from spec.rows import values_per_row

SWEEP, RESTART, SHUFFLE, RANDOM = map(RULES.index, ("sweep", "restart", "shuffle", "random"))
RUNNING, CONVERGED, LIMIT = range(3)
BUSY = 0.13  # the share of mistakes from which a sweep without branches is faster
CACHED_VALUES = 1 << 16
AHEAD = 8  # how many rows early to start fetching one

Lists = tuple[Array, Array, Array]  # the order of the rows, this pass's mistakes, and the log

CURSOR = np.dtype(
    [
        ("rule", "i8"),
        ("max_epochs", "i8"),
        ("draws", "u8"),
        ("rows_per_call", "i8"),
        ("is_scattered", "i8"),  # whether the processor needs telling which rows come next
        ("epoch", "i8"),  # the pass under way; one past the limit, it only looks for a mistake
        ("position", "i8"),
        ("found", "i8"),  # mistakes in this pass
        ("logged", "i8"),
        ("mistake_rate", "f8"),
    ]
)


def cursor_for(problem: Problem, values_per_call: int) -> Any:
    width = values_per_row(problem.X) or problem.n_rows
    is_irregular = problem.rule == "shuffle" or isinstance(problem.X, SparseRows)
    is_scattered = is_irregular and problem.n_rows * width > CACHED_VALUES
    plan = RULES.index(problem.rule), problem.max_epochs, problem.seed
    pace = values_per_call // (width + 16) + 1, is_scattered
    return np.array([(*plan, *pace, 0, 0, 0, 0, 0.0)], CURSOR)[0]


@inlined
def is_mistake(learner: Learner, i: int) -> bool:
    fast = learner.fast_score(i)
    margin = learner.y[i] * fast
    if margin > learner.state.doubt:
        return False
    return bool(
        margin < -learner.state.doubt or learner.y[i] * learner.contract_score(i, fast) <= 0
    )


@inlined
def update(learner: Learner, cursor: Any, log: Array, i: int, position: int) -> None:
    learner.update(i)
    entry = np.uint64(cursor.logged)
    log[0, entry], log[1, entry], log[2, entry] = cursor.epoch, i, position
    cursor.logged += 1


@apart
def visit(
    learner: Learner, screen: Screen | None, cursor: Any, lists: Lists, start: int, stop: int
) -> int:
    """Deal with the mistakes from `start` on, as the rule says. Returns the position reached."""
    order, mistakes, log = lists
    rows, k, end = order, start, stop
    if screen is not None:
        rows = screen.rows
        k, end, stop = uncleared(screen, order, start)
    is_sweeping = cursor.rule in (SWEEP, SHUFFLE) and cursor.epoch <= cursor.max_epochs
    is_scattered = cursor.is_scattered or (screen is not None and 2 * (end - k) < stop - start)
    while k < end:
        i = rows[np.uint64(k)]
        k += 1
        if is_scattered:
            upcoming = rows[np.uint64(min(k + AHEAD, end - 1))]
            if screen is None:
                learner.rows.fetch(upcoming)
                prefetch(learner.y, upcoming, 0)
            else:
                fetch_copy(screen, upcoming)
        if screen is not None and copy_clears(screen, i):
            continue
        if is_mistake(learner, i):
            position = k - 1 if screen is None else screen.positions[k - 1]
            cursor.found += 1
            if is_sweeping:
                update(learner, cursor, log, i, position)
                if screen is not None and not follow(screen, learner):
                    return position + 1
                if cursor.logged == log.shape[1]:
                    return position + 1
            else:
                mistakes[cursor.found - 1] = position
                if cursor.rule != RANDOM or cursor.epoch > cursor.max_epochs:
                    return position + 1
        if learner.has_overspent():
            return k if screen is None else screen.positions[k - 1] + 1
    return stop


@inlined
def _is_busy(cursor: Any) -> bool:
    is_training = cursor.epoch <= cursor.max_epochs
    return bool(cursor.mistake_rate > BUSY and is_training and not cursor.is_scattered)


@entry_point
def advance(
    learner: Any, screen: Screen | None, cursor: Any, lists: Lists, narrow: bool | None
) -> tuple[int, int, float]:
    """Train until the log is full, the budget is spent or the run ends.

    Returns how many updates were logged, each as epoch, row and position; the ending; and b.
    `screen` and `narrow` are None for a learner that cannot use them, which drops their code.
    """
    order, mistakes, log = lists
    n, rule, state, ending = len(order), cursor.rule, learner.state, RUNNING
    cursor.logged, state.budget = 0, cursor.rows_per_call
    learner.resume()
    while cursor.logged < log.shape[1] and state.budget > 0:
        start = cursor.position
        if start == 0:
            cursor.epoch, cursor.found = cursor.epoch + 1, 0
            if rule == SHUFFLE and cursor.epoch <= cursor.max_epochs:
                shuffle(cursor, order)
                if screen is not None:
                    forget_lists(screen)
        stop = min(n, start + state.budget)
        if screen is not None and screen.gauge.is_on:
            position = visit(learner, screen, cursor, lists, start, stop)
        elif narrow is not None and narrow and _is_busy(cursor):
            position = sweep_narrow(learner, cursor, order, log, start, min(stop, start + STRETCH))
        else:
            if narrow is not None and narrow and start == 0:
                stop = min(stop, STRETCH)  # to learn soon how frequent the mistakes are
            position = visit(learner, None, cursor, lists, start, stop)
        state.budget -= position - start
        cursor.position = position
        cursor.mistake_rate = cursor.found / position
        if cursor.found and cursor.epoch > cursor.max_epochs:
            ending = LIMIT
            break
        if position == n or (rule == RESTART and cursor.found):
            if not cursor.found:
                ending = CONVERGED
                break
            if rule in (RESTART, RANDOM):
                chosen = mistakes[np.int64(below(cursor, cursor.found)) if rule == RANDOM else 0]
                update(learner, cursor, log, order[chosen], chosen)
            if screen is not None:
                review(screen, learner, position, cursor.found, cursor.max_epochs - cursor.epoch)
            cursor.position = 0
    if ending != RUNNING:
        learner.finish()
    return cursor.logged, ending, state.b
