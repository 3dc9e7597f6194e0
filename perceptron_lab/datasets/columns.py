"""Which column is the label, and which are features."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from perceptron_lab.datasets.grid import LABEL_NAMES, looks_numeric
from perceptron_lab.datasets.table import Table, is_missing, listing
from spec import InputError
from spec.arrays import Array, blocks

FEW = 32
ID_NAMES = {"id", "rownames", "unnamed: 0", "编号", "序号"}


def chosen(table: Table, words: Sequence[str]) -> list[int]:
    """Columns by name, number or range of numbers such as `2-5`."""
    columns: list[int] = []
    for word in words:
        span = None if table.named(word) else re.fullmatch(r"(\d+)-(\d+)", word.strip())
        first, last = map(table.find, span.groups() if span else (word, word))
        if first > last:
            raise InputError(f"the range of columns {word} runs backwards")
        columns += range(first, last + 1)
    return list(dict.fromkeys(columns))


def bystanders(table: Table) -> dict[int, str]:
    """The columns that are no data, each with the reason."""
    if table.is_sparse:
        return {}
    found = {c: "an id" for c in range(table.width) if table.name(c).lower() in ID_NAMES}
    for c, cells in table.texts.items():
        if not table.name(c) and all(cell == "" for cell in cells):
            found[c] = "empty"
    first = min(set(range(table.width)) - found.keys(), default=0)
    unheaded = {c for c, name in enumerate(table.header or ()) if not name} - found.keys()
    return found | {c: "row names" for c in unheaded | {first} if _names_rows(table, c, c == first)}


def _names_rows(table: Table, c: int, is_first: bool) -> bool:
    name, words, n = table.name(c).lower(), table.words(c), len(table.lines)
    is_unheaded = table.header is not None and not name
    if words:
        are_names = len(set(words)) == n and any(map(str.isalpha, words[0]))
        return are_names and (is_unheaded or (n > 2 and name not in LABEL_NAMES))
    if not (is_unheaded or name == "index"):
        return False
    values = table.column(c)
    return bool((values == np.floor(values)).all()) and (is_first or len(np.unique(values)) == n)


def find_label(table: Table, candidates: list[int]) -> int:
    if table.is_sparse:
        return 0
    if len(candidates) < 2:
        raise InputError(f"{table.source} needs at least two columns: a feature and a label")
    headed = [c for c in candidates if table.name(c).lower() in LABEL_NAMES]
    # Beside a column x, or full of fractions, y is a coordinate.
    headed = [
        c
        for c in headed
        if table.name(c).lower() != "y" or not _is_coordinate(table, c, len(candidates))
    ]
    headed = [c for c in headed if table.name(c).lower() != "y"] or headed
    texts = [c for c in candidates if _is_text(table, c)]
    ends = {c: few for c in (candidates[0], candidates[-1]) if (few := _few_whole(table, c))}
    if len(ends) == 2 and {0, 1} not in ends.values():
        ends = {c: few for c, few in ends.items() if few == {-1, 1}} or ends
    suspects = headed or texts or list(ends)
    if len(suspects) == 1:
        return suspects[0]
    named = [table.describe(c) for c in suspects or (candidates[0], candidates[-1])]
    raise InputError(
        f"{table.source}: cannot tell which is the label: {' or '.join(named[:5])}; "
        "give --label first, last, a name or a number"
    )


def _is_text(table: Table, c: int) -> bool:
    """Mostly words. Numbers in a spelling that cannot be read, such as `1,234.5`, are not."""
    words = table.words(c)
    if not words or all(map(looks_numeric, words[:100])):
        return False
    return bool(len(words) > np.isfinite(table.column(c)).sum())


def _is_coordinate(table: Table, c: int, n_columns: int) -> bool:
    if _is_text(table, c):
        return False
    values = table.column(c)
    values = values[np.isfinite(values)]
    is_fractional = bool((values % 1).any()) and len(np.unique(values)) > 2
    return is_fractional or (c > 0 and table.name(c - 1).lower() == "x" and n_columns > 2)


def _few_whole(table: Table, c: int) -> set[float] | None:
    values = table.column(c)
    values = values[np.isfinite(values)]
    if (values != np.floor(values)).any():
        return None
    different = np.unique(values)
    return set(different.tolist()) if 2 <= len(different) <= FEW else None


def features_of(table: Table, columns: list[int]) -> Any:
    """These columns; a run of them is a view, so that a mapped file is not copied."""
    if columns == list(range(columns[0], columns[-1] + 1)):
        return table.values[:, columns[0] : columns[-1] + 1]
    return table.values[:, columns]


def unlabelled_rows(table: Table, label: int) -> Array:
    bad = ~np.isfinite(table.column(label))
    if label in table.texts:
        cells = table.texts[label].tolist()
        words = {cell for cell in set(cells) if cell is not None and not is_missing(cell)}
        bad &= ~np.fromiter(map(words.__contains__, cells), bool, len(cells))
    return bad


def incomplete_rows(X: Any) -> Array:
    bad = np.zeros(X.shape[0], bool)
    if isinstance(X, np.ndarray):
        for block in blocks(*X.shape):
            if not (finite := np.isfinite(X[block])).all():
                bad[block] = ~finite.all(axis=1)
    else:
        bad[np.searchsorted(X.indptr, np.flatnonzero(~np.isfinite(X.data)), "right") - 1] = True
    return bad


def refusal(table: Table, row: int, columns: list[int], rows_affected: int) -> InputError:
    """Names the first cell of this row that is no number."""
    cells = table.values[[row]].toarray()[0] if table.is_sparse else table.values[row]
    c = next(c for c in columns if not np.isfinite(cells[c]))
    cell = table.cell(row, c)
    what = f"{cell[:40]!r} is not a finite number"
    if is_missing(cell):
        what = f"the value is missing ({cell!r})" if cell else "the cell is empty"
    remedy = f"--skip-incomplete leaves out such rows ({rows_affected:,} here)"
    if looks_numeric(cell.replace(" ", "")) and any(mark in cell for mark in ",. "):
        remedy = "save the numbers with one kind of decimal mark and no thousands separators"
    elif _is_text(table, c) and not is_missing(cell):
        remedy = f"the column holds text ({listing(sorted(set(table.words(c))), 3)}); "
        remedy += f"--drop {c + 1} leaves it out"
    return InputError(f"{table.place(row, c)}: {what}; {remedy}")
