"""Timing the backends beside scikit-learn's `Perceptron`, on the same work and one thread."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron as Peer
from threadpoolctl import threadpool_limits

import backends
from backends.choice import estimated_seconds
from perceptron_lab.bench.workloads import Workload
from perceptron_lab.models.estimator import Perceptron
from spec import Problem

FEWEST_ROUNDS = 3
SECONDS_A_WORKLOAD = 1.0
SLOWEST_UNASKED = 3.0
PEER = "scikit-learn"


@dataclass
class Timing:
    backend: str
    seconds: float
    compile_seconds: float
    is_identical: bool
    speedup: float | None  # none is given for a result that differs


@dataclass
class Measurement:
    group: str
    name: str
    epochs: int
    checked_against: str
    peer_seconds: float
    timings: list[Timing]
    left_out: list[str]


def measure(work: Workload, names: Sequence[str]) -> Measurement:
    """Time these backends or, if none is named, all of ours that are quick enough."""
    X, y = work.data()
    has_bias = isinstance(X, np.ndarray)  # on sparse rows the peer scales the bias step by 0.01
    through_estimator = work.through_estimator or len(np.unique(y)) > 2
    shared = {"shuffle": work.rule == "shuffle", "fit_intercept": has_bias}

    def ours(name: str, epochs: int) -> tuple[Any, int]:
        if through_estimator:
            model = Perceptron(max_iter=epochs, keep="last", backend=name, **shared).fit(X, y)  # type: ignore[arg-type]
            return (model.coef_, model.intercept_), model.n_iter_
        run = backends.train(Problem(X, y, rule=work.rule, max_epochs=epochs, bias=has_bias), name)
        return (run.w, run.b), run.epochs

    def peer(epochs: int) -> tuple[Any, int]:
        model = Peer(max_iter=epochs, tol=None, **shared).fit(X, y)
        return (model.coef_, model.intercept_), epochs

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        size = Problem(X, np.ones(len(y)))
        first_call = {}
        for name in names or ("numba", "numpy", "python"):
            if names or name == "numba" or _seconds(name, size, y, work.epochs) < SLOWEST_UNASKED:
                first_call[name] = max(
                    0, _timed(partial(ours, name, 1))[0] - _timed(partial(ours, name, 1))[0]
                )
        # A run that converges sets the peer's epochs, so that both do the same work.
        epochs = max(1, ours(next(iter(first_call)), work.epochs)[1])
        calls = {PEER: partial(peer, epochs)} | {
            name: partial(ours, name, epochs) for name in first_call
        }
        best, results = _interleaved(calls)
        witness = PEER
        if work.rule == "shuffle":  # the peer's draws are not the contract's
            witness = "numpy"
            results[witness] = results.get(witness) or ours(witness, epochs)[0]
    timings = []
    for name, compiling in first_call.items():
        is_same = all(
            map(np.array_equal, map(np.ravel, results[name]), map(np.ravel, results[witness]))
        )
        timings.append(
            Timing(
                name, best[name], compiling, is_same, best[PEER] / best[name] if is_same else None
            )
        )
    left_out = [] if names else [name for name in ("numpy", "python") if name not in first_call]
    return Measurement(work.group, work.name, epochs, witness, best[PEER], timings, left_out)


def _seconds(name: str, problem: Problem, y: Any, epochs: int) -> float:
    runs = len(np.unique(y)) if len(np.unique(y)) > 2 else 1
    return runs * estimated_seconds(name, problem, epochs, epochs * problem.n_rows // 8)


def _timed(call: Callable[[], tuple[Any, int]]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result[0]


def _interleaved(calls: dict[str, Any]) -> tuple[dict[str, float], dict[str, Any]]:
    """Each call's best time and its result. Taking turns spreads the machine's moods evenly."""
    best, results = dict.fromkeys(calls, np.inf), {}
    deadline, rounds = time.perf_counter() + SECONDS_A_WORKLOAD, 0
    while rounds < FEWEST_ROUNDS or time.perf_counter() < deadline:
        rounds += 1
        for name, call in calls.items():
            if rounds == 1 or best[name] < 5 * SECONDS_A_WORKLOAD:
                seconds, results[name] = _timed(call)
                best[name] = min(best[name], seconds)
    return best, results
