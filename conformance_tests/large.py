"""Problems long and large enough to reach a fast backend's shortcuts, and built to trip them."""

from collections.abc import Callable

import numpy as np

from conformance_tests.constructed import TINY, barely_right, cancelling
from spec import Problem


def slow_turn() -> Problem:
    """One long row turns w a little each epoch, onto rows that were right when last measured.

    All lie in a plane and square to the turn, so a bound on w's drift has nothing to spare.
    """
    X = np.zeros((2000, 20))
    angles = 0.0007 * np.arange(1, 41)
    X[:, 0] = 100
    X[25::50, 0], X[25::50, 17] = 100 * np.sin(angles), -100 * np.cos(angles)
    X[1234, [0, 17]] = -1e5, 1e6
    y = np.resize([1, -1, -1], len(X))
    return Problem(X * y[:, None], y, eta=1e-9, w0=np.eye(20)[0], max_epochs=30)


def rounded_the_wrong_way() -> Problem:
    """Mistakes that look plainly right once each feature is rounded to 8 or 16 bits."""
    X = np.zeros((4200, 64))
    X[:, 1] = 1
    for row, levels in ((1000, 127), (3000, 32767)):
        X[row] = np.array([levels] + [0.52] * 46 + [-1.48] * 17) * 1e4
    y = np.resize([1, -1, -1], len(X))
    return Problem(X * y[:, None], y, eta=TINY, w0=[0] + [1] * 63, max_epochs=12)


def nearly_separated() -> Problem:
    """An ordinary long run, in which updates become rare."""
    random = np.random.default_rng(1)
    X = np.round(random.normal(size=(1100, 30)), 1)
    return Problem(X, np.where(X[:, :3].sum(axis=1) > 0.25, 1, -1), eta=0.1, max_epochs=40)


def long_and_tied() -> Problem:
    """Few inseparable rows of tenths. Ties keep coming while alpha, and its rounding, grows."""
    X = [[0.1, 0.7], [0.3, -0.2], [-0.6, 0.1], [0.2, 0.3], [-0.1, -0.4], [0.9, 0.3]]
    return Problem(X, [1, -1, -1, -1, 1, 1], eta=0.1, max_epochs=1500)


def whole_but_inexact() -> Problem:
    """Integers whose sums pass 2^53, so that being whole no longer makes them exact."""
    random = np.random.default_rng(2)
    X = random.integers(-1, 2, size=(12, 9)) * (2**27 + 1) + random.integers(0, 2, size=(12, 9))
    X[6:] = X[:6]
    return Problem(X, [1, -1, 1, 1, -1, -1, -1, 1, -1, -1, 1, 1], max_epochs=40)


def grown_then_tied() -> Problem:
    """w grows from zero in one update, and then meets rows that are right by a hair."""
    return barely_right(129).problem.replace(form="primal")


def buried_ties() -> Problem:
    return cancelling("", 37, gap=41).problem.replace(max_epochs=3)


PRIMAL: list[Callable[[], Problem]] = [
    slow_turn,
    rounded_the_wrong_way,
    nearly_separated,
    grown_then_tied,
    buried_ties,
]
BOTH_FORMS: list[Callable[[], Problem]] = [long_and_tied, whole_but_inexact]
