"""Finding the states in what a program printed: by their labels, or else by position."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

NUMBER = r"(?<![A-Za-z_\d.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?)\b)"
OPEN, CLOSE = "[({", "])}"
GROUP = r"[\[({][-+\w\s.,;\[\](){}]*?[\])}](?:[\s,;]*[\[(][-+\d\s.,;eE]*[\])])*(?:\s*[\])}])*"
NAMES = {
    "w": r"weights?|w|权重|权值",
    "alpha": r"alphas?|α|a(?=\s*[:=])",
    "b": r"bias|b|偏置",
}
LABELLED = re.compile(
    r"(?<![A-Za-z+*·])(?<![+*·] )(?:{names})(?P<index>_?\d+|\[\d+\](?=\s*[:=]))?(?![A-Za-z_\d])"
    r"[\"']?[ \t]*(?:(?:[:=]|is|are|为)+\s*)?"
    r"(?P<value>{group}|{number}(?:[ \t,]+{number})*)".format(
        names="|".join(f"(?P<{name}>{words})" for name, words in NAMES.items()),
        group=GROUP,
        number=NUMBER,
    ),
    re.IGNORECASE,
)
CLUTTER = [
    (r"\x1b\[[\d;]*m", ""),
    (r"\r\n?", "\n"),
    (r"(?:np\.)?(?:float|int)\d+\(([^()]*)\)", r"\1"),
    (r",? ?dtype=[\w.]+|\b(?:array|matrix|tensor)(?=\()", ""),
    (r"(?i)\b(?:w|alpha) ?(?:,|and) ?b\b", ""),  # one label for both says nothing about either
]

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


def readings(text: str, n: int, d: int) -> list[Reading]:
    """Each way in which this text could list the states of a run on n rows of d features."""
    text = text.translate(str.maketrans("−：，（）＝", "-:,()="))
    for pattern, replacement in CLUTTER:
        text = re.sub(pattern, replacement, text)
    return list(_by_label(text, n, d)) or list(_by_position(text, n, d))


def _by_label(text: str, n: int, d: int) -> Iterator[Reading]:
    states: list[State] = []
    seen: set[tuple[str, str | None]] = set()
    line, counted_to, end = 1, 0, 0
    for match in LABELLED.finditer(text):
        name = next(name for name in NAMES if match[name])
        if not (tokens := re.findall(NUMBER, match["value"])):
            continue
        line, counted_to, end = (
            line + text.count("\n", counted_to, match.start()),
            match.start(),
            match.end(),
        )
        # In `w1 = 3` the index is a feature's; in the book's `w1 = (3, 3), b1 = 1`, a step's.
        key = name, match["index"] if len(tokens) == 1 and name != "b" else None
        if not states or key in seen:
            states.append(State(line))
            seen.clear()
        seen.add(key)
        states[-1].values.setdefault(name, []).extend(tokens[:1] if name == "b" else tokens)

    widths = Counter(len(state.values["w"]) for state in states if "w" in state.values)
    holds_bias = widths[d + 1] > widths[d] and not any("b" in state.values for state in states)
    sizes = {"w": d + holds_bias, "alpha": n, "b": 1}
    for state in states:  # a lone `alpha = 0.1` is a learning rate
        if len(state.values.get("alpha", ())) == 1 != n:
            del state.values["alpha"]
    states = [state for state in states if state.values]
    if not any(
        len(s.values.get(name, ())) == sizes[name] for s in states for name in ("w", "alpha")
    ):
        return
    names = [name for name in NAMES if any(name in state.values for state in states)]
    form, how = "dual" if "alpha" in names else "primal", f"by the labels {', '.join(names)}"
    if not holds_bias:
        # Programs often end by printing the bare result.
        tail = list(_logical_lines(text[end:], line + text.count("\n", counted_to, end)))[1:]
        for number, items, is_bare in tail:
            if is_bare and form == "primal" and _shape(items) == (d, 0):
                states.append(State(number, {"w": items[0], "b": [items[1]]}))  # type: ignore[dict-item, list-item]
        yield Reading(form, states, how)
        return
    for place, b, w in (("last", slice(d, None), slice(d)), ("first", slice(1), slice(1, None))):
        whole = [(state.line, state.values["w"]) for state in states if "w" in state.values]
        split = [State(number, {"w": both[w], "b": both[b]}) for number, both in whole]
        yield Reading("primal", split, f"{how}, with the bias {place} in w")


Item = str | Tokens  # a number on its own, or the numbers of a bracketed group


def _logical_lines(text: str, first: int = 1) -> Iterator[tuple[int, list[Item], bool]]:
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


def _shape(items: list[Item]) -> tuple[int, ...]:
    return tuple(0 if isinstance(item, str) else len(item) for item in items)


def _by_position(text: str, n: int, d: int) -> Iterator[Reading]:
    lines = [line for line in _logical_lines(text) if line[1]]
    shapes = Counter(_shape(items) for _, items, _ in lines)
    for shape, _ in shapes.most_common():
        places = [k for k, line in enumerate(lines) if _shape(line[1]) == shape]
        rows = {lines[k][0]: lines[k][1] for k in places}
        following = [lines[k + 1] for k in places if k + 1 < len(lines)]
        if (
            shape[-1]
            and len(following) == len(places)
            and all(is_bare and _shape(items) == (0,) for _, items, is_bare in following)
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
            yield total - size - 1, total - 1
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
