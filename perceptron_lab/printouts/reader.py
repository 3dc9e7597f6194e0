"""Finding the states in what a program printed: by their labels, or else by position."""

import re
from dataclasses import replace

from perceptron_lab.printouts.by_label import by_label
from perceptron_lab.printouts.by_position import by_position
from perceptron_lab.printouts.printed import NUMBER, Reading, State
from spec.rows import Rows, dense

CLUTTER = [
    (r"\x1b\[[\d;]*m", ""),
    (r"\r\n?", "\n"),
    (r"(?:np\.)?(?:float|int)\d+\(([^()]*)\)", r"\1"),
    (r",? ?dtype=[\w.]+|\b(?:array|matrix|tensor)(?=\()", ""),
    (r"(?i)\b(?:w|alpha) ?(?:,|and) ?b\b", ""),  # one label for both says nothing about either
    (r"(?i)(?:delta|grad|old|prev|Δ)[_ ]?(?:w|b|alpha)\b", "other"),
    (rf"[\[(][^\[(\n]*[\])] *(?:->|→) *(?=[\[(])|{NUMBER} *(?:->|→) *(?={NUMBER})", ""),
]


def readings(text: str, X: Rows) -> list[Reading]:
    """Each way in which this text could list the states of a run on these rows."""
    text = text.translate(str.maketrans("−：，（）＝", "-:,()="))
    for pattern, replacement in CLUTTER:
        text = re.sub(pattern, replacement, text)
    if min(X.shape) > 1:
        text = re.sub(r"(?m)^\[1\] ", "", text)  # R begins each line so
    found = _readings(text, X)
    if re.search(r"\d,\d", text) and not re.search(r"\d\.\d", text):
        with_points = _readings(re.sub(r"(?<=\d),(?=\d)", ".", text), X)
        found += [replace(one, how=f"{one.how}, with decimal commas") for one in with_points]
    return found


def _readings(text: str, X: Rows) -> list[Reading]:
    found = list(by_label(text, *X.shape))
    if not found or len(found[0].states) <= 2:  # perhaps only the start and the end have labels
        labelled = found[0].states if found else []
        found = [
            replace(one, states=one.states + [s for s in labelled if s.line > one.states[-1].line])
            for one in by_position(text, *X.shape)
            if len(one.states) > len(labelled)
        ] + found
    return [_without_echo(reading, X) for reading in found]


def _without_echo(reading: Reading, X: Rows) -> Reading:
    """Some programs print their data first, in lines that look like states."""

    def numbers(state: State) -> list[float]:
        return list(map(float, state.values.get("w", ())))

    n = len(X)
    if 1 < n < len(reading.states) and list(map(numbers, reading.states[:n])) == dense(X).tolist():
        return Reading(
            reading.form, reading.states[n:], f"{reading.how}, after the rows themselves"
        )
    return reading
