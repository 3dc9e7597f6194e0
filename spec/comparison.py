"""Finding the first place where runs differ. There is no tolerance."""

from collections.abc import Iterable
from dataclasses import dataclass

from spec.run import Event, Run, Update


@dataclass(frozen=True)
class Difference:
    """Two runs agree on `number - 1` updates, and then do `left` and `right`."""

    number: int
    field: str  # "end" when one run ends and the other goes on
    shared: Update | None
    left: Event
    right: Event


def differing_field(left: Event, right: Event) -> str | None:
    if isinstance(left, Update) and isinstance(right, Update):
        if left == right:
            return None
        fields = ("row", "w", "alpha", "b", "epoch")
        return next(name for name in fields if getattr(left, name) != getattr(right, name))
    if isinstance(left, Run) and isinstance(right, Run):
        theirs = right.result()
        return next((name for name, ours in left.result().items() if ours != theirs[name]), None)
    return "end"


def first_difference(
    left: Run | Iterable[Event], right: Run | Iterable[Event]
) -> Difference | None:
    """Compare two runs, or two streams of updates that each end with a run, in constant memory.

    When only one of two runs was traced, their results alone are compared.
    """
    if isinstance(left, Run) and isinstance(right, Run) and None in (left.trace, right.trace):
        left, right = [left], [right]
    streams = [side.events() if isinstance(side, Run) else side for side in (left, right)]
    shared = None
    for number, (ours, theirs) in enumerate(zip(*streams, strict=True), start=1):
        if field := differing_field(ours, theirs):
            return Difference(number, field, shared, ours, theirs)
        if isinstance(ours, Update):
            shared = ours
    return None
