"""A digest of a method's code and options, the same in every run. `revisions` finds the other changes.

A function or class that can be imported counts as its name, and its module is noted so that the source
files can be added. One that cannot (a lambda, a closure, anything from a script or a notebook) counts as
its bytecode and all the values that it refers to. Other objects count as the state that pickle would save.
Pickles themselves would not do: they hold line numbers, file names and the order of sets.
"""

import contextlib
import ctypes
import dis
import functools
import hashlib
import inspect
import secrets
import sys
import types
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from .. import methods
from .._checks import untensored
from ..methods.protocol import unwrap

_ATOMS = (type(None), bool, int, float, complex, str, bytes, type(Ellipsis))

# What they hold, such as an address, means nothing in another process.
_HANDLES = (ctypes.CDLL, Executor)

# Filled in by Python, some of them at first use. Lazy annotations hold the class's line number.
_CLASS_BOOKKEEPING = {
    *("__dict__", "__doc__", "__firstlineno__", "__slotnames__", "__weakref__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__"),
}


class Fingerprinter:
    """Digests values, and gathers the modules and the commands' files that they lead to."""

    def __init__(self, opaque: Callable[[], str] = secrets.token_hex) -> None:
        """`opaque` stands for a value that cannot be pickled. By default, no two digests of it agree."""
        self.opaque = opaque
        self.modules: set[str] = set()
        self.files: list[Path] = []
        self._digests: dict[int, tuple[object, str]] = {}  # holding each value keeps its id from reuse

    def digest(self, value: object) -> str:
        if type(value) in _ATOMS:
            return _sha256(value if isinstance(value, bytes) else f"\0{value!r}".encode())
        if id(value) not in self._digests:
            self._digests[id(value)] = value, "a value that holds itself"
            parts = [type(value).__qualname__, *map(self.digest, self._parts(value))]
            self._digests[id(value)] = value, _sha256(" ".join(parts).encode())
        return self._digests[id(value)][1]

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) in (list, tuple):
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif type(value) in (set, frozenset):
            yield from sorted(map(self.digest, value))
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            yield from (str(value.dtype), value.shape, value.tobytes())
        elif (array := untensored(value)) is not value:  # a tensor's pickle holds its address
            yield from (str(value.dtype), array)
        elif type(value) is functools.partial:
            yield from (value.func, value.args, sorted(value.keywords.items()))
        elif isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
            yield value.__name__
        elif isinstance(value, types.CodeType):
            yield from (value.co_code, value.co_consts, value.co_exceptiontable, value.co_flags)
            yield from (value.co_names, value.co_varnames, value.co_argcount, value.co_kwonlyargcount)
        elif isinstance(value, types.CellType):
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                yield value.cell_contents
        elif isinstance(value, types.MethodType):
            yield from (value.__func__, value.__self__)
        elif _is_importable(value):
            self.modules.add(value.__module__)
            yield from (value.__module__, value.__qualname__)
        elif isinstance(value, types.FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, type):
            yield value.__bases__
            yield {name: member for name, member in vars(value).items() if name not in _CLASS_BOOKKEEPING}
        elif hasattr(value, "py_func"):  # compiled by numba, whose pickles hold a random id
            yield from (value.py_func, getattr(value, "targetoptions", None))
        elif callable(value) and hasattr(value, "cache_info"):
            yield value.__wrapped__
        else:
            if isinstance(value, methods.Command):
                self.files += value.files()
                yield [_file_digest(path) for path in value.files()]
            yield from _state(value) or [self.opaque()]

    def _function_parts(self, function: types.FunctionType) -> Iterator[object]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        yield function.__closure__
        used, package = set(), ""
        for instruction in _instructions(function.__code__):
            if instruction.opname == "IMPORT_NAME":
                package = instruction.argval
                self.modules.add(package or function.__module__)
            elif instruction.opname == "IMPORT_FROM":
                self.modules.add(f"{package}.{instruction.argval}")
            elif instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                used.add(instruction.argval)
        yield {name: function.__globals__[name] for name in sorted(used & function.__globals__.keys())}


def declared_version(method: Any) -> str | None:
    """The `version` attribute of the method or, failing that, of what its partials wrap."""
    version = getattr(method, "version", None) or getattr(unwrap(method), "version", None)
    return None if version is None or callable(version) else str(version)


def is_vouched_for(method: Any) -> bool:
    """Whether its fingerprint is all that it depends on: it is built in, or its author declares a version."""
    if isinstance(method, str) or declared_version(method) is not None:
        return True
    return any(unwrap(method) is methods.get(name) for name in methods.built_in_names())


def _is_importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not isinstance(name, str) or module == "__main__" or module not in sys.modules:
        return False
    found: object = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    # The interpreter's own types, such as that of None, are in no module's namespace.
    return found is value or (inspect.isclass(value) and module == "builtins")


def _state(value: Any) -> list[object]:
    import cloudpickle

    if isinstance(value, _HANDLES):
        return []
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    try:
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _file_digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
