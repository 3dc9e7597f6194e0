"""What every test does: run a backend, and hold it to an expected trace."""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import pytest

import backends
from spec import Backend, Difference, Event, Problem, Run, first_difference
from spec.table import describe

checks = pytest.mark.checks
REFERENCE = "python"


class Mismatch(AssertionError):
    """A backend left the expected trace."""

    def __init__(self, problem: Problem, expected: Run, difference: Difference) -> None:
        super().__init__(problem, expected, difference)
        self.problem, self.expected, self.difference = problem, expected, difference

    def __str__(self) -> str:
        difference = self.difference
        return (
            f"at update {difference.number}\n"
            f"  expected: {describe(difference.left)}\n  actual:   {describe(difference.right)}"
        )


def claimed(backend: Backend, *words: str) -> None:
    if missing := set(words) - backend.supports:
        pytest.skip(f"not claimed: {', '.join(sorted(missing))}")


def reference(problem: Problem) -> Run:
    return backends.train(problem, REFERENCE, trace=True)


def difference_from(expected: Run, backend: Backend, problem: Problem) -> Difference | None:
    # Reading a little past the expected end lets a wrong program finish its answer, and so spares
    # starting it again. An endless one is cut off.
    with closing(backends.stream(problem, backend)) as events:
        actual: list[Event] = list(islice(events, 2 * expected.updates + 200))
    return first_difference(expected, actual)


def assert_trace(backend: Backend, problem: Problem, expected: Run | None = None) -> Run:
    """The backend's whole trace must equal `expected`, or else the reference's."""
    __tracebackhide__ = True
    claimed(backend, *problem.needs)
    expected = expected or reference(problem)
    if difference := difference_from(expected, backend, problem):
        raise Mismatch(problem, expected, difference)
    return expected


def assert_untraced(backend: Backend, problem: Problem, expected: Run) -> None:
    """In large batches, where a fast backend looks up from its loop least, it must end the same."""
    __tracebackhide__ = True
    if difference := first_difference(expected, backends.train(problem, backend)):
        shared = expected.trace[-1] if expected.trace else None
        raise Mismatch(
            problem, expected, replace(difference, number=expected.updates + 1, shared=shared)
        )
