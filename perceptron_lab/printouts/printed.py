"""Printed states: as digits, and as numbers with how much printing may have rounded them."""

import re
from dataclasses import dataclass, field

import numpy as np

from spec.arrays import Floats

NUMBER = r"(?<![A-Za-z_\d.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?)\b)"

Tokens = list[str]


@dataclass
class State:
    """What was printed of one state, as the very digits."""

    line: int
    values: dict[str, Tokens] = field(default_factory=dict)  # of w, alpha and b


@dataclass
class Reading:
    form: str
    states: list[State]
    how: str


@dataclass
class Printed:
    line: int
    values: dict[str, Floats]
    slack: dict[str, Floats | float]
    row: int | None = None  # only a trace names the row, and then alpha is that row's alone
    noise: float = 2.0**-23  # a printout may come from float32 arithmetic


def measured(states: list[State]) -> list[Printed]:
    """Printing drops trailing zeros, so precision is judged from the longest numbers of a kind."""
    digits = [
        {name: list(map(_digits, tokens)) for name, tokens in s.values.items()} for s in states
    ]
    finest, longest = {}, {}
    for name in ("w", "alpha", "b"):
        every = [pair for state in digits for pair in state.get(name, ())]
        finest[name] = min((last for last, _ in every), default=0)
        longest[name] = max((count for _, count in every), default=0)
    for name in finest:  # whole numbers beside decimals come from an integer, not from rounding
        finest[name] = finest[name] or min(finest.values())

    def slack(name: str, last: int, count: int) -> float:
        by_significant_digits = last + count - longest[name] if count else finest[name]
        if finest[name] == last == 0 or (last == 0 and longest[name] < 3):
            # Exactly a half is more likely cut off by an integer than rounded.
            return 0.49 * 10.0 ** finest[name]
        return float(0.5 * 10.0 ** min(300, last, max(finest[name], by_significant_digits)))

    return [
        Printed(
            state.line,
            {name: np.array(list(map(float, tokens))) for name, tokens in state.values.items()},
            {
                name: np.array([slack(name, *pair) for pair in pairs])
                for name, pairs in found.items()
            },
        )
        for state, found in zip(states, digits)
    ]


def _digits(token: str) -> tuple[int, int]:
    """The power of ten of the last digit, and how many digits are significant."""
    parts = re.fullmatch(r"[-+]?(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?", token)
    if not parts:
        return 0, 0
    whole, fraction, exponent = parts.groups()
    return int(exponent or 0) - len(fraction), len((whole + fraction).lstrip("0"))
