"""Slow, obvious versions of the fast paths. Nothing here imports shapebench."""

import itertools
from fractions import Fraction

import numpy as np
import scipy.optimize
import shapely


def winding_number(polygon, point):
    z = (polygon - point) @ [1, 1j]
    return round(np.angle(np.roll(z, -1) / z).sum() / (2 * np.pi))


def region(polygon):
    """The faces of the polygon's own arrangement that it winds round: the non-zero rule."""
    polygon = np.asarray(polygon, float)
    if (simple := shapely.Polygon(polygon)).is_valid:
        return simple
    lines = shapely.node(shapely.LineString([*polygon, polygon[0]]))
    faces = shapely.polygonize(shapely.get_parts(lines)).geoms
    return shapely.union_all(
        [f for f in faces if winding_number(polygon, f.representative_point().coords[0])]
    )


def jaccard_matrix(a, b):
    first, second = (np.array([region(polygon) for polygon in side]) for side in (a, b))
    both = shapely.area(shapely.intersection(first[:, None], second))
    either = shapely.area(first)[:, None] + shapely.area(second) - both
    return 1 - np.divide(both, either, out=np.zeros_like(both), where=either > 0)


def least_mean(cost):
    return cost[scipy.optimize.linear_sum_assignment(cost)].mean()


def exact_total(cost, rows, columns):
    return sum(Fraction(cost[i, j].item()) for i, j in zip(rows, columns, strict=True))


def least_total(cost):
    """By trying every matching, in exact arithmetic. None if all of them are forbidden."""
    cost = cost if cost.shape[0] <= cost.shape[1] else cost.T
    rows = range(len(cost))
    matchings = itertools.permutations(range(cost.shape[1]), len(cost))
    allowed = (columns for columns in matchings if np.isfinite(cost[rows, columns]).all())
    return min((exact_total(cost, rows, columns) for columns in allowed), default=None)


def catmull_rom(points, closed, steps):
    """As cubic Hermite segments whose tangents are central differences."""
    p = list(np.asarray(points, float))
    p = [p[-1], *p, p[0], p[1]] if closed else [2 * p[0] - p[1], *p, 2 * p[-1] - p[-2]]
    t = np.arange(steps)[:, None] / steps
    pieces = [
        (2 * t**3 - 3 * t**2 + 1) * p[k]
        + (t**3 - 2 * t**2 + t) * (p[k + 1] - p[k - 1]) / 2
        + (3 * t**2 - 2 * t**3) * p[k + 1]
        + (t**3 - t**2) * (p[k + 2] - p[k]) / 2
        for k in range(1, len(p) - 2)
    ]
    return np.concatenate(pieces if closed else [*pieces, [p[-2]]])


def strip_areas(polygon, sides):
    """For each strip between two heights: a convex polygon's area, and the area between it and x = 0."""
    shape = shapely.Polygon(polygon)
    shadow = shapely.MultiPoint([*polygon, *(polygon * [0, 1])]).convex_hull
    strips = shapely.box(0, sides[:-1], polygon[:, 0].max(), sides[1:])
    inside = shapely.area(shapely.intersection(strips, shape))
    return inside, shapely.area(shapely.intersection(strips, shadow)) - inside


def span_overlaps(a, b):
    """From (shapes, rows, spans, 2) ends, the total length that each shape of a shares with each of b."""
    b = b[:, :, None]
    return np.array(
        [
            (np.minimum(own[..., 1], b[..., 1]) - np.maximum(own[..., 0], b[..., 0]))
            .clip(0)
            .sum(axis=(1, 2, 3))
            for own in a[:, :, :, None]
        ]
    )
