"""Compiled kernels that score with SIMD, and prove each decision equal to the contract's.

`loop` has the rules, `learners` the forms, `rows` the arithmetic, and `screen` the shortcut for
long runs. This module hands them a problem and turns their log into batches.
"""

from collections.abc import Sequence

import numpy as np

from backends.numba_backend.learners import Primal, learner_for
from backends.numba_backend.loop import CONVERGED, CURSOR, RUNNING, advance
from backends.numba_backend.screen import screen_for
from backends.numba_backend.together import GROUP, train_group
from spec import EXTENSIONS, FORMS, RULES, Backend, Batch, Problem, Result, Training
from spec.backend import JointTraining
from spec.rows import values_per_row

VALUES_PER_CALL = 1 << 24  # a few milliseconds, so that Ctrl-C and progress get their turn
VALUES_PER_TURN = 1 << 19  # rows that stay in the cache while every class has its turn on them
VALUES_AHEAD = 512
LONGEST_LOG = 1 << 14


def train(problem: Problem, batch_size: int, values_per_call: int = VALUES_PER_CALL) -> Training:
    learner, screen, order = learner_for(problem), screen_for(problem), problem.order.copy()
    width = values_per_row(problem.X) or problem.n_rows
    plan = (RULES.index(problem.rule), problem.max_epochs, problem.seed)
    pace = (values_per_call // (width + 16) + 1, min(VALUES_AHEAD // width + 1, 24))
    cursor = np.array([(*plan, *pace, 0, 0, 0)], CURSOR)[0]
    mistakes = np.empty_like(order)
    log = np.empty((3, min(batch_size, LONGEST_LOG, len(order) * problem.max_epochs + 1)), np.int64)
    w, alpha = (
        learner.w[: problem.n_features],
        None if isinstance(learner, Primal) else learner.alpha,
    )
    updates, ending = 0, RUNNING
    while ending == RUNNING:
        count, ending = advance(learner, screen, cursor, order, mistakes, log)
        updates += count
        b = float(learner.state["b"])
        yield Batch(
            log[0, :count], log[1, :count], w if alpha is None else alpha, b, log[2, :count]
        )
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
    """Let each class train on a stretch of rows while that is still in the cache."""
    running = {k: train(problem, batch_size, VALUES_PER_TURN) for k, problem in enumerate(problems)}
    results: dict[int, Result] = {}
    while running:
        for k, training in list(running.items()):
            try:
                yield k, next(training)
            except StopIteration as end:
                results[k] = end.value
                del running[k]
    return [results[k] for k in range(len(problems))]


backend = Backend("numba", frozenset(FORMS + RULES + EXTENSIONS), train, train_together)
