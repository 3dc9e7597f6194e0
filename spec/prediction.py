"""What a hyperplane says about rows: predictions, errors, mistakes, loss and distance."""

import math
from typing import Any

import numpy as np

from spec.arithmetic import doubt, length, scores
from spec.arrays import Floats, Indices, blocks, numbers
from spec.exceptions import InputError
from spec.problem import Problem
from spec.rows import Rows, checked_rows, values_per_row
from spec.sparse import SparseRows


def deciding_scores(
    X: Rows, radius: float, W: Floats, b: Floats, dots: Floats | None = None
) -> Floats:
    """A score per row and hyperplane, with the sign and the ranking of the contract's scores.

    BLAS does the work, unless the caller has the `dots` by some other fast route. Rows that this
    leaves too close to call are scored again in order.
    """
    if dots is None:
        if isinstance(X, SparseRows):
            return np.column_stack([scores(X, w, bias) for w, bias in zip(W, b)])
        dots = np.empty((len(X), len(W)))
        for block in blocks(len(X), X.shape[1] // 8):
            np.matmul(X[block].astype(np.float64, copy=False), W.T, out=dots[block])
    fast = dots + b
    margin = doubt(X.shape[1], max(map(length, W)) * radius + np.abs(b).max())
    close = (np.abs(fast) <= margin).any(axis=1)
    if len(W) > 1:
        close |= (fast >= fast.max(axis=1, keepdims=True) - 2 * margin).sum(axis=1) > 1
    again = np.flatnonzero(close)
    for block in blocks(len(again), values_per_row(X) // 8):
        for column, (w, bias) in enumerate(zip(W, b)):
            fast[again[block], column] = scores(X[again[block]], w, bias)
    return fast


def predict(X: Any, w: Any, b: float) -> Indices:
    """+1 or -1 for each row. A score of zero counts as +1, as in the book."""
    rows, radius = checked_rows(X)
    w = numbers("w", w, 1).astype(np.float64)
    if len(w) != rows.shape[1]:
        raise InputError(f"w has {len(w)} values, but the data has {rows.shape[1]} features")
    return np.where(deciding_scores(rows, radius, w[None], np.array([b]))[:, 0] >= 0, 1, -1)


def _training_scores(problem: Problem, w: Floats | None, b: float, alpha: Floats | None) -> Floats:
    if problem.gram is not None:
        assert alpha is not None, "a run on a given matrix is known by its alpha"
        return scores(problem.gram.T, alpha * problem.y, b)
    W = np.asarray(w, np.float64)[None]
    return deciding_scores(problem.X, problem.radius, W, np.array([b]))[:, 0]


def mistakes(problem: Problem, w: Floats | None, b: float, alpha: Floats | None = None) -> Indices:
    """The rows that the algorithm could still update on."""
    wrong = problem.y * _training_scores(problem, w, b, alpha) <= 0
    return problem.order[wrong[problem.order]]


def errors(problem: Problem, w: Floats | None, b: float, alpha: Floats | None = None) -> int:
    """How many training rows are predicted wrongly."""
    wrong = (_training_scores(problem, w, b, alpha) >= 0) != (problem.y > 0)
    return int(np.count_nonzero(wrong if problem.weights is None else wrong[problem.order]))


def loss(problem: Problem, w: Floats | None, b: float, alpha: Floats | None = None) -> float:
    """Minus the sum of `y * score` over the mistakes."""
    wrong = mistakes(problem, w, b, alpha)
    if problem.gram is not None:
        return math.fsum(np.abs(_training_scores(problem, w, b, alpha)[wrong]))
    return math.fsum(np.abs(scores(problem.X[wrong], w, b))) if len(wrong) else 0.0


def distances(X: Any, w: Any, b: float) -> Floats:
    """How far each row lies from the hyperplane."""
    if not (norm := math.hypot(*w)):
        raise InputError("w is zero, so there is no hyperplane to measure a distance from")
    return np.abs(scores(X, w, b)) / norm
