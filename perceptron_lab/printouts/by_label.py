"""Reading states whose numbers are labelled w, alpha, b and the like."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from perceptron_lab.printouts.by_position import logical_lines, shape_of
from perceptron_lab.printouts.printed import NUMBER, Reading, State

NAMES = {
    "w": r"weights?(?: vector)?|w|权重|权值",
    "alpha": r"alphas?|α|a(?=\s*[:=])",
    "b": r"bias(?: term)?|intercept|b|偏置|偏差|截距",
}
NOT_IN_A_FORMULA = r"(?<![A-Za-z+*·])(?<![+*·] )"
LABEL = "|".join(f"(?P<{name}>{words})" for name, words in NAMES.items())
INDEX = r"(?P<index>_?\d+|[\[(]\d+[\])](?=\s*[:=]))?(?![A-Za-z_\d])"
EQUALS = r"_?[\"']?[ \t]*(?:(?:[:=]|is|are|为)+[ \t]*)?"
GROUP = r"\s*[\[({][-+\w\s.,;\[\](){}]*?[\])}](?:[\s,;]*[\[(][-+\d\s.,;eE]*[\])])*(?:\s*[\])}])*"
IN_A_ROW, BELOW = rf"{NUMBER}(?:[ \t,]+{NUMBER})*", rf"(?:\s+{NUMBER})+"
LABELLED = re.compile(
    rf"{NOT_IN_A_FORMULA}(?:{LABEL}){INDEX}{EQUALS}(?P<value>{GROUP}|{IN_A_ROW}|(?<=[:=]){BELOW})",
    re.IGNORECASE,
)


def by_label(text: str, n: int, d: int) -> Iterator[Reading]:
    states, tail = _labelled_states(text)
    widths = Counter(len(state.values["w"]) for state in states if "w" in state.values)
    holds_bias = widths[d + 1] > widths[d] and not any("b" in state.values for state in states)
    sizes = {"w": d + holds_bias, "alpha": n}
    for state in states:  # such as a learning rate `alpha = 0.1`, or the norm of w
        for name, size in sizes.items():
            if len(state.values.get(name, ())) == 1 != size:
                del state.values[name]
    states = [state for state in states if state.values]
    if not any(len(s.values.get(name, ())) == size for s in states for name, size in sizes.items()):
        return
    names = [name for name in NAMES if any(name in state.values for state in states)]
    form, how = "dual" if "alpha" in names else "primal", f"by the labels {', '.join(names)}"
    if not holds_bias:
        # Programs often end by printing the bare result.
        for number, items, is_bare in tail:
            if is_bare and form == "primal" and shape_of(items) == (d, 0):
                states.append(State(number, {"w": items[0], "b": [items[1]]}))
        yield Reading(form, states, how)
        return
    for place, b, w in (("last", slice(d, None), slice(d)), ("first", slice(1), slice(1, None))):
        whole = [(state.line, state.values["w"]) for state in states if "w" in state.values]
        split = [State(number, {"w": both[w], "b": both[b]}) for number, both in whole]
        yield Reading("primal", split, f"{how}, with the bias {place} in w")


def _labelled_states(text: str) -> tuple[list[State], list[Any]]:
    """The states, and the lines after the last of them."""
    states: list[State] = []
    seen: set[tuple[str, str | None]] = set()
    line, start, end = 1, 0, 0
    for match in LABELLED.finditer(text):
        name = next(name for name in NAMES if match[name])
        if not (tokens := re.findall(NUMBER, match["value"])):
            continue
        line += text.count("\n", start, match.start())
        start, end = match.span()
        # In `w1 = 3` the index is a feature's; in the book's `w1 = (3, 3), b1 = 1`, a step's.
        key = name, match["index"] if len(tokens) == 1 and name != "b" else None
        is_complete = len(seen) > 1 and ("b", None) in seen and line > states[-1].line
        if not states or key in seen or (is_complete and name not in states[-1].values):
            states.append(State(line))
            seen.clear()
        seen.add(key)
        states[-1].values.setdefault(name, []).extend(tokens[:1] if name == "b" else tokens)
    return states, list(logical_lines(text[end:], line + text.count("\n", start, end)))[1:]
