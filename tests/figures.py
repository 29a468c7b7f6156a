"""Polygons for the tests, from friendly to hostile."""

import numpy as np

SQUARE = np.array([[0.0, 0], [2, 0], [2, 2], [0, 2]])


def rotated(points, angle):
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def regular(v):
    angles = 2 * np.pi * np.arange(v) / v
    return np.column_stack([np.cos(angles), np.sin(angles)])


def blob(rng, v=48, wobble=0.12):
    angles = 2 * np.pi * np.arange(v) / v
    radii = 1 + sum(wobble / k * rng.normal() * np.cos(k * angles + rng.uniform(0, 7)) for k in range(1, 6))
    return radii[:, None] * regular(v)


def comb(teeth, duty=0.5):
    """Level teeth on a thin spine, in the unit square."""
    ys = (np.arange(teeth)[:, None] + [0, duty, duty, 1]).ravel() / teeth
    return np.array([(0, 0), *zip(np.tile([1, 1, 0.02, 0.02], teeth), ys, strict=True), (0, 1)])


def staircase(polygon, steps):
    """The outline of its pixels, which are so large that it has about so many unit `steps`."""
    closed = np.concatenate([polygon, polygon[:1]])
    lengths = abs(np.diff(closed, axis=0)).sum(axis=1).cumsum()
    along = np.linspace(0, lengths[-1], 2 * steps)
    x, y = (np.rint(np.interp(along, [0, *lengths], c) * steps / lengths[-1]) for c in closed.T)
    corners = np.column_stack([x[:-1], y[:-1], x[1:], y[:-1]]).reshape(-1, 2)
    return corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]


FAMILIES = {
    "blobs": blob,
    "ragged": lambda rng: blob(rng, rng.integers(3, 90))[:: rng.choice([-1, 1])],
    "scribbles": lambda rng: rng.random((rng.integers(3, 14), 2)),
    "lattice": lambda rng: rng.integers(0, 5, (rng.integers(3, 9), 2)).astype(float),
    "boxes": lambda rng: SQUARE * rng.uniform(0.5, 1, 2),
    "sizes": lambda rng: blob(rng) * 10 ** rng.uniform(-3, 1),
    "places": lambda rng: blob(rng) + rng.choice([0, 0, 3, 1e3, 1e6]),
    "slivers": lambda rng: rotated(blob(rng) * [1, 10 ** rng.uniform(-4, -2)], rng.choice([0, 0.7])),
    "needles": lambda rng: rotated(blob(rng) * [1, 1e-4], 0.7),
    "combs": lambda rng: comb(rng.choice([4, 16, 64]), rng.uniform(0.2, 0.8)),
    "crossed combs": lambda rng: rotated(comb(12) - 0.5, rng.uniform(0, np.pi)),
    "pixels": lambda rng: np.round(np.repeat(blob(rng, 90) * 12, 2, axis=0).ravel()[1:-1]).reshape(-1, 2),
}


def family(name, n, seed):
    rng = np.random.default_rng(seed)
    if name == "mixed":
        return [FAMILIES[rng.choice(list(FAMILIES))](rng) for _ in range(n)]
    if name == "strays":
        return [
            blob(rng) if i % 37 else FAMILIES[rng.choice(["slivers", "places", "sizes"])](rng)
            for i in range(n)
        ]
    return [FAMILIES[name](rng) for _ in range(n)]


NAMES = [*FAMILIES, "mixed", "strays"]


def wobbly_arcs(n, m):
    """(n, m, 2) landmarks round most of a circle."""
    angles = np.arange(m) * 5.5 / m
    return (
        np.column_stack([np.cos(angles), np.sin(angles)])
        + np.random.default_rng(m).normal(size=(n, m, 2)) / m
    )
