"""A program in any language as a backend, through the protocol in docs/protocol.md."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from backends.process import Ended, Process
from backends.registry import claims
from spec import Backend, BackendError, Batch, InputError, Problem, Result, Training
from spec.rows import dense
from spec.table import exact

GREETING = "perceptron-protocol"
VERSION = "1"
DEFAULT_TIMEOUT = 10.0


def command(line: str, timeout: float = DEFAULT_TIMEOUT) -> Backend:
    """Start a program, and keep it for many problems. `timeout` is how long it may be silent."""
    program = Program(line, timeout)
    return Backend(line, program.supports, program.train)


def request(problem: Problem, supports: frozenset[str]) -> Iterator[str]:
    """The lines that describe a problem to a program with these claims."""
    table = dense(problem.X) if problem.gram is None else problem.gram
    form = problem.form if problem.gram is None else "gram"
    size = f"{table.shape[0]} {table.shape[1]}"
    settings = f"{exact(problem.eta)} {problem.max_epochs} {problem.seed}"
    bias = f" {int(problem.bias)}" if "no-bias" in supports else ""
    yield f"problem {form} {problem.rule} {size} {settings}{bias}"
    start = problem.w0.tolist() or [0.0] * len(table)
    yield " ".join(map(exact, [problem.b0, *start]))
    for i, label in enumerate(problem.y.tolist()):
        weight = 1.0 if problem.weights is None else problem.weights[i]
        before = [label, weight] if "weights" in supports else [label]
        yield " ".join(map(exact, before + table[i].tolist()))


class Program:
    def __init__(self, line: str, timeout: float) -> None:
        try:
            self.arguments = shlex.split(line, posix=os.name == "posix")
        except ValueError as error:
            raise InputError(f"cannot read the command {line!r}: {error}") from None
        if not self.arguments:
            raise InputError("the command is empty")
        self.name, self.timeout = line, timeout
        self._start()

    def _start(self) -> None:
        try:
            self.process = Process(self.arguments)
        except OSError as error:
            reason = "the program is missing" if error.errno == 2 else error.strerror
            raise BackendError(f"cannot start `{self.name}`: {reason}") from None
        with self._reporting():
            line = self.process.line(self.timeout, 1000)
            words = line.split()
            if words[0] != GREETING or len(words) < 2:
                raise _garbled(line, f"the greeting '{GREETING} {VERSION} CLAIM...'")
            if words[1] != VERSION:
                raise Ended(f"speaks version {words[1]:.20} of the protocol; this is {VERSION}")
            # The protocol carries dense rows only.
            self.supports = claims(words[2:]) - {"sparse"}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Stop the process if the exchange breaks off, since it is then out of step."""
        try:
            yield
        except (Ended, InputError) as error:
            stderr = self.process.stop()
            tail = f"\nThe end of its stderr:\n{stderr}" if stderr else ""
            raise BackendError(f"`{self.name}` {error}{tail}") from None
        except BaseException:
            self.process.stop()
            raise

    def train(self, problem: Problem, batch_size: int) -> Training:
        if self.process.is_stopped:
            self._start()
        n, d = problem.X.shape
        is_dual, alpha = problem.form == "dual", [0.0] * n
        most_updates = n * (problem.max_epochs + 2)  # room for a limit that is merely off by one
        with self._reporting():
            self.process.send(request(problem, self.supports))
            for _ in range(most_updates + 1):
                line = self.process.line(self.timeout, 2000 * (n + d + 8))
                if line.startswith("result"):
                    return _result(line, d, n if is_dual else 0)
                epoch, row, b, state = _update(line, n, 1 if is_dual else d)
                if is_dual:
                    alpha[row], state = state[0], alpha
                yield Batch.one(epoch, row, state, b)
            raise Ended(
                f"wrote endless output: more updates than {problem.max_epochs} epochs allow"
            )


def _update(line: str, n: int, size: int) -> tuple[int, int, float, list[float]]:
    words = line.split()
    try:
        if words[0] == "update" and len(words) == 4 + size and 0 <= int(words[2]) < n:
            return int(words[1]), int(words[2]), _number(words[3]), list(map(_number, words[4:]))
    except ValueError:
        pass
    raise _garbled(
        line, f"'update EPOCH ROW B' with ROW from 0 to {n - 1}, and {size} more numbers"
    )


def _result(line: str, d: int, n: int) -> Result:
    words = line.split()
    try:
        if len(words) == 5 + d + n and words[0] == "result" and words[1] in ("converged", "limit"):
            b, *rest = map(_number, words[4:])
            counts = int(words[2]), int(words[3])
            return Result(words[1] == "converged", *counts, rest[:d], b, rest[d:])
    except ValueError:
        pass
    raise _garbled(line, f"'result converged|limit EPOCHS UPDATES B' and {d + n} more numbers")


def _number(word: str) -> float:
    return float.fromhex(word) if "x" in word.lower() else float(word)


def _garbled(line: str, expected: str) -> Ended:
    return Ended(f"wrote garbled output: {line[:120]!r}; expected {expected}")
