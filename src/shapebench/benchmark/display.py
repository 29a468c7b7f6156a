"""Scores as plain text, for a terminal."""

import statistics
import textwrap
from collections.abc import Iterable, Sequence

from .._text import WIDTH, number, plural, printable, some, table
from .result import Protocol, Score

HEADINGS = {
    "distance_se": "s.e.",
    "excess_se": "s.e.",
    "correspondence_error": "corr_err",
    "mean_shape_distance": "mean_shape",
}

MAKER_MARK = "*"

_NAMED_SHAPES = 5


def inputs_in_words(mode: str) -> str:
    return f"{mode} as inputs" if mode.endswith("s") else f"{mode} inputs"


def describe(protocol: Protocol) -> str:
    """The settings behind a score, in a line or two."""
    p = protocol
    text = f"{p.n_samples} samples, {plural(p.rounds, 'round')}, seed {p.seed}, protocol {p.version}"
    if p.n_shapes is None:
        return text
    noise = f", noise {p.noise:g}" if p.noise else ""
    noise += f", rotations up to {p.max_rotation:g} degrees" if p.max_rotation not in (None, 180) else ""
    kind = "training shapes" if p.split == "train" else "shapes"
    return f"{p.n_shapes} {kind}, {p.n_landmarks} landmarks, {inputs_in_words(str(p.inputs))}{noise}\n{text}"


def score_lines(scores: Sequence[tuple[str, Score]], *, heading: str = "method") -> list[str]:
    """A row for each named score on one truth, then whatever a reader must know about any of them."""
    first = scores[0][1]
    lead = "excess" if first.distance is None else "distance"
    keyed = (
        ["mean_shape_distance"] if first.correspondence_error is None else ["correspondence_error", "turned"]
    )
    beside = [m for m in (*keyed, "excess", "delta_b", "model_floor") if m != lead]
    measures = [lead, f"{lead}_se", *(m for m in beside if first.measured(m) is not None)]
    lines = table(
        [heading, *(HEADINGS.get(m, m) for m in measures)],
        ([name, *(number(s.measured(m), 0 if m == "turned" else 4) for m in measures)] for name, s in scores),
    )
    alone = {printable(name) for name, _ in scores}  # a long name has a line to itself
    rows = [i for i, line in enumerate(lines) if i and line not in alone]
    for i, (_, score) in zip(rows, scores, strict=True):
        lines[i] += f" {MAKER_MARK}" * score.made_truth
    lines += ["", yardsticks(first.spread, first.measured("floor"))]
    lines += maker_lines([score for _, score in scores])
    for name, score in scores:
        found = remarks([score], score.worse_than_mean)
        if score.turned:
            found.append(f"turned, and re-posed for the fit: {some(score.turned, _NAMED_SHAPES)}")
        lines += attributed(name, found)
    return lines


def yardsticks(spread: float | None, floor: float | None) -> str:
    known = {"spread {} (the distance of its mean shape alone)": spread, "floor {}": floor}
    return "the truth: " + ", ".join(text.format(number(v)) for text, v in known.items() if v is not None)


def flattery(made_by: str) -> str:
    return f"This truth was made by {printable(made_by)}, and flatters that method."


def maker_lines(scores: Sequence[Score]) -> list[str]:
    """Who made the truth of these scores, if a method did: as a footnote, if it is among them."""
    mark = f"{MAKER_MARK} " * any(score.made_truth for score in scores)
    return [wrapped(mark + flattery(maker), indent="  ")] if (maker := scores[0].truth_made_by) else []


def remarks(scores: Sequence[Score], worse_than_mean: bool) -> list[str]:
    """What the figures of one method's scores do not show."""
    disordered = sum(score.out_of_order or 0 for score in scores)
    in_all = " in all" if len(scores) > 1 else ""
    misses = [score.reprojection_miss for score in scores if score.reprojection_miss is not None]
    moved = "landmarks were reprojected onto their shapes"
    if misses:
        moved += f", from a mean distance of {statistics.fmean(misses):.2%} of the shape's size"
    said = {
        "worse than the mean shape alone": worse_than_mean,
        "aligned to the truth first: shifted, turned and scaled": any(score.aligned for score in scores),
        f"landmarks are out of order on {plural(disordered, 'shape')}{in_all}": disordered,
        moved: any(score.reprojected for score in scores),
    }
    return [remark for remark, holds in said.items() if holds]


def attributed(name: str, found: Iterable[str]) -> list[str]:
    return [wrapped(printable(f"{name}: {remark}"), indent="    ") for remark in found]


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
