"""Step C4 for surfaces: finding a method's landmarks on the true meshes."""

import functools
import itertools

import numpy as np

from .._threads import parallel_map
from .._types import Floats
from ..benchmark.challenge import Key
from ..errors import LandmarkError
from . import registration
from .closure import Closure
from .geometry import Locator, rms_radius, size_of
from .mesh import Mesh, Volume
from .registration import Target

# A landmark may lie this share of its shape's size from the true surface, or from the mesh that was given.
TOLERANCE = 0.005

# The most by which a shape's landmarks may miss, rms and at any one, and still be moved to the surface.
MAX_RMS_MISS = 0.02
MAX_MISS = 0.06

_REPROJECT = "reproject=True (--reproject)"
_CLEARLY = 2  # times better, for a mirror image to be the likelier


class Site:
    """One shape of a challenge, as a place for landmarks."""

    def __init__(self, key: Key, closure: Closure, i: int) -> None:
        self.true, self._given = closure.mesh(key.points[i]), key.challenge.shapes[i]
        self.name, self.size = f"shape {i} ({key.challenge.ids[i]})", size_of(key.points[i])
        self.locator = Locator(self.true)
        # A volume shows the surface no better than to a voxel's diagonal.
        self.limit = TOLERANCE * self.size + (
            3**0.5 * self._given.spacing if isinstance(self._given, Volume) else 0
        )

    @functools.cached_property
    def target(self) -> Target:
        """The mesh that was given; the true one for a cloud or a volume."""
        return Target(self._given if isinstance(self._given, Mesh) else self.true)

    def misses(self, points: Floats, from_true: Floats | None = None) -> Floats:
        """Their distances from the true surface; or from the given one, where that lets them pass."""
        found = self.locator.distances(points) if from_true is None else from_true
        return (
            found if found.max() <= self.limit else np.minimum(found, self.target.locator.distances(points))
        )

    def holds(self, points: Floats) -> bool:
        return bool(self.misses(points).max() <= self.limit)

    def is_near(self, points: Floats) -> bool:
        shares = self.misses(points) / self.size
        return bool(np.sqrt(np.mean(shares**2)) <= MAX_RMS_MISS and shares.max() <= MAX_MISS)


def closure_of(key: Key) -> Closure:
    return Closure.of(Mesh(key.truth.mean, key.truth.faces))


def place(landmarks: Floats, key: Key, threads: int) -> Floats:
    """Where (n, m, 3) landmarks are on the truth's mean shape: each in its own face, with its own weights.

    Raises:
        LandmarkError: if one is off its surface.
    """
    closure = closure_of(key)
    mean = closure.mesh(key.truth.mean)

    def on_mean(i: int) -> Floats:
        site = Site(key, closure, i)
        feet = site.locator.feet(points := landmarks[i].clip(-1e100, 1e100))
        return feet.on(mean) + (0 if site.misses(points, feet.distances).max() <= site.limit else np.nan)

    places = np.array(parallel_map(on_mean, range(len(landmarks)), threads))
    if len(off := np.flatnonzero(np.isnan(places[:, 0, 0]))):
        site, points = Site(key, closure, off[0]), landmarks[off[0]].clip(-1e100, 1e100)
        misses = site.misses(points)
        raise LandmarkError(
            f"{site.name}: landmark {misses.argmax()} is off its surface by "
            f"{min(misses.max() / site.size, 1e6):.1%} of the shape's size, where "
            f"{site.limit / site.size:.1%} is allowed ({len(off)} of {len(places)} shapes are affected). "
            f"{_likely_cause(points, site, key)}"
        )
    return places


def _likely_cause(points: Floats, site: Site, key: Key) -> str:
    if site.is_near(points):
        return (
            "It is close, so it was probably predicted, smoothed or rounded: project it back, or have that "
            f"done with {_REPROJECT}."
        )
    if site.holds(points * [-1, -1, 1]):
        return (
            "It fits with x and y negated, which is RAS for LPS: return the coordinates as they were given."
        )
    for order, signs in itertools.product(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    ):
        if site.holds(points[:8, order] * signs) and site.holds(points[:, order] * signs):
            columns = ", ".join(
                "-" * (sign < 0) + "xyz"[axis] for axis, sign in zip(order, signs, strict=True)
            )
            mirrored = " are mirrored: they" if np.linalg.det(np.eye(3)[:, order] * signs) < 0 else ""
            return f"The landmarks{mirrored} fit with their columns as {columns}. Return them as x, y, z."
    closure = closure_of(key)
    for j in np.argsort(np.linalg.norm(key.points.mean(axis=1) - points.mean(axis=0), axis=1))[:8]:
        if (other := Site(key, closure, j)).holds(points):
            return f"It fits {other.name} instead: return the shapes in the order given."
    if np.mean(site.misses(points) <= site.limit) > 0.5:
        return "Most of its landmarks are on the surface, so the others are strays."
    if rms_radius(points) > 0 and is_mirrored(points, site.target):
        return f"{MIRRORED} Return the landmarks in the coordinates of the surfaces as given."
    return (
        "The landmarks were probably left in an aligned frame, as ShapeWorks' world particles are. Return "
        "them in the coordinates of the surfaces as given (its local particles), or have them put back "
        f"with {_REPROJECT}."
    )


MIRRORED = "They fit as a mirror image, so they are mirrored: were two axes swapped, or one flipped?"


def is_mirrored(points: Floats, target: Target, miss: float | None = None) -> bool:
    """Whether their mirror image fits clearly better than they do, which is by `miss`, if that is known."""
    points = registration.standardised(points)
    if miss is None:
        miss = registration.search(points, target, thorough=True).misses[0]
    mirrored = registration.search(-points, target, thorough=True).misses[0]
    return bool(mirrored < MAX_RMS_MISS * size_of(points) and _CLEARLY * mirrored + 1e-4 < miss)
