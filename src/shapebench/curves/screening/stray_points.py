"""Points that do not belong to their shape: missing-value codes, slips of the mouse and typing errors."""

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats, Indices
from ...alignment import as_complex
from ...findings import Finding, allowance
from .. import preshapes
from . import flips
from .order import follow_outlines
from .stacks import measure_each

# What digitisers and spreadsheets write, for both x and y, in place of a point that is missing.
_CODES = np.array([0, -1, *(sign * (10**digits - 1) for digits in range(1, 8) for sign in (1, -1))])

# A shape's radius is the distance from its median point within which three quarters of its points lie.
_FAR_RADII = (6, 30)  # a point is far at twice the usual shape's reach, but within these limits
_ORIGIN_RADII = 4  # the same for a point that is (0, 0) in every shape

# A code lies apart from its shape if it is this much further out than the furthest true point, or if the
# steps to it and back are each this many times the shape's long steps.
_CODE_REACH = 1.7
_CODE_STEPS = 3

_SPIKE_POINTS = 3  # the most points in a row that a spike may have
_SPIKE_RADII = 0.3  # the least height of a spike
_SPIKE_STEPS = 2  # the same in the shape's own steps, so that a coarse polygon's corner is none
_SPIKE_RATIO = 3  # and against the other shapes' highest spikes

_MISS_RADII = 0.4  # how far a landmark must lie from its usual place
_MISS_RATIO = 8  # the same, against that landmark's usual miss and against the usual shape's rms miss
_OWN_RATIO = 4  # and against the usual miss of the other landmarks of its own shape


def without_extent(curves: list[Floats]) -> Finding:
    """Shapes that are one point over and over, such as the zeros of a specimen that was never digitised."""
    flat = np.flatnonzero(measure_each(curves, lambda z: (z == z[:, :1]).all(axis=1)))
    fault = "some shapes have no extent: all of their points coincide, as if they were never digitised"
    return Finding(flat, fault, details=_places(curves, flat, np.zeros_like(flat)), can_keep=False)


def _places(curves: list[Floats], shapes: Indices, points: Indices | Floats) -> list[str]:
    return [" at ({:zg}, {:zg})".format(*curves[i][int(j)]) for i, j in zip(shapes, points, strict=True)]


def missing_codes(curves: list[Floats]) -> Finding:
    """Points such as (−1, −1) or (9999, 9999) that lie apart from their shape.

    A shape may well pass through (0, 0), so the value alone proves nothing.
    """
    coded = np.flatnonzero(measure_each(curves, lambda z: _is_code(z).sum(axis=1)))
    z = {i: as_complex(curves[i]) for i in coded}
    origin = _common_origin(list(z.values())) if len(coded) == len(curves) else None
    places = {i: _codes_apart(z[i], origin) for i in coded}
    if origin is None:  # a value that is plainly a code in one shape is one in all
        codes = np.unique([value for i in coded for value in z[i][places[i]]])
        places = {i: np.flatnonzero(np.isin(z[i], codes)) for i in coded}
    shapes = np.array([i for i in coded if len(places[i])], np.int64)
    points = np.array([places[i][0] for i in shapes])
    fault = "some points lie apart from their shape, at what looks like a code for a missing value"
    return Finding(shapes, fault, details=_places(curves, shapes, points))


def _common_origin(z: list[Complexes]) -> int | None:
    """The index of a point that is (0, 0) in every shape, as it is when they were registered on it."""
    return min(set.intersection(*(set(np.flatnonzero(points == 0).tolist()) for points in z)), default=None)


def _codes_apart(z: Complexes, origin: int | None) -> Indices:
    is_code = _is_code(z)
    codes, others = np.flatnonzero(is_code), np.flatnonzero(~is_code)
    if len(others) < 4:  # too few to show a shape: either it is a small polygon, or it is nearly all missing
        return codes if len(codes) >= 4 else codes[:0]
    (distances,), (radius,) = _radial(z[None, others], z[None])
    after = np.searchsorted(others, codes)
    neighbours = others[[np.maximum(after - 1, 0), np.minimum(after, len(others) - 1)]]
    jumps = np.abs(z[codes] - z[neighbours]).min(axis=0)
    apart = distances[codes] > _CODE_REACH * distances[others].max()
    long_step = _quantile(np.abs(np.diff(z[None, others])), 0.9)[0]
    apart |= jumps > max(_CODE_STEPS * long_step, _SPIKE_RADII * radius)
    return np.compress(np.where(codes == origin, distances[codes] > _ORIGIN_RADII * radius, apart), codes)


def _is_code(z: Complexes) -> NDArray[np.bool_]:
    codes = z.real == z.imag
    codes[codes] = np.isin(z.real[codes], _CODES)
    return np.asarray(codes)


def _radial(shapes: Complexes, points: Complexes) -> tuple[Floats, Floats]:
    """The distances of `points` from each shape's median point, and each shape's radius."""
    few = shapes[:, :: -(-shapes.shape[1] // 64)]
    centres = (_quantile(few.real, 0.5) + 1j * _quantile(few.imag, 0.5))[:, None]
    radii = _quantile(np.abs(few - centres), 0.75)
    return np.abs(points - centres), np.where(radii > 0, radii, np.inf)


def _quantile(rows: Floats, share: float) -> Floats:
    return np.sort(rows, axis=1)[:, int(share * (rows.shape[1] - 1))]


def far_points(curves: list[Floats]) -> Finding:
    """Points far outside their shape, whatever their value."""
    reaches, points = measure_each(curves, _reaches).T
    least = np.clip(2 * _quantile(reaches[None], 0.5)[0], *_FAR_RADII)
    shapes = np.flatnonzero(reaches > least)
    fault = "some points lie far outside their shape, as from a typing error or a code for a missing value"
    return Finding(shapes, fault, details=_places(curves, shapes, points[shapes]))


def _reaches(z: Complexes) -> Floats:
    """For each shape: how many radii out its furthest point lies, and that point's index."""
    distances, radii = _radial(z, z)
    return np.column_stack([distances.max(axis=1) / radii, distances.argmax(axis=1)])


def spikes(curves: list[Floats], *, closed: bool) -> Finding:
    """Points that the outline jumps to, and straight back from."""
    heights, steps, points = measure_each(curves, lambda z: _spikes(z, closed)).T
    least = max(_SPIKE_RADII, _SPIKE_RATIO * _quantile(heights[None], 0.5)[0])
    shapes = np.flatnonzero(heights > np.maximum(_SPIKE_STEPS * steps, least))
    if len(shapes) and not follow_outlines(curves):
        shapes = shapes[:0]
    fault = "some outlines jump to a stray point and back, as from a slip, a typing error or a missing value"
    return Finding(shapes, fault, details=_places(curves, shapes, points[shapes]))


def _spikes(z: Complexes, closed: bool) -> Floats:
    """For each shape: its highest spike and its long steps, both in rms radii, and the spike's index.

    A spike's height is the shorter of the steps out and back, less the gap that they bridge.
    """
    v, radii = z.shape[1], np.std(z, axis=1)
    # An open curve is retraced beyond its ends, so that a stray end is a spike too.
    around = np.arange(-1, v + _SPIKE_POINTS)
    path = z[:, around % v if closed else np.abs(v - 1 - np.abs(v - 1 - around))]
    steps = np.abs(np.diff(path))
    if (steps.max(axis=1) < _SPIKE_RADII * radii).all():  # as on any dense outline
        return np.zeros((len(z), 3))
    heights = np.zeros(z.shape)
    for run in range(1, min(_SPIKE_POINTS, v // 3) + 1):
        gaps = np.abs(path[:, run + 1 : run + 1 + v] - path[:, :v])
        np.maximum(heights, np.minimum(steps[:, :v], steps[:, run : run + v]) - gaps, out=heights)
    long_steps = _quantile(steps[:, 1:v], 0.75)
    return np.column_stack([heights.max(axis=1) / radii, long_steps / radii, heights.argmax(axis=1)])


def misplaced(curves: list[Floats]) -> Finding:
    """Landmarks that lie far from where the other shapes have them, while the rest of their shape fits."""
    z = preshapes.of(np.array(curves))
    z = preshapes.posed(z, preshapes.mean(z), any_start=False) * np.sqrt(z.shape[1])  # of rms radius 1
    some = z[:: len(z) // flips.ENOUGH_SHAPES + 1]
    centres = np.median(some.real, axis=0) + 1j * np.median(some.imag, axis=0)
    misses, usual = np.abs(z - centres), np.abs(some - centres)
    usual = np.maximum(np.median(usual, axis=0), np.median(np.sqrt(np.mean(usual**2, axis=1))))
    limits = np.maximum(_MISS_RATIO * allowance(len(z)) * usual, _MISS_RADII)
    excess = misses / np.maximum(limits, _OWN_RATIO * _quantile(misses, 0.5)[:, None])
    shapes = np.flatnonzero(excess.max(axis=1) > 1)
    fault = (
        "some points lie far from where the other shapes have them, as from a slip, or two that were swapped"
    )
    return Finding(
        shapes,
        fault,
        details=[f" at point {j + 1} of {z.shape[1]}" for j in excess[shapes].argmax(axis=1)],
    )
