"""What screening finds, and how a refusal is worded."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._text import some
from ._types import Floats, Indices
from .errors import ScreeningError

if TYPE_CHECKING:
    from .model import PointDistributionModel

Suspects: TypeAlias = Literal["refuse", "leave-out", "keep"]

# Writes an option and its value as the user would type them.
Spelling: TypeAlias = Callable[[str, object], str]

_MOST_NAMED = 12


def keyword(name: str, value: object) -> str:
    """The `Spelling` of Python."""
    return f"{name}={value!r}"


def labels_of(shapes: object, n: int) -> Sequence[str | int]:
    """The shapes' ids if they have any, and otherwise their indices."""
    return getattr(shapes, "ids", range(n))


@dataclass(frozen=True, eq=False)
class Finding:
    """Some shapes that have one fault.

    Attributes:
        indices: the shapes; none if the test found nothing.
        fault: what was seen, and its likely cause.
        remedy: a sentence on what to do, apart from leaving the shapes out or keeping them.
        details: a few words to follow each shape's name.
        can_leave_out: false if the fault is one of the whole set.
        can_keep: false if no model can be fitted with these shapes.
    """

    indices: Indices
    fault: str
    remedy: str = ""
    _: KW_ONLY
    details: Sequence[str] = ()
    can_leave_out: bool = True
    can_keep: bool = True

    def among(self, indices: Indices) -> Self:
        """This finding, which was made on the shapes at `indices`, as one on the whole set."""
        return replace(self, indices=indices[self.indices])

    def left_out(self) -> Self:
        """As a remark, once its shapes have been."""
        return replace(self, fault=f"left out, as {self.fault}", remedy="")

    def describe(self, labels: Sequence[str | int]) -> str:
        details = self.details or [""] * len(self.indices)
        names = [f"{labels[i]!r}{detail}" for i, detail in zip(self.indices, details, strict=True)]
        count = f"{len(names):,} of {len(labels):,} shapes" + ", by index" * isinstance(labels[0], int)
        return f"{self.fault} ({count}: {some(names, _MOST_NAMED)}). {self.remedy}".rstrip()


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, how many shapes it was fitted to, and what was done to them or is doubtful about them."""

    model: "PointDistributionModel"
    n_shapes: int
    remarks: list[Finding]


@dataclass(frozen=True, eq=False)
class Screened:
    """A user's shapes that are not in correspondence, once they are fit to be given to a method.

    Attributes:
        shapes: those that were kept, as a method takes them.
        used: the index of each among the user's.
        mirrored: whether each has had the sign of its x changed. Nothing else moves a shape.
        remarks: what was done, or is doubtful. Their indices are among the user's shapes.
    """

    shapes: Any
    used: Indices
    mirrored: NDArray[np.bool_]
    remarks: list[Finding]


def allowance(n: int) -> float:
    """A factor for limits that are set by what is usual among n shapes. A few may be alike by chance."""
    return 1 + 12 / float((n - 1) ** 1.5)


def sift(
    shapes: list[Floats], tests: Sequence[Callable[[list[Floats]], Finding]]
) -> tuple[list[Finding], Indices]:
    """What `tests` find, and the indices of the shapes that pass them all.

    A shape that fails one test takes no part in the later ones, so it is named under its likeliest cause.
    None passes if the whole set is at fault, or if too few are left to compare.
    """
    findings, passed = [], np.arange(len(shapes))
    for test in tests:
        if len((finding := test([shapes[i] for i in passed])).indices):
            findings.append(finding.among(passed))
            passed = np.delete(passed, finding.indices)
            if len(passed) < 2 or not finding.can_leave_out:
                return findings, passed[:0]
    return findings, passed


def survivors(
    findings: Sequence[Finding], labels: Sequence[str | int], suspects: Suspects, spell: Spelling
) -> Indices:
    """The indices of the shapes that `findings` do not name, if those may be left out.

    Raises:
        ScreeningError: if they may not. It offers only the ways on that will work.
    """
    named = sorted({int(i) for finding in findings for i in finding.indices})
    can_leave_out = all(finding.can_leave_out for finding in findings) and len(labels) - len(named) >= 2
    if not findings or (can_leave_out and suspects == "leave-out"):
        return np.delete(np.arange(len(labels)), named)
    ways_on = []
    if can_leave_out:
        ways_on.append(f"To go on without these shapes, pass {spell('suspects', 'leave-out')}.")
    if all(finding.can_keep for finding in findings):
        ways_on.append(f"To take them as they are, pass {spell('suspects', 'keep')}.")
    error = ScreeningError("\n".join([*(f.describe(labels) for f in findings), " ".join(ways_on)]).rstrip())
    error.indices = tuple(named)
    raise error
