"""Scores blocks of rows through BLAS, and redoes in order only those too close to zero to trust.

Each learner keeps `doubt`, a bound on how far a fast score can be from the contract's.
docs/proofs.md derives the bounds.
"""

from collections.abc import Iterable, Iterator

import numpy as np

import spec
from spec import EXTENSIONS, FORMS, RULES, Backend, Batch, Draws, Problem, Result, Training
from spec.arithmetic import ROUNDING, UNDERFLOW, doubt, length, ordered_sum
from spec.arrays import Floats, Indices
from spec.rows import longest_row, values_per_row
from spec.sparse import SparseRows

Block = slice | Indices

SHORT_BLOCK = 40  # up to here, Python reads the scores faster than NumPy compares them
LONG_BLOCK_VALUES = 1 << 18
VALUES_PER_REPORT = 1 << 27


class Primal:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.X, self.steps = problem, problem.X, problem.steps.data
        self.w = self.state = problem.w0.copy()
        self.b, self.has_bias = problem.b0, problem.bias
        self.doubt_per_length = ROUNDING * (longest_row(self.X) + 1) * problem.radius
        self.doubt_per_step = self.doubt_per_length * problem.radius
        self.remeasure()

    def remeasure(self) -> None:
        self.doubt = self.doubt_per_length * length(self.w) + UNDERFLOW
        self.updates_left = 256 + len(self.w) // 8

    def fast_dots(self, rows: Block) -> Floats:
        return self.X[rows].dot(self.w)

    def contract_score(self, i: int) -> float:
        return float(spec.scores(self.X[i : i + 1], self.w, self.b)[0])

    def update(self, i: int) -> None:
        step, X = self.steps[i], self.X
        if isinstance(X, SparseRows):
            entries = slice(X.indptr[i], X.indptr[i + 1])
            self.w[X.indices[entries]] += np.float64(step) * X.data[entries]
        elif step == 1:  # multiplying by 1 or -1 is exact, so it can be skipped
            self.w += X[i]
        elif step == -1:
            self.w -= X[i]
        else:
            self.w += np.float64(step) * X[i]
        if self.has_bias:
            self.b += step
        self.doubt += self.doubt_per_step * abs(step)
        self.updates_left -= 1
        if not self.updates_left:
            self.remeasure()

    def solution(self) -> tuple[Floats | None, float, Floats | None]:
        return self.w, self.b, None


class Dual:
    """Decides from a shadow: the sum of `alpha * y` times the rows of X, or of a given G."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.is_linear = problem, problem.gram is None
        self.rows = np.asarray(problem.X if self.is_linear else problem.gram)
        self.shadow = np.zeros(self.rows.shape[1])
        self.alpha = self.state = np.zeros(problem.n_rows)
        self.b, self.mass, self.doubt = 0.0, 0.0, UNDERFLOW
        self.terms = problem.n_rows + problem.n_features
        peak = max(float(self.rows.max()), -float(self.rows.min()))
        longest = min(problem.radius, length(np.full(problem.n_features, peak)))
        self.largest_entry = longest * longest if self.is_linear else peak

    def fast_dots(self, rows: Block) -> Floats:
        dots: Floats = self.rows[rows].dot(self.shadow) if self.is_linear else self.shadow[rows]
        return dots

    def contract_score(self, i: int) -> float:
        used = np.flatnonzero(self.alpha)
        if not len(used):
            return self.b
        rows = self.rows
        column = spec.scores(rows[used], rows[i], 0.0) if self.is_linear else rows[used, i]
        return float(ordered_sum(self.alpha[used] * self.problem.y[used] * column)) + self.b

    def update(self, i: int) -> None:
        step = self.problem.steps[i]
        self.alpha[i] += self.problem.eta
        self.b += float(step)
        self.shadow += step * self.rows[i]
        self.terms += 1
        self.mass += self.problem.eta * self.largest_entry
        self.doubt = doubt(self.terms, self.mass) + UNDERFLOW * self.problem.radius * self.is_linear

    def solution(self) -> tuple[Floats | None, float, Floats | None]:
        w = spec.combine(self.alpha * self.problem.y, self.rows) if self.is_linear else None
        return w, self.b, self.alpha


class Search:
    """Finds mistakes a block at a time, in blocks about as long as the gaps between them."""

    def __init__(self, problem: Problem, learner: Primal | Dual) -> None:
        self.learner, self.y, self.labels = learner, problem.y, problem.y.data
        self.longest = SHORT_BLOCK + LONG_BLOCK_VALUES // (values_per_row(problem.X) + 8)
        self.gap = 4.0
        self.follow(problem.order, is_every_row_in_order=len(problem.order) == problem.n_rows)

    def follow(self, order: Indices, is_every_row_in_order: bool = False) -> None:
        self.order, self.row_at, self.can_slice = order, order.data, is_every_row_in_order

    def mistakes(self, start: int, size: int = 0) -> Iterator[int]:
        """The positions from `start` on that are mistakes now. An update ends its validity."""
        learner, labels, row_at = self.learner, self.labels, self.row_at
        b, doubt, first, n = learner.b, learner.doubt, start, len(row_at)
        size = size or int(2 * self.gap) + 4
        while start < n:
            if size > self.longest:
                size = self.longest
            rows = slice(start, start + size) if self.can_slice else self.order[start:][:size]
            dots = learner.fast_dots(rows)
            suspects: Iterable[tuple[int, float]]
            if size <= SHORT_BLOCK:
                suspects = enumerate(dots.tolist(), start)
            else:
                (near,) = (self.y[rows] * (dots + b) <= doubt).nonzero()
                suspects = ((start + k, dots.item(k)) for k in near.tolist())
            for position, dot in suspects:
                i = row_at[position]
                margin = labels[i] * (dot + b)
                if margin > doubt:
                    continue
                if margin < -doubt or labels[i] * learner.contract_score(i) <= 0:
                    self.gap += (position - first - self.gap) / 8
                    yield position
            start += size
            size *= 2


def epoch(search: Search, rule: str, draws: Draws) -> Iterator[int]:
    """The positions to update on. The caller makes each update before it asks for the next."""
    if rule == "random":
        if found := list(search.mistakes(0, search.longest)):
            yield found[draws.below(len(found))]
        return
    if rule == "shuffle":
        order = search.order.tolist()
        draws.shuffle(order)
        search.follow(np.array(order))
    position: int | None = -1
    while position is not None:
        position = next(search.mistakes(position + 1), None)
        if position is not None:
            yield position
            if rule == "restart":
                return


def train(problem: Problem, batch_size: int) -> Training:
    learner = Primal(problem) if problem.form == "primal" else Dual(problem)
    search, draws = Search(problem, learner), Draws(problem.seed)
    epochs_per_report = VALUES_PER_REPORT // (problem.n_rows * values_per_row(problem.X) + 1) + 1
    log: list[int] = []

    def report() -> Batch:
        batch = Batch(log[0::3], log[1::3], learner.state, learner.b, log[2::3])
        log.clear()
        return batch

    epochs = updates = 0
    converged = False
    while not converged and epochs < problem.max_epochs:
        before = updates
        for position in epoch(search, problem.rule, draws):
            i = search.row_at[position]
            learner.update(i)
            updates += 1
            log += (epochs + 1, i, position)
            if len(log) == 3 * batch_size:
                yield report()
        converged = updates == before
        epochs += not converged
        if epochs % epochs_per_report == 0:
            yield report()
    yield report()
    converged = converged or next(search.mistakes(0), None) is None
    return Result(converged, epochs, updates, *learner.solution())


backend = Backend("numpy", frozenset(FORMS + RULES + EXTENSIONS), train)
