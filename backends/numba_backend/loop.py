"""The four rules, as one compiled loop that can stop at any row and be resumed."""

from typing import Any

import numpy as np

from backends.numba_backend.compiling import entry_point, inlined
from backends.numba_backend.draws import below, shuffle
from backends.numba_backend.lanes import prefetch
from backends.numba_backend.learners import Learner
from backends.numba_backend.screen import (
    AHEAD,
    STRETCH,
    Screen,
    copy_clears,
    follow,
    list_uncleared,
    review,
)
from spec import RULES
from spec.arrays import Array

SWEEP, RESTART, SHUFFLE, RANDOM = map(RULES.index, ("sweep", "restart", "shuffle", "random"))
RUNNING, CONVERGED, LIMIT = range(3)
RIGHT, RIGHT_AFTER_DOUBT, MISTAKE = range(3)

CURSOR = np.dtype(
    [
        ("rule", "i8"),
        ("max_epochs", "i8"),
        ("draws", "u8"),
        ("rows_per_call", "i8"),
        ("lookahead", "i8"),  # how many rows early to start fetching one
        ("epoch", "i8"),  # the pass under way; one past the limit, it only looks for a mistake
        ("position", "i8"),
        ("found", "i8"),  # mistakes in this pass
    ]
)


@inlined
def judge(learner: Learner, i: int, upcoming: int) -> int:
    fast = learner.fast_score(i, upcoming)
    margin = learner.y[i] * fast
    if margin > learner.state.doubt:
        return RIGHT
    if margin < -learner.state.doubt or learner.y[i] * learner.contract_score(i, fast) <= 0:
        return MISTAKE
    return RIGHT_AFTER_DOUBT


@inlined
def search(learner: Learner, order: Array, start: int, stop: int, ahead: int) -> tuple[int, bool]:
    """The position after the first mistake, or after as many rows as were seen to be right."""
    last = len(order) - 1
    for position in range(start, stop):
        upcoming = order[np.uint64(min(position + ahead, last))]
        prefetch(learner.y, upcoming)
        verdict = judge(learner, order[np.uint64(position)], upcoming)
        if verdict != RIGHT:  # a doubt may have been costly, so let the budget be looked at
            return position + 1, verdict == MISTAKE
    return stop, False


@inlined
def screened_search(
    screen: Screen, learner: Learner, order: Array, start: int, stop: int
) -> tuple[int, bool]:
    stop = min(stop, start + STRETCH)
    count = list_uncleared(screen, order, start, stop)
    for k in range(count):
        position = screen.listed[k]
        i, upcoming = order[position], order[screen.listed[min(k + AHEAD, count - 1)]]
        screen.gauge.scored += 1
        if screen.copy.width:
            if copy_clears(screen, i, upcoming):
                continue
            upcoming = i
        verdict = judge(learner, i, upcoming)
        if verdict != RIGHT:
            return position + 1, verdict == MISTAKE
    return stop, False


@entry_point
def advance(
    learner: Any, screen: Screen | None, cursor: Any, order: Array, mistakes: Array, log: Array
) -> tuple[int, int]:
    """Train until the log is full, the budget is spent or the run ends.

    Returns how many updates were logged, each as epoch, row and position, and the ending.
    """
    n, rule, state = len(order), cursor.rule, learner.state
    position, logged, ending = cursor.position, 0, RUNNING
    state.budget = cursor.rows_per_call
    if cursor.epoch == 0:
        learner.refresh()
    while logged < log.shape[1] and state.budget > 0:
        if position == 0:
            cursor.epoch, cursor.found = cursor.epoch + 1, 0
            if rule == SHUFFLE and cursor.epoch <= cursor.max_epochs:
                shuffle(cursor, order)

        start, stop = position, min(n, position + state.budget)
        if screen is not None and screen.gauge.is_on:
            position, is_mistake = screened_search(screen, learner, order, start, stop)
        else:
            position, is_mistake = search(learner, order, start, stop, cursor.lookahead)
        state.budget -= position - start
        if is_mistake and cursor.epoch > cursor.max_epochs:
            ending = LIMIT
            break
        cursor.found += is_mistake

        chosen, is_due = position - 1, is_mistake
        if rule == RANDOM:
            if is_mistake:
                mistakes[cursor.found - 1] = chosen
            is_due = position == n and cursor.found > 0
            if is_due:
                chosen = np.int64(mistakes[below(cursor, cursor.found)])
        if is_due:
            i, entry = order[np.uint64(chosen)], np.uint64(logged)
            learner.update(i)
            log[0, entry], log[1, entry], log[2, entry] = cursor.epoch, i, chosen
            logged += 1
            if screen is not None and screen.gauge.is_on:
                follow(screen, learner)

        if position == n or (is_due and rule == RESTART):
            if cursor.found == 0:
                ending = CONVERGED
                break
            if screen is not None:
                review(screen, learner, position, cursor.found, cursor.max_epochs - cursor.epoch)
            position = 0
    cursor.position = position
    if ending != RUNNING:
        learner.refresh()  # turns the dual's shadow into the contract's w
    return logged, ending
