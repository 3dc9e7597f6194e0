"""Each shortcut's bound is weakened in a copy of the source, and the suite must notice."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NUMPY = "backends/numpy_backend.py"
LEARNERS, SCREEN = "backends/numba_backend/learners.py", "backends/numba_backend/screen.py"

# The file, what is in it, what replaces that, and the tests that must then fail.
WEAKENED = {
    "numpy-primal": (NUMPY, "= ROUNDING * (", "= ROUNDING / 16 * (", "absorbed"),
    "numpy-dual": (
        NUMPY,
        "doubt(self.terms, self.mass)",
        "doubt(0, self.mass / self.terms)",
        "tied",
    ),
    "numpy-underflow": ("spec/rows.py", "1.001 + 1e-150", "1.001", "absorbed-tiny-row"),
    "numba-primal": (LEARNERS, "= ROUNDING * (longest", "= ROUNDING / 16 * (longest", "absorbed"),
    "numba-growth": (LEARNERS, "doubt += abs(step)", "doubt += 0 * abs(step)", "grown"),
    "numba-dual": (
        LEARNERS,
        "state.error + ROUNDING / 2 * roundings",
        "state.error",
        "barely-right",
    ),
    "numba-rebuilt": (LEARNERS, "ROUNDING / 2 * roundings + UNDERFLOW", "UNDERFLOW", "tied"),
    "numba-whole": (LEARNERS, "2.0**52 * dual.grid", "2.0**70 * dual.grid", "whole_but"),
    "numba-gram": (
        LEARNERS,
        "state.doubt = ROUNDING * (len",
        "state.doubt = 0 * (len",
        "given_gram",
    ),
    "numba-copy": (SCREEN, "rounding = 0.51", "rounding = 0.2", "wrong_way"),
    "numba-slack": (SCREEN, "longest * drift", "longest * drift / 2", "slow_turn"),
}


@pytest.mark.parametrize("name", WEAKENED)
def test_the_suite_fails(name):
    file, old, new, tests = WEAKENED[name]
    for package in ("spec", "backends", "conformance_tests"):
        shutil.copytree(ROOT / package, package, ignore=shutil.ignore_patterns("__pycache__"))
    source = Path(file).read_text()
    assert source.count(old) == 1
    Path(file).write_text(source.replace(old, new))
    options = ["-x", "-q", "--backend", name.partition("-")[0], "-k", tests]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "conformance_tests", *options],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": os.getcwd()},
    )
    assert done.returncode == 1 and "Mismatch" in done.stdout, done.stdout
