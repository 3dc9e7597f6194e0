"""Writing to the terminal: aligned tables, JSON, and progress."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from backends.driver import Watcher
from spec import Batch


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(_width, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell + " " * (w - _width(cell)) for cell, w in zip(row, widths)).rstrip())


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from wcwidth import wcswidth

    return max(int(wcswidth(cell)), 0)


def print_json(value: Any) -> None:
    print(json.dumps(value))


def note(message: str) -> None:
    sys.stdout.flush()
    print(message, file=sys.stderr)


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"


@contextmanager
def progress(max_epochs: int, name: str = "") -> Iterator[Watcher]:
    """A watcher that shows, on a terminal and after a second, how far a run has come."""
    if not sys.stderr.isatty():
        yield lambda batch: None
        return
    from tqdm import tqdm

    with tqdm(total=max_epochs, desc=name, unit=" epochs", delay=1, leave=False, miniters=0) as bar:

        def watch(batch: Batch) -> None:
            bar.update(max(int(batch.epochs[-1]) - bar.n, 0) if len(batch.epochs) else 0)

        yield watch
