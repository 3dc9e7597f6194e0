"""Compiled kernels that score with SIMD, and prove each decision equal to the contract's.

`loop` has the rules, `learners` the forms, `rows` the arithmetic, and `screen` the shortcut for
long runs. This module hands them a problem and turns their log into batches.
"""

from collections.abc import Sequence

import numpy as np

from backends.numba_backend.learners import Primal, learner_for
from backends.numba_backend.loop import CONVERGED, RUNNING, advance, cursor_for
from backends.numba_backend.narrow import WIDEST
from backends.numba_backend.rows import Dense
from backends.numba_backend.screen import screen_for
from backends.numba_backend.together import GROUP, train_group
from spec import EXTENSIONS, FORMS, RULES, Backend, Batch, Problem, Result, Training
from spec.backend import JointTraining

VALUES_PER_CALL = 1 << 24  # a few milliseconds, so that Ctrl-C and progress get their turn
VALUES_PER_TURN = 1 << 19  # rows that stay in the cache while every class has its turn on them
LONGEST_LOG = 1 << 14


def train(problem: Problem, batch_size: int, takes_turns: bool = False) -> Training:
    learner, order = learner_for(problem), problem.order.copy()
    screen = screen_for(problem, may_copy=not takes_turns)  # a copy per class is too much memory
    cursor = cursor_for(problem, VALUES_PER_TURN if takes_turns else VALUES_PER_CALL)
    log = np.empty((3, min(batch_size, LONGEST_LOG, len(order) * problem.max_epochs + 1)), np.int64)
    lists, w = (order, np.empty_like(order), log), learner.w[: problem.n_features]
    if isinstance(learner, Primal):
        state, alpha = w, None
        is_narrow = len(w) <= WIDEST and problem.rule in ("sweep", "shuffle")
        narrow = is_narrow if isinstance(learner.rows, Dense) else None
    else:
        state, alpha, narrow = learner.alpha, learner.alpha, None
    updates, ending = 0, RUNNING
    while ending == RUNNING:
        count, ending, b = advance(learner, screen, cursor, lists, narrow)
        updates += count
        yield Batch(log[0, :count], log[1, :count], state, b, log[2, :count])
    return Result(ending == CONVERGED, int(cursor["epoch"]) - 1, updates, w, b, alpha)


def train_together(problems: Sequence[Problem], batch_size: int) -> JointTraining:
    first = problems[0]
    if "sparse" in first.needs and first.rule in ("sweep", "shuffle"):
        return _in_lanes(problems, batch_size)
    return _in_turns(problems, batch_size)


def _in_lanes(problems: Sequence[Problem], batch_size: int) -> JointTraining:
    results: list[Result] = []
    for start in range(0, len(problems), GROUP):
        results += yield from train_group(problems[start : start + GROUP], batch_size, start)
    return results


def _in_turns(problems: Sequence[Problem], batch_size: int) -> JointTraining:
    """Let each class train on a stretch of rows while that is still in the cache.

    When all the rows fit there, each class runs to its end instead.
    """
    takes_turns = problems[0].n_rows * problems[0].n_features > 2 * VALUES_PER_TURN
    running = {k: train(problem, batch_size, takes_turns) for k, problem in enumerate(problems)}
    results: dict[int, Result] = {}
    while running:
        for k, training in list(running.items())[: None if takes_turns else 1]:
            try:
                yield k, next(training)
            except StopIteration as end:
                results[k] = end.value
                del running[k]
    return [results[k] for k in range(len(problems))]


backend = Backend("numba", frozenset(FORMS + RULES + EXTENSIONS), train, train_together)
