"""Finding the similarity transform that lays landmarks on a curve, with no correspondence given.

Guesses come from matching the landmarks' polygon to the curve by arc length or, where that polygon says
little, from trying two landmarks at all pairs of places. Gauss-Newton steps on the distances to the curve
refine them. Distances are measured against the landmarks' own size, so that shrinking them onto one spot of
the curve gains nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._types import Complexes, Floats
from ..alignment import as_complex, as_points
from . import polylines, preshapes

# What a good fit may leave, as shares of the landmarks' size: enough for rounding, or a slide along a chord.
MAX_RMS_MISS = 0.005
MAX_MISS = 0.025

MIN_LANDMARKS = 5  # a similarity has four degrees of freedom, and each landmark fixes one

EXACT = 1e-7  # misses below this tell no fit from another
_DISTINCT = 0.02  # two fits differ if they put the landmarks this far apart, rms
_DECISIVE = 1000.0  # the likelihood ratio by which the best fit must beat a different one
_MIN_EXTENT = 0.2  # of the contour's size, that the landmarks must span
_PROBES = 128  # points at equal arc length that stand for a curve while guessing
_CORRELATION = 0.99  # a polygon that correlates less with its contour is no guide to the transform
_MAX_STEPS = 40


def size_of(z: Complexes) -> float:
    """The diagonal of the points' bounding box."""
    return float(np.hypot(np.ptp(z.real), np.ptp(z.imag)))


class Polyline:
    """A polyline to lay points on."""

    def __init__(self, points: Floats, closed: bool) -> None:
        self.points, self.closed = points, closed
        self.path = as_complex(polylines.traced(points, closed))
        self.knots = polylines.vertex_positions(points, closed=closed)
        self.size = size_of(self.path)
        self.probes = as_complex(polylines.resample(points, _PROBES, closed=closed))

    def _project(self, z: Complexes) -> list[Floats]:
        found = polylines.project(self.points, as_points(z.ravel()), closed=self.closed)
        return [part.reshape(z.shape) for part in found]

    def distances(self, z: Complexes) -> Floats:
        return self._project(z)[1]

    def nearest(self, z: Complexes) -> tuple[Complexes, Complexes]:
        """The nearest points of the curve, and the unit directions in which their distances grow."""
        positions = self._project(z)[0]
        feet = np.interp(positions, self.knots, self.path)
        end = np.searchsorted(self.knots, positions).clip(1, len(self.knots) - 1)
        normals = 1j * (self.path[end] - self.path[end - 1])
        away = np.where(abs(z - feet) > EXACT * self.size, z - feet, normals)
        return feet, np.exp(1j * np.angle(away))


@dataclass(frozen=True)
class Fits:
    """Ways to lay one shape's landmarks on `curve`, best first, with their misses in the landmarks' size."""

    curve: Polyline
    placed: Complexes
    rms: Floats
    worst: Floats

    @classmethod
    def refine(cls, guesses: Complexes, curve: Polyline) -> Self:
        """`guesses` is (k, m): the same landmarks under k similarities."""
        placed, active = guesses.copy(), np.arange(len(guesses))
        spreads = np.std(placed, axis=1)
        rms = np.zeros(len(placed))
        for step in range(_MAX_STEPS):
            z, spread = placed[active], spreads[active, None]
            centre = z.mean(axis=1, keepdims=True)
            feet, away = curve.nearest(z)
            misses = ((z - feet) * away.conj()).real / spread
            rms[active] = np.sqrt((misses**2).mean(axis=1))
            # Solve for the small similarity that takes the curve to the landmarks, and apply its inverse.
            lever = (feet - centre) / spread * away.conj()
            jacobian = np.stack([lever.real, -lever.imag, away.real, away.imag], axis=1)
            normal = jacobian @ jacobian.mT + 1e-6 * np.eye(4)
            move = np.linalg.solve(normal, jacobian @ misses[..., None])[..., 0]
            stride = np.linalg.norm(move, axis=1)
            growth, shift = as_complex((move / np.maximum(5 * stride, 1)[:, None]).reshape(-1, 2, 2)).T
            placed[active] = centre + (z - centre - shift[:, None] * spread) / (1 + growth[:, None])
            spreads[active] /= abs(1 + growth)
            hopeless = (step >= 8) & (rms[active] > 3 * rms.min()) & (stride < rms[active])
            active = active[(stride > 1e-9 + 1e-3 * rms[active]) & ~hopeless]
            if not len(active):
                break
        sizes = np.array([size_of(z) for z in placed])
        distances = curve.distances(placed) / sizes[:, None]
        distances[sizes < _MIN_EXTENT * curve.size] = np.inf
        rms = np.sqrt((distances**2).mean(axis=1)).clip(EXACT)
        order = np.argsort(rms, kind="stable")
        return cls(curve, placed[order], rms[order], distances.max(axis=1)[order])

    @property
    def good(self) -> bool:
        return bool(self.rms[0] <= MAX_RMS_MISS and self.worst[0] <= MAX_MISS)

    @property
    def margin(self) -> float:
        """A fit whose rms miss is this many times the best one's is ruled out, given Gaussian misses."""
        return float(_DECISIVE ** (1 / (self.placed.shape[1] - 4)))

    @property
    def ambiguous(self) -> bool:
        apart = np.sqrt((abs(self.placed - self.placed[0]) ** 2).mean(axis=1)) > _DISTINCT * self.curve.size
        return bool((apart & (self.rms < self.margin * self.rms[0])).any())


def _guess_by_arc_length(z: Complexes, curve: Polyline) -> tuple[Complexes, float]:
    """Guesses that lay the polygon on the curve, either way round, and the best one's correlation."""
    target = curve.probes - curve.probes.mean()
    guesses, correlation = [], []
    for ordered in (z, z[::-1]):
        polygon = as_complex(polylines.resample(as_points(ordered), _PROBES, closed=curve.closed))
        centre = polygon.mean()
        polygon = polygon - centre
        overlaps = preshapes.overlaps_by_start(target, polygon)
        height = abs(overlaps)
        peaks = (height >= np.roll(height, 1)) & (height >= np.roll(height, -1))
        overlaps = overlaps[peaks] if curve.closed else overlaps[:1]
        norm, target_norm = np.linalg.norm(polygon), np.linalg.norm(target)
        factors = np.exp(1j * np.angle(overlaps)) * target_norm / norm
        guesses.append(np.outer(factors, z - centre) + curve.probes.mean())
        correlation.append(abs(overlaps) / (norm * target_norm))
    fit = np.concatenate(correlation)
    best = np.argsort(-fit, kind="stable")[:16]
    return np.concatenate(guesses)[best[fit[best] >= fit.max() - 0.03]], float(fit.max())


def _guess_by_search(z: Complexes, curve: Polyline) -> Complexes:
    """Guesses from putting two distant landmarks at every pair of places, whatever the landmarks' order."""
    first = abs(z - z.mean()).argmax()
    unit = (z - z[first]) / (z[abs(z - z[first]).argmax()] - z[first])
    starts, chords = np.broadcast_arrays(curve.probes[:, None], curve.probes - curve.probes[:, None])
    witnesses = [0j, 1 + 0j]
    for _ in range(min(len(z) - 2, 10)):  # the landmarks that lie furthest from each other
        witnesses.append(unit[abs(unit[:, None] - witnesses).min(axis=1).argmax()])
    long = abs(chords) > _MIN_EXTENT * curve.size / 2
    trials = starts[long] + np.outer(witnesses[2:], chords[long])
    cost = np.full(chords.shape, np.inf)
    cost[long] = (Polyline(as_points(curve.probes), curve.closed).distances(trials) ** 2).sum(axis=0)
    cost[long] /= abs(chords[long]) ** 2
    lowest = long.copy()
    for step in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        lowest &= cost <= np.roll(cost, step, axis=(0, 1))
    best = np.argsort(cost[lowest], kind="stable")[: max(32, 2048 // len(z))]
    guesses: Complexes = starts[lowest][best, None] + np.outer(chords[lowest][best], unit)
    return guesses


def fit(z: Complexes, curve: Polyline, *, search: bool = True) -> Fits:
    """The ways to lay the landmarks `z` on `curve`. Without `search`, only the quick guesses are tried."""
    guesses, correlation = _guess_by_arc_length(z, curve)
    fits = Fits.refine(guesses, curve)
    settled = fits.good and len(z) >= 16 and (correlation >= _CORRELATION or fits.rms[0] <= EXACT)
    if settled or not search:
        return fits
    return Fits.refine(np.concatenate([guesses, _guess_by_search(z, curve)]), curve)
