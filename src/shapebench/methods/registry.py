"""Finding a method by name."""

import difflib
import functools
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import kinds
from ..errors import InputError, MethodError
from ..kind import Kind
from . import protocol
from .external import Command
from .protocol import Method

ENTRY_POINT_GROUP = "shapebench.methods"


def _own() -> dict[str, str]:
    """Where each built-in method is, and then each adapter."""
    tables = [kind.methods for kind in kinds.every()] + [kind.adapters for kind in kinds.every()]
    return {name: reference for table in tables for name, reference in table.items()}


def reserved(method: Method) -> set[str]:
    """The keywords that the benchmark passes to `method` itself, and that are therefore no options."""
    always = {"n_landmarks", "rng", "threads", *(name for kind in kinds.every() for name in kind.told)}
    return always | {"progress"} if protocol.reports_progress(method) else always


def _plugins() -> dict[str, set[str]]:
    """What installed packages offer under each name. None may take one of shapebench's own names."""
    from importlib.metadata import entry_points

    offers: dict[str, set[str]] = {}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        if point.name not in (*_own(), "oracle"):
            offers.setdefault(point.name, set()).add(f"{point.module}:{point.attr or ''}")
    return offers


def built_in_names() -> list[str]:
    """The methods that need nothing but shapebench."""
    return [name for kind in kinds.every() for name in kind.methods]


def names() -> list[str]:
    """The names that `get` knows: built-in methods, adapters, then those of installed packages."""
    return [*_own(), *sorted(_plugins())]


def name_of(method: Method | str) -> str:
    """What a method is called, whatever its options and label. This is the name for a model's `made_by`.

    It is a name that `get` knows, if there is one. Otherwise it is the function's own, or a command's words
    without their folders.
    """
    if isinstance(method, str):
        return name_of(_load(method, method)) if ":" in method else method
    if isinstance(method := protocol.unwrap(method), Command):
        return " ".join(Path(word).name for word in method.words() if "{" not in word) or method.template
    name: str = getattr(method, "__name__", type(method).__name__)
    if (reference := protocol.reference(method)) is None:
        return name
    if own := [known for known, place in _own().items() if place == reference]:
        return own[0]
    return min((known for known, offers in _plugins().items() if reference in offers), default=reference)


def is_maker(made_by: str | None, *names: str | None) -> bool:
    """Whether a model's `made_by` is one of a method's names, leaving any options aside."""
    maker, *known = ((name or "").partition("(")[0].strip() for name in (made_by, *names))
    if maker not in _own():  # it may be a function's name, without its module
        known += [name.rpartition(":")[2] for name in known]
    return maker in known and maker not in ("", "<lambda>")


def get(name: str, /, **options: Any) -> Method:
    """The method called `name`, or the function `module:function`, with `options` set.

    Raises:
        InputError: if there is no such method, or it has no such option.
        MethodError: if importing it fails.
    """
    if not isinstance(name, str):
        raise InputError(f"a method's name must be a string, got {type(name).__name__}")
    method = _load(name, _locate(name))
    _check_options(name, method, options)
    return functools.partial(method, **options) if options else method


def check_suits(name: str, method: Method | str, kind: Kind) -> None:
    """Refuse one of shapebench's own methods if it is for another kind of shape."""
    module = getattr(getattr(method, "func", method), "__module__", None) or ""
    for other in kinds.every():
        if not isinstance(kind, other) and module.startswith(f"{other.__module__.rpartition('.')[0]}."):
            # Adapters of one package have names that begin alike.
            package = name_of(method).partition("-")[0]
            twins = [adapter for adapter in kind.adapters if adapter.partition("-")[0] == package]
            built_in = f"the built-in methods for that are {', '.join(kind.methods)}"
            raise InputError(
                f"method {name!r} is for {other.noun}s, and each shape here is a {kind.noun}; "
                + (f"use {twins[0]}" if twins else built_in)
            )


def _locate(name: str) -> str:
    if reference := _own().get(name):
        return reference
    if ":" in name:
        return name
    offers = sorted(_plugins().get(name, ()))
    if len(offers) > 1:
        raise InputError(f"several packages offer a method {name!r}; ask for {' or '.join(offers)}")
    if offers:
        return offers[0]
    if name == "oracle":
        raise InputError("oracle is no method: it reads the key. Pass the name itself to evaluate")
    known = names()
    guess = "".join(
        f" (did you mean {close}?)" for close in difflib.get_close_matches(name.lower(), known, 1)
    )
    raise InputError(f"unknown method {name!r}{guess}; give module:function, or one of {', '.join(known)}")


def _load(name: str, reference: str) -> Method:
    module_name, _, attribute = reference.partition(":")
    dotted = all(word.isidentifier() for word in f"{module_name}.{attribute}".split("."))
    if not dotted or module_name.endswith(".py"):
        raise InputError(
            f"method {name!r} is not of the form module:function; for the function place in the file "
            "lab/mine.py, write lab.mine:place"
        )
    try:
        module = pkgutil.resolve_name(f"{module_name}:")
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InputError(f"method {name!r}: there is no module named {error.name!r}") from None
        raise MethodError(f"method {name!r}: importing {module_name} failed: {_describe(error)}") from error
    try:
        method: Method = functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        where = getattr(module, "__file__", None) or module_name
        raise InputError(f"method {name!r}: {where} defines no {attribute!r}") from None
    if not callable(method):
        raise InputError(f"method {name!r} must be a function, got {type(method).__name__}")
    return method


def _describe(error: BaseException) -> str:
    """An exception, with the line of the user's module that led to it."""
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = f" ({frames[0].filename}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def _check_options(name: str, method: Method, options: Mapping[str, Any]) -> None:
    if taken := [option for option in options if option in reserved(method)]:
        raise InputError(f"{taken[0]} is not an option of method {name!r}: the benchmark sets it")
    if (signature := protocol.signature(method)) is None:
        return
    parameters = list(signature.parameters.values())
    if all(p.kind is not p.VAR_KEYWORD for p in parameters):
        known = [
            p.name
            for p in parameters[1:]
            if p.name not in reserved(method) and p.kind is not p.VAR_POSITIONAL
        ]
        if unknown := [option for option in options if option not in known]:
            offer = f"its options are {', '.join(known)}" if known else "it has none"
            raise InputError(f"method {name!r} has no option {unknown[0]!r}; {offer}")
    offered = {extra: None for extra in ("rng", "threads") if extra in signature.parameters}
    faults = []
    for kind in kinds.every():  # it need only suit one
        passed = dict.fromkeys([*kind.told, "n_landmarks"])
        try:
            signature.bind(None, **passed, **offered, **options)
        except TypeError as error:
            faults.append(f"method({kind.noun}s, {', '.join(f'{p}=...' for p in passed)}): {error}")
        else:
            return
    raise InputError(f"method {name!r} cannot be called as {'; nor as '.join(faults)}")
