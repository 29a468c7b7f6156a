"""The one place where a kind of shape is looked up. Shared code imports no kind, and asks here."""

import dataclasses
import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._text import either
from .errors import InputError
from .kind import Kind

# By the names that files use.
KINDS = {"curve": "shapebench.curves.kind:Curve", "surface": "shapebench.surfaces.kind:Surface"}

DEFAULT = "curve"  # for a file that names no kind, and for shapes that no other kind recognises


def named(name: str) -> type[Kind]:
    if name not in KINDS:
        raise InputError(f"shapes of the kind {name!r} need a newer shapebench")
    found: type[Kind] = pkgutil.resolve_name(KINDS[name])
    return found


def every() -> list[type[Kind]]:
    return list(map(named, KINDS))


def name_of(kind: Kind) -> str:
    return next(name for name in KINDS if isinstance(kind, named(name)))


def of_shapes(shapes: Any) -> type[Kind]:
    """The kind of some shapes or landmarks that a user gave."""
    others = (named(name) for name in KINDS if name != DEFAULT)
    return next((kind for kind in others if kind.recognises(shapes)), named(DEFAULT))


def _keywords(kind: type[Kind]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def from_keywords(keywords: Mapping[str, Any]) -> Kind:
    """The kind that a user means by `closed=True`, for example. `kind=` gives one directly."""
    if keywords.keys() == {"kind"} and isinstance(keywords["kind"], Kind):
        return keywords["kind"]
    for kind in every():
        if keywords and keywords.keys() <= set(_keywords(kind)):
            return kind(**keywords)
    wanted = either(f"{_keywords(kind)[0]}= for {kind.noun}s" for kind in every())
    raise TypeError(f"expected {wanted}, got {', '.join(f'{name}=' for name in keywords) or 'no keyword'}")


def to_arrays(kind: Kind) -> dict[str, Any]:
    return {"kind": name_of(kind), **kind.keywords}


def from_arrays(arrays: Mapping[str, Any]) -> Kind:
    """The kind that a file states. True and False may stand there as 1 and 0."""
    kind, keywords = named(str(arrays.get("kind", DEFAULT))), {}
    for field in dataclasses.fields(kind):
        if field.name in arrays or field.default is dataclasses.MISSING:
            value = np.asarray(arrays[field.name])
            value = value if value.ndim else value.item()
            keywords[field.name] = bool(value) if field.type is bool and value in (0, 1) else value
    return kind(**keywords)
