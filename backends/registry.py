"""Finding a backend by name: ours, an entry point, a file, or `module:object`."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from spec import EXTENSIONS, FORMS, RULES, Backend, InputError

BUILT_IN = ("python", "numpy", "numba")
ENTRY_POINT_GROUP = "perceptron_spec.backends"


def names() -> list[str]:
    """Our backends, then those that other installed packages declare."""
    return [*BUILT_IN, *_entry_points()]


@cache
def load(name: str) -> Backend:
    """The backend called `name`, or an `InputError` that says why it cannot load."""
    importer = find(name)
    try:
        return as_backend(importer(), name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # someone else's code may raise anything
        reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"backend {name} cannot load: {reason}") from error


def as_backend(found: Any, name: str = "backend") -> Backend:
    """A `Backend`, from any module or object with `supports` and `train`, or with `backend`."""
    found = getattr(found, "backend", found)
    if not callable(getattr(found, "train", None)) or not hasattr(found, "supports"):
        raise InputError("a backend needs `supports` and a generator `train(problem, batch_size)`")
    extras = (getattr(found, extra, None) for extra in ("train_together", "bytes_needed"))
    return Backend(getattr(found, "name", name), claims(found.supports), found.train, *extras)


def claims(words: Any) -> frozenset[str]:
    known = FORMS + RULES + EXTENSIONS
    claimed = frozenset(words.split() if isinstance(words, str) else words)
    if unknown := claimed.difference(known):
        raise InputError(f"it claims {min(unknown)!r}, which is none of {', '.join(known)}")
    return claimed


def find(name: str) -> Callable[[], Any]:
    """A function that imports what `name` stands for, without importing it yet."""
    if name in BUILT_IN:
        return partial(importlib.import_module, f"backends.{name}_backend")
    source, _, attribute = name.rpartition(":")
    for file in (name, source):
        if file.endswith(".py") and not Path(file).is_file():
            raise InputError(f"unknown backend {name!r}: there is no such file")
    if name.endswith(".py"):
        return partial(_import_file, name)
    if source.endswith(".py"):
        return lambda: getattr(_import_file(source), attribute)
    if source:
        return lambda: getattr(_import_module(source), attribute)
    if name in _entry_points():
        return _entry_points()[name]
    raise InputError(
        f"unknown backend {name!r}; choose from auto, {', '.join(names())}, "
        "or give a .py file or module:object"
    )


def _entry_points() -> dict[str, Callable[[], Any]]:
    from importlib.metadata import entry_points

    declared = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name: point.load for point in declared if point.name not in BUILT_IN}


def _import_module(name: str) -> Any:
    # A command, unlike `python`, does not have the working folder on its path.
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _import_file(name: str) -> Any:
    path = Path(name).resolve()
    location = importlib.util.spec_from_file_location(f"perceptron_plugin_{path.stem}", path)
    assert location and location.loader, "a .py file always has a loader"
    module = sys.modules[location.name] = importlib.util.module_from_spec(location)
    sys.path.append(str(path.parent))  # for the modules beside it
    location.loader.exec_module(module)
    return module
