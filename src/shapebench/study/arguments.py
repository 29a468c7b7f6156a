"""The ways in which a study's truths, methods and levels may be given."""

import contextlib
import functools
import inspect
import numbers
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from .. import methods
from ..benchmark.calling import ORACLE
from ..errors import InputError
from ..methods.protocol import unwrap
from ..methods.registry import reserved
from ..model import PointDistributionModel
from ..truths import ModelLike, load_truth
from .fingerprint import declared_version

Item = TypeVar("Item")

_LISTED_ITEMS = 8

MethodLike: TypeAlias = methods.Method | str
Named: TypeAlias = Item | Iterable[Item] | Mapping[str, Item]


def named_truths(truths: Named[ModelLike]) -> dict[str, PointDistributionModel]:
    def label(truth: ModelLike) -> str:
        return Path(truth).stem if isinstance(truth, str | os.PathLike) else "model"

    return {name: load_truth(truth) for name, truth in _named(truths, "truths", label).items()}


def named_methods(given: Named[MethodLike]) -> dict[str, MethodLike]:
    """Each method as a callable, and last the oracle, as its name."""
    named: dict[str, MethodLike] = {}
    for name, method in _named(given, "methods", method_name).items():
        if (name == ORACLE) != (method == ORACLE):
            raise InputError(f"the name {ORACLE!r} is for the true landmarks alone, and they have no other")
        if not (isinstance(method, str) or callable(method)):
            raise InputError(f"method {name!r} must be a function or a name, got {type(method).__name__}")
        if name != ORACLE:
            named[name] = methods.get(method) if isinstance(method, str) else method
    return named | {ORACLE: ORACLE}


def method_name(method: MethodLike) -> str:
    if isinstance(method, str):
        return method
    if isinstance(method, methods.Command):
        return methods.name_of(method)
    name: str = getattr(unwrap(method), "__name__", type(unwrap(method)).__name__)
    if isinstance(method, functools.partial) and method.keywords:
        name += f"({', '.join(f'{option}={value!r}' for option, value in method.keywords.items())})"
    return name


def describe_method(method: MethodLike) -> str:
    """The method with every option that is in effect, defaults included. An object's are its attributes."""
    if isinstance(method, str | methods.Command):
        return method_name(method)
    inner, options = unwrap(method), {}
    if not inspect.isroutine(inner):
        options = {k: v for k, v in getattr(inner, "__dict__", {}).items() if not k.startswith("_")}
    with contextlib.suppress(ValueError):  # compiled functions may have no signature
        parameters = inspect.signature(method).parameters
        options |= {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    options |= getattr(method, "keywords", {}) if method is not inner else {}
    if version := declared_version(method):
        options["version"] = version
    shown = (f"{name}={_brief(value)}" for name, value in options.items() if name not in reserved(method))
    return f"{method_name(inner)}({', '.join(shown)})"


def _brief(value: object) -> str:
    """Plain values are spelled out. Others go by their name or type, which is the same in every run."""
    if isinstance(value, numbers.Number):
        return str(value)
    if isinstance(value, str | None):
        return reprlib.repr(value)
    if isinstance(value, os.PathLike):
        return repr(Path(value).name)
    if isinstance(value, list | tuple) and len(value) <= _LISTED_ITEMS:
        return f"[{', '.join(map(_brief, value))}]"
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def levels(values: object, name: str, check: Callable[[Any], Item]) -> tuple[Item, ...]:
    """One value or several, checked, in rising order and without repeats."""
    checked: set[Any] = set(map(check, values if isinstance(values, Iterable) else [values]))
    if not checked:
        raise InputError(f"{name} is empty")
    return tuple(sorted(checked))


def _named(given: Any, what: str, label: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(label(item), item) for item in items]
    if not pairs:
        raise InputError(f"{what} is empty")
    named = {}
    for name, item in pairs:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"the names of {what} must be strings that are not blank, got {name!r}")
        if name in named:
            raise InputError(f"two {what} are called {name!r}; give them in a dict, each under its own name")
        named[name] = item
    return named
