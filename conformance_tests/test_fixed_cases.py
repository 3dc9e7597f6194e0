"""Whole traces, compared with `==` to ones that no backend produced."""

import pytest

from conformance_tests.checking import assert_trace, checks
from conformance_tests.constructed import fixed_cases

CASES = [
    pytest.param(case, id=id, marks=checks(*case.requirements))
    for id, case in fixed_cases().items()
]


@pytest.mark.parametrize("case", CASES)
def test_fixed_case(backend, case):
    assert_trace(backend, case.problem, case.expected)
