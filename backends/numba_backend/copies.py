"""The 16-bit copy of an X, made when first wanted and shared by all the classes that train on it.

It is either exact or coarse, since both would take too much memory. The classes agree on `bias`.
"""

from typing import Any

from backends.numba_backend.coarse import Coarse, coarse_copy
from backends.numba_backend.packing import Packed, packed
from spec.arrays import Array

SMALLEST, LARGEST = 1 << 13, 1 << 31
WIDEST = 1 << 24  # with more features, a product of two coarse rows could overflow


def may_copy(X: Array) -> bool:
    """Beside narrower numbers than binary64, a copy would take too much memory."""
    return X.itemsize == 8 and SMALLEST <= X.size <= LARGEST and X.shape[1] <= WIDEST


class Copies:
    exact: Packed | None = None
    coarse: Coarse | None = None
    may_pack = True  # only once, and not beside a coarse copy

    def __init__(self, users: int) -> None:
        self.users = users

    def packed(self, learner: Any) -> Packed | None:
        if self.may_pack:
            self.exact, self.may_pack = packed(learner.rows, len(learner.y)), False
        return self.exact

    def may_round(self) -> bool:
        """Not while another class may be reading the exact copy."""
        return self.users == 1 or not self.exact

    def rounded(self, learner: Any) -> Coarse:
        self.exact, self.may_pack = None, False
        self.coarse = self.coarse or coarse_copy(learner)
        return self.coarse
