"""What has happened to the user's modules since they were imported.

A method's process imports them anew, and so would miss a variable that was set at run time, as by
`net.train()`. Such variables are found by comparing with a fresh import, and travel with the method.
"""

import contextlib
import importlib
import inspect
import os
import sys
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from .fingerprint import Fingerprinter
from .process import Process, ProcessLost
from .sources import Importer, Source

_OF_A_FUNCTION = ("__code__", "__defaults__", "__kwdefaults__")


class Variable(NamedTuple):
    """`path` leads from the module: to a global, or on to an attribute of one of its classes or functions."""

    module: str
    path: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join([self.module, *self.path])

    def assign(self, value: object) -> None:
        owner: object = importlib.import_module(self.module)
        for name in self.path[:-1]:
            owner = getattr(owner, name)
        setattr(owner, self.path[-1], value)


def changed_variables(sources: Mapping[str, Source]) -> dict[Variable, Any]:
    """The variables of these modules whose values here are not those that importing them gives."""
    import psutil

    modules = [name for name in sources if getattr(sys.modules.get(name), "__spec__", None)]
    if not modules:
        return {}
    # The file as it was imported is gone once it is edited, so each import keeps the first one that we saw.
    first_seen = {n: vars(sys.modules[n].__spec__).setdefault("_first_source", sources[n]) for n in modules}
    with Process() as process:
        try:
            imported, fresh = process.call(_after_import, {**sources, **first_seen}, modules)
        except ProcessLost:  # as the method's own process will be, which is reported in its cells
            return {}
    changed = {
        variable: value for variable, value in _variables(imported) if _digest(value) != fresh.get(variable)
    }

    # Code can also differ because an import hook rewrote it, as pytest's does. Then its file is no newer.
    recoded = [variable.module for variable in changed if variable.path[-1] == "__code__"]
    started = psutil.Process().create_time()
    edited = [name for name in recoded if os.path.getmtime(sources[name].path) > started]
    edited += [name for name in imported if first_seen[name] != sources[name]]
    changed = {variable: value for variable, value in changed.items() if variable.path[-1] != "__code__"}
    if edited and changed:  # new code with old variables would be a method that nobody wrote
        raise InputError(
            f"{sources[edited[0]].path} was edited after it was imported, and {next(iter(changed))} is not "
            "what importing gives. Reload the module (importlib.reload), or restart Python"
        )
    return changed


def _after_import(
    sources: Mapping[str, Source], modules: Sequence[str]
) -> tuple[list[str], dict[Variable, str]]:
    """Those of the modules that can be imported, and the digests of their variables."""
    sys.meta_path.insert(0, Importer(sources))
    for name in modules:
        with contextlib.suppress(Exception, SystemExit):  # the method's cells report it, if it matters
            importlib.import_module(name)
    imported = [name for name in modules if name in sys.modules]
    return imported, {variable: _digest(value) for variable, value in _variables(imported)}


def _digest(value: object) -> str:
    try:
        return Fingerprinter(opaque=lambda: "").digest(value)
    except Exception:  # a proxy that raises when it is touched, say
        return type(value).__qualname__


def _variables(modules: Sequence[str]) -> Iterator[tuple[Variable, Any]]:
    for name in modules:
        yield from _inside(sys.modules[name], Variable(name, ()))


def _inside(owner: Any, place: Variable) -> Iterator[tuple[Variable, Any]]:
    """The members of a module, and those of the classes and functions that are defined in it."""
    members = dict(vars(owner))
    if inspect.isfunction(owner):
        members |= {name: getattr(owner, name) for name in _OF_A_FUNCTION}
    for name, value in members.items():
        variable = Variable(place.module, (*place.path, name))
        defined = value.__func__ if type(value) in (classmethod, staticmethod) else value
        is_definition = issubclass(type(defined), types.FunctionType | type)
        if is_definition and f"{defined.__module__}.{defined.__qualname__}" == str(variable):
            yield from _inside(defined, variable)
        is_pythons = name.startswith("__") and name.endswith("__") and name not in _OF_A_FUNCTION
        is_submodule = sys.modules.get(str(variable), sys) is value
        is_stream = value is sys.stdout or value is sys.stderr
        if name.isidentifier() and not (is_pythons or is_submodule or is_stream):
            yield variable, value
