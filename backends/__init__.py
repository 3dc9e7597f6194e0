"""The backends, and everything that is written once on top of them."""

from backends.classes import one_against_rest
from backends.driver import batches, stream, train, train_many
from backends.keep import KEEPS
from backends.program import command
from backends.registry import load, names

__all__ = [
    "KEEPS",
    "batches",
    "command",
    "load",
    "names",
    "one_against_rest",
    "stream",
    "train",
    "train_many",
]
