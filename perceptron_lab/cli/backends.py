"""`perceptron backends`: list the backends, and why one cannot load."""

from argparse import ArgumentParser, Namespace

import backends
from perceptron_lab.cli.output import print_table
from spec import EXTENSIONS, FORMS, RULES, InputError


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def main(options: Namespace) -> int:
    print_table([["backend", "supports"], *([name, _about(name)] for name in backends.names())])
    return 0


def _about(name: str) -> str:
    try:
        supports = backends.load(name).supports
    except InputError as error:
        return " ".join(str(error).removeprefix(f"backend {name} ").split())
    return " ".join(word for word in FORMS + RULES + EXTENSIONS if word in supports) or "nothing"
