"""`perceptron bench`: time the backends beside scikit-learn."""

import statistics
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

import backends
from perceptron_lab.cli import options as shared
from perceptron_lab.cli.output import duration, note, print_json, print_table
from spec import InputError, SparseRows
from spec.rows import dense

if TYPE_CHECKING:
    from perceptron_lab.bench import Measurement, Timing


def configure(parser: ArgumentParser) -> None:
    shared.add_data(parser, optional=True)
    add = parser.add_argument
    add(
        "--backend",
        action="append",
        default=[],
        metavar="NAME",
        help="default: all that are quick enough",
    )
    add(
        "--max-epochs", type=shared.whole, default=1000, metavar="N", help="on DATA (default: 1000)"
    )
    add("--quick", action="store_true", help="a few small workloads")
    add("--draw", type=shared.whole, metavar="SEED", help="dense shapes drawn at random")
    add("--json", action="store_true", help="print one object")


def main(options: Namespace) -> int:
    from tqdm import tqdm

    from perceptron_lab.bench import measure
    from perceptron_lab.bench.workloads import Workload, drawn, workloads

    names = shared.backend_names(options)
    for name in names:
        backends.load(name)
    works = list(workloads(options.quick))
    if options.draw is not None:
        if options.data:
            raise InputError("give DATA or --draw, not both")
        works = drawn(options.draw, options.quick)
    if options.data:
        data = shared.dataset(options)
        data.problems(max_epochs=options.max_epochs)
        if len(np.unique(data.codes)) < 2 or options.max_epochs < 1:
            raise InputError("scikit-learn needs two classes and at least one epoch")
        X, y = data.X, data.y if len(data.classes) == 2 else data.codes
        if isinstance(X, np.ndarray | SparseRows):  # in binary64, where the peer's sums are ours
            X = np.ascontiguousarray(dense(X), np.float64)
        works = [Workload("file", options.data, lambda: (X, y), options.max_epochs)]
        note(data.summary)
    results = [
        measure(work, names) for work in tqdm(works, leave=False, disable=not sys.stderr.isatty())
    ]

    timed = list(dict.fromkeys(timing.backend for result in results for timing in result.timings))
    means = {name: mean for name in timed if (mean := _dense_mean(results, name))}
    if options.json:
        print_json({"workloads": list(map(asdict, results)), "dense_geometric_mean": means})
    else:
        _print(results, timed, means)
    return int(not all(timing.is_identical for result in results for timing in result.timings))


def _timing(result: "Measurement", name: str) -> "Timing | None":
    return next((timing for timing in result.timings if timing.backend == name), None)


def _dense_mean(results: list["Measurement"], name: str) -> float | None:
    """Only over all the dense workloads, never over those that happened to be timed."""
    timings = [_timing(result, name) for result in results if result.group == "dense"]
    ratios = [timing.speedup for timing in timings if timing and timing.speedup]
    return statistics.geometric_mean(ratios) if ratios and len(ratios) == len(timings) else None


def _print(results: list["Measurement"], names: list[str], means: dict[str, float]) -> None:
    def cell(timing: "Timing | None") -> str:
        if timing is None:
            return "-"
        ratio = f"{timing.speedup:.3g}x" if timing.speedup else "RESULTS DIFFER"
        return f"{duration(timing.seconds)}, {ratio}"

    rows = [["group", "work", "epochs", "scikit-learn", *names]]
    for result in results:
        work = [result.group, result.name, f"{result.epochs:,}", duration(result.peer_seconds)]
        rows.append(work + [cell(_timing(result, name)) for name in names])
    print_table(rows)
    print(
        "\nRatios are times scikit-learn's speed on one thread, given only for identical results."
    )
    if any(result.left_out for result in results):
        print("A backend that would be slow is left out; name it with --backend to time it.")
    if any(result.checked_against == "numpy" for result in results):
        print("Shuffled runs are checked against numpy, since scikit-learn draws other orders.")
    for name, mean in means.items():
        print(f"Geometric mean on dense work, {name}: {mean:.3g}x")
    if "numba" in names:
        compiling = sum(
            t.compile_seconds for r in results for t in r.timings if t.backend == "numba"
        )
        print(f"Compiling or loading numba, not counted above: {duration(compiling)}")
