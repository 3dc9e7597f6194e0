"""Choosing how to go on, from the size of the rows and the mistakes that the run has shown.

Every choice makes the same updates, so a poor estimate costs only time. The estimates are in
nanoseconds a row, fitted to timings of each choice. `rate` is the share of the rows visited lately
that were mistakes, `ties` the share whose score was in doubt, and `passes` how many more times the
run may go over all the rows.
"""

import math
from typing import Any

import numpy as np

from backends.numba_backend import narrow, rehearsal, tiles
from backends.numba_backend.coarse import Coarse, coarse_copy
from backends.numba_backend.deferred import deferred
from backends.numba_backend.learners import learner_for
from backends.numba_backend.packing import packed
from backends.numba_backend.screen import screen_for
from backends.numba_backend.visiting import RowByRow
from spec import Problem, SparseRows
from spec.arrays import Array
from spec.rows import is_row_major, values_per_row

# The work between two reviews is short at first, and never too long to answer Ctrl-C.
FIRST_ROWS, FIRST_VALUES, MOST_VALUES = 1 << 13, 1 << 20, 1 << 24
TURN = 1 << 19  # values that stay in the cache while every class has its turn on them
ROW_OVERHEAD = 16  # what a row costs beyond its values

NEAR, FAR = 1 << 16, 1 << 21  # values in X past which it outgrows the second and the last cache
SMALLEST_COPIED, LARGEST_COPIED = 1 << 13, 1 << 31
WIDEST_COPIED = 1 << 24  # with more features, a product of two 16-bit rows could overflow
BUSY = 0.16  # the share of mistakes from which wrong guesses cost more than the arithmetic
CLEAR_WIN = 0.85  # asked of any change but a first copy of rows that outgrow the cache

WAYS_WITH_A_COPY = frozenset({"packed", "deferred", "screen"})
UNFETCHED = RowByRow(None)


def reading_times(X: Array, is_shuffled: bool, rate: float) -> dict[str, float]:
    """For each way to read the rows, and for copying."""
    d, size = X.shape[1], X.size
    read = 0.34 if size > FAR else 0.2 if size > FAR / 2 else 0.13
    wait = min(d, 30) / 2 if is_shuffled and size > FAR else 0
    in_order = 0 if is_row_major(X) else 1.3 * d  # to gather a row whose values lie apart
    gather = in_order * (8 if is_shuffled else 1)
    arithmetic = _row_by_row(d, rate)
    return {
        "plain": wait + gather + max(arithmetic, (read + 0.15 * rate) * d),
        "packed": 6 + arithmetic,
        "deferred": 5 + (0.02 + 0.17 * read) * d + rate * (55 + 1.3 * read * d + gather),
        "screen": 1 + 0.03 * d + rate * ((230 + 1.2 * d) * (2 if size > FAR else 1) + gather),
        "copying": 8 + 0.42 * d + in_order,
    }


def search_times(d: int, is_far: bool, rate: float, ties: float, passes: float) -> dict[str, float]:
    """For each way to find the mistakes among rows that are read as they are."""
    learning = rate * (30 + 5 * d) / max(passes, 0.01)
    return {
        "rows": _row_by_row(d, rate),
        "narrow": 4.1,
        "rehearsal": 4.6 + 0.12 * d + 2 * rate + 120 * ties,
        "tiles": _row_by_row(d, rate) - 19 * rate + (d / 6 if is_far else -0.7) + learning,
    }


def _row_by_row(d: int, rate: float) -> float:
    return 2 + 0.12 * d + rate * (32 + 0.1 * d)


class Strategy:
    """The `learner` and `search` to call the loop with, until the learner's budget is spent."""

    way = "plain"
    copy: Coarse | None = None
    ruled_out: frozenset[str] = frozenset()
    visited = mistakes = 0  # at the last review

    def __init__(self, problem: Problem, takes_turns: bool) -> None:
        self.problem, self.takes_turns = problem, takes_turns
        self.width = values_per_row(problem.X) or problem.n_rows
        self.real = learner_for(problem)
        self.learner: Any = self.real
        self.search: Any = UNFETCHED
        self._allow(min(FIRST_ROWS * (self.width + ROW_OVERHEAD), FIRST_VALUES))

    def renew(self, cursor: Any) -> None:
        """Give a new budget, after a review if the run has grown enough to deserve one."""
        if cursor["visited"] > 1.2 * self.visited and self.problem.gram is None:
            self.review(cursor)
        self._allow(min(4 * self.allowed, MOST_VALUES * (4 if self.way == "screen" else 1)))

    def review(self, cursor: Any) -> None:
        problem, n = self.problem, len(self.problem.order)
        epoch, position = int(cursor["epoch"]), int(cursor["position"])
        visited, mistakes = int(cursor["visited"]), int(cursor["mistakes"])
        rate = (mistakes - self.mistakes) / (visited - self.visited)
        ties, self.real.state["ties"] = self.real.state["ties"] / (visited - self.visited), 0
        if self.copy:
            failures, self.copy.failures[0] = self.copy.failures[0], 0
            if failures > 16 + (visited - self.visited) / 5:  # too coarse for this data
                self.copy, self.ruled_out = None, WAYS_WITH_A_COPY
        self.visited, self.mistakes = visited, mistakes
        rows_an_epoch = visited / epoch if problem.rule == "restart" else n
        passes = ((problem.max_epochs - epoch + (position > 0)) * rows_an_epoch - position) / n
        if self._may_copy():
            self._choose_reading(rate, passes)
        if self.way != "screen":
            self.search = self._best_search(rate, ties, passes)

    def _allow(self, values: int) -> None:
        self.allowed = TURN if self.takes_turns else values
        self.learner.state["budget"] = self.allowed // (self.width + ROW_OVERHEAD) + 1

    def _may_copy(self) -> bool:
        """A copy per class, or one beside narrower numbers, would take too much memory."""
        X = self.problem.X
        if self.takes_turns or not isinstance(X, np.ndarray) or X.itemsize < 8:
            return False
        return SMALLEST_COPIED <= X.size <= LARGEST_COPIED and self.width <= WIDEST_COPIED

    def _choose_reading(self, rate: float, passes: float) -> None:
        X = np.asarray(self.problem.X)
        times = reading_times(X, self.problem.rule == "shuffle", rate)
        copying = times.pop("copying") / max(passes, 0.01)
        for way in times.keys() - {self.way}:
            is_ready = way == "plain" or (way != "packed" and self.copy)
            if is_ready or X.size <= FAR:
                times[way] /= CLEAR_WIN
            times[way] += 0 if is_ready else copying
        for way in sorted(times, key=times.__getitem__):
            if way not in self.ruled_out and (way == self.way or self._change_to(way)):
                return

    def _change_to(self, way: str) -> bool:
        learner: Any = self.real
        if way == "packed":
            rows = None if self.copy else packed(learner.rows, self.problem.n_rows)
            if rows is None:
                self.ruled_out |= {way}
                return False
            learner = learner._replace(rows=rows)
        self.way, self.learner, self.search = way, learner, UNFETCHED  # frees what they held
        if way in ("deferred", "screen"):
            self.copy = self.copy or coarse_copy(learner)
            if way == "screen":
                self.search = screen_for(self.copy)
            else:
                self.learner = deferred(learner, self.copy)
        return True

    def _best_search(self, rate: float, ties: float, passes: float) -> Any:
        problem, d, size = self.problem, self.width, self.problem.n_rows * self.width
        is_sparse, is_far = isinstance(problem.X, SparseRows), size > FAR and self.way == "plain"
        is_scattered = size > NEAR and (is_sparse or problem.rule == "shuffle")
        # The processor fetches rows in order by itself, but loses its lead at each wrong guess.
        is_interrupted = is_far and rate > BUSY and rehearsal.WIDEST < d <= 512
        is_fetched = is_scattered or is_interrupted or self.way == "deferred"
        plain = RowByRow(max(4, min(4096 // d, 32))) if is_fetched else UNFETCHED
        if is_sparse or self.way != "plain":
            return plain
        has_tiles = isinstance(self.search, tiles.Tiles)  # then their effects are learnt already
        times = search_times(d, is_far, rate, ties, math.inf if has_tiles else passes)
        for name in sorted(times, key=times.__getitem__):
            if name == "rows":
                break
            if name == "narrow" and narrow.can_train(problem):
                return narrow.Narrow(plain)
            if name == "rehearsal" and rehearsal.can_train(problem):
                return rehearsal.rehearsal_for(d, plain.ahead or 4096 // d)
            # Classes that take turns would need a set of tiles each.
            if name == "tiles" and tiles.can_train(problem) and not self.takes_turns:
                return self.search if has_tiles else tiles.tiles_for(*problem.X.shape)
        return plain
