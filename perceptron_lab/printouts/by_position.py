"""Reading states that have no labels, from the commonest shape of line that can hold one."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from perceptron_lab.printouts.printed import NUMBER, Reading, State, Tokens

OPEN, CLOSE = "[({", "])}"

Item = str | Tokens  # a number on its own, or the numbers of a bracketed group


def logical_lines(text: str, first: int = 1) -> Iterator[tuple[int, list[Item], bool]]:
    """Each line's number, its items, and whether it has no words. Brackets may span lines."""
    items: list[Item] = []
    group: Tokens = []
    depth, start, is_bare = 0, first, True
    for number, line in enumerate(text.split("\n"), first):
        is_bare = is_bare and not re.search(r"[^\W\d_eE]", line)
        for token in re.findall(rf"[\[\](){{}}]|{NUMBER}", line):
            if token in OPEN:
                depth += 1
            elif token in CLOSE:
                if group and depth == 1:
                    items.append(group)
                    group = []
                depth = max(depth - 1, 0)
            else:
                (group if depth else items).append(token)
        if not depth or (not is_bare and not group):
            yield start, items, is_bare
            items, depth, start, is_bare = [], 0, number + 1, True


def shape_of(items: list[Item]) -> tuple[int, ...]:
    return tuple(0 if isinstance(item, str) else len(item) for item in items)


def by_position(text: str, n: int, d: int) -> Iterator[Reading]:
    lines = [line for line in logical_lines(text) if line[1]]
    shapes = Counter(shape_of(items) for _, items, _ in lines)
    for shape, _ in shapes.most_common():
        places = [k for k, line in enumerate(lines) if shape_of(line[1]) == shape]
        rows = {lines[k][0]: lines[k][1] for k in places}
        following = [lines[k + 1] for k in places if k + 1 < len(lines)]
        if (
            shape != (0,)
            and len(following) == len(places)
            and all(is_bare and shape_of(items) == (0,) for _, items, is_bare in following)
        ):  # b on a line of its own
            rows = {number: rows[number] + after[1] for number, after in zip(rows, following)}
            shape, places = (*shape, 0), places * 2
        flat = {
            number: [
                token for item in items for token in ([item] if isinstance(item, str) else item)
            ]
            for number, items in rows.items()
        }
        skipped = f"; {len(lines) - len(places)} other lines with numbers were passed over"
        found = False
        for form, name, size in (("primal", "w", d), ("dual", "alpha", n)):
            for start, b in _arrangements(shape, size, form == "dual", list(flat.values())):
                states = [
                    State(number, {name: row[start : start + size]}) for number, row in flat.items()
                ]
                where = f"{name} as numbers {start + 1} to {start + size} of a line, and no b"
                if b is not None:
                    where = where.replace("no b", f"b as number {b + 1}")
                    for state in states:
                        state.values["b"] = [flat[state.line][b]]
                found = True
                yield Reading(
                    form, states, f"by position: {where}" + skipped * (len(lines) > len(places))
                )
        if found:
            return


def _arrangements(
    shape: tuple[int, ...], size: int, is_dual: bool, rows: list[Tokens]
) -> Iterator[tuple[int, int | None]]:
    """Where among a line's numbers the vector could start, and b could be."""
    total = len(rows[0])

    def is_counter(k: int) -> bool:
        column = [float(row[k]) for row in rows]
        return column == sorted(column) and all(
            x >= 0 and math.isfinite(x) and x % 1 == 0 for x in column
        )

    if not any(shape):
        if size < total <= size + 4:
            yield from ((start, start + size) for start in reversed(range(total - size)))
            yield total - size, total - size - 1
        if is_dual and (total == size or (total == size + 1 and is_counter(0))):
            yield total - size, None
        return
    start = 0
    for k, length in enumerate(shape):
        if length == size + 1:
            yield from ((start, start + size), (start + 1, start))
        elif length == size and shape[k + 1 : k + 2] in ((0,), (1,)):
            yield start, start + size
        elif length == size:
            has_number_before = k > 0 and shape[k - 1] == 0
            if not has_number_before or is_counter(start - 1):
                yield start, None
            if has_number_before:
                yield start, start - 1
        start += length or 1
