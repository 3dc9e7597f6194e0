import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from perceptron_lab.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def is_refusal(self, *words):
        """One line on stderr with these words, nothing on stdout, and exit status 2."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        assert all(word in self.err for word in words), self.err
        return True


def pytest_configure(config):
    config.addinivalue_line("markers", "checks(*ids): the requirements that a test checks")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def perceptron(capsys):
    """Run the command in this process."""

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as exit:
            status = exit.code
        return Done(status, *capsys.readouterr())

    return run


@pytest.fixture
def write():
    def write(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def faulty(write):
    source = "from conformance_tests.faults import {0}\nbackend = {0}.backend()"
    return lambda name: write(f"{name}.py", source.format(name))
