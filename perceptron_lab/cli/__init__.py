"""The `perceptron` command. Each subcommand is a module with `configure` and `main`."""

import argparse
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

COMMANDS = {
    "run": "train, and print the table of updates and the result",
    "compare": "run several backends, or both forms, and find the first difference",
    "conform": "run the conformance suite and sum it up",
    "check": "judge what a program printed",
    "explain": "show whether the data is separable, its margin and Novikoff's bound",
    "plot": "draw a run as PNG, SVG, GIF or HTML",
    "predict": "classify rows with a saved model",
    "bench": "time the backends beside scikit-learn",
    "backends": "list the backends, and why one cannot load",
    "new-backend": "write a small working backend to start from",
    "vectors": "export the fixed cases for use without Python",
}
BAD_INPUT, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that `--w0 -5,2` is a value

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("perceptron: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # the reader has all that it wants, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _dispatch(argv: list[str]) -> int:
    parser = Parser(prog="perceptron", description="An executable specification of the perceptron.")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:  # the others are never imported, which keeps start-up quick
            command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            command.configure(subparser)
    options = parser.parse_args(argv or ["--help"])

    from perceptron_lab.extras import MissingExtra, needing_lab
    from spec import BackendError, InputError

    try:
        with needing_lab(f"`perceptron {argv[0]}`"):
            return int(command.main(options))
    except BrokenPipeError:
        raise
    except (InputError, MissingExtra, OSError, MemoryError) as error:
        print(f"perceptron: {' '.join(str(error).split()) or 'out of memory'}", file=sys.stderr)
        return BAD_INPUT
    except BackendError as error:
        print(f"perceptron: {error}", file=sys.stderr)
        return 1
