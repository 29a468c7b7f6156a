"""What the files of annotation tools share: objects with a label, of which some are not a single outline."""

from collections.abc import Sequence
from typing import NamedTuple

from ..._types import Floats
from ...io.formats.base import NO_POINTS, OMIT, Found, Options, Unreadable, distinct, listing, option, quote
from ...io.formats.limits import MAX_SHAPES, within
from ..polylines import signed_area

PARTS = ("largest", "each")


class Annotation(NamedTuple):
    name: str  # empty if the file gives none
    label: str  # its class, such as "leaf"
    pieces: Sequence[Floats] = ()  # the outer edge of each
    n_holes: int = 0
    kind: str = "empty"  # what it is, if it has no pieces: "a rectangle"


def check_part(part: str | None) -> None:
    if part not in (None, *PARTS):
        raise Unreadable(f"{option('part')} can only be 'largest' or 'each' for this format, not {part!r}")


def ambiguous_outline(what: str, n_pieces: int, n_holes: int) -> str:
    problem = f"{n_pieces:,} separate regions" if n_pieces > 1 else f"{n_holes:,} hole(s)"
    return (
        f"{what} has {problem}, so its outline is ambiguous; set {option('part')} to 'largest' for the outer "
        "edge of the largest region, or to 'each' for that of every one"
    )


def _outlines(annotation: Annotation, name: str, options: Options) -> Sequence[Floats]:
    pieces, what = annotation.pieces, f"shape {quote(name)}"
    if options.part == "largest" and pieces:
        return [max(pieces, key=lambda piece: abs(signed_area(piece)))]
    if (options.part == "each" and pieces) or (len(pieces) == 1 and not annotation.n_holes):
        return pieces
    if options.incomplete:
        return [NO_POINTS]
    if pieces:
        raise Unreadable(f"{ambiguous_outline(what, len(pieces), annotation.n_holes)}; or {OMIT}")
    raise Unreadable(f"{what} is {annotation.kind}, not an outline; {OMIT}")


def to_shapes(annotations: Sequence[Annotation], options: Options) -> Found:
    """The outlines of the annotations with the wanted label. Unnamed ones are numbered as in the file."""
    check_part(options.part)
    within(len(annotations), MAX_SHAPES, "shapes")
    names = distinct(annotation.name or str(number) for number, annotation in enumerate(annotations, 1))
    shapes: list[Floats] = []
    ids: list[str] = []
    for annotation, name in zip(annotations, names, strict=True):
        if options.label in (None, annotation.label):
            outlines = _outlines(annotation, name, options)
            shapes += outlines
            ids += [f"{name}/{i + 1}" for i in range(len(outlines))] if len(outlines) > 1 else [name]
    if annotations and not shapes and not options.incomplete:
        labels = listing(dict.fromkeys(annotation.label for annotation in annotations))
        raise Unreadable(f"nothing has the {option('label')} {options.label!r}, only {labels}; or {OMIT}")
    return Found(shapes, ids if len(shapes) > 1 or any(a.name for a in annotations) else None)
