"""The ways in which real sets of shapes get ruined, applied to sound ones."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import shapebench as sb

EXAMPLES = Path(__file__).parent / "screening" / "inputs"

# Sets whose mirror images, once reversed, are like their own members.
SYMMETRIC = {"kidney", "starfish", "vertebra", "cells", "eggs", "mice", "toad curve"}


def example(name):
    """Twelve synthetic outlines of 24 points: "clean.csv", or a ruined copy of it."""
    return sb.read_shapes(EXAMPLES / name)


def radius(shape):
    return np.sqrt(shape.var(axis=0).sum())


def with_points(shape, rng, point, run=1):
    shape, first = shape.copy(), rng.integers(len(shape) - run + 1)
    shape[first : first + run] = point
    return shape


def slipped(shape, rng):
    """One point is moved by the shape's rms radius."""
    shape, angle = shape.copy(), rng.uniform(0, 2 * np.pi)
    shape[rng.integers(len(shape))] += radius(shape) * np.array([np.cos(angle), np.sin(angle)])
    return shape


def swapped(shape, rng):
    """Two points a third of the list apart change places."""
    shape, i = shape.copy(), rng.integers(len(shape))
    j = (i + len(shape) // 3) % len(shape)
    shape[[i, j]] = shape[[j, i]]
    return shape


def rolled(shape, rng):
    return np.roll(shape, rng.integers(len(shape)), axis=0)


# name: (the share of the shapes that is ruined, or 0 for just one; what happens to each)
RUINS = {
    "one mirrored, by a swap of x and y": (0, lambda s, rng: s[:, ::-1]),
    "a fifth mirrored": (0.2, lambda s, rng: s * [-1, 1]),
    "half mirrored": (0.5, lambda s, rng: s * [1, -1]),
    "a fifth mirrored and traced backwards": (0.2, lambda s, rng: s[::-1] * [-1, 1]),
    "(−1, −1) twice in one shape": (0, lambda s, rng: with_points(s, rng, -1, run=2)),
    "(0, 0) in half": (0.5, lambda s, rng: with_points(s, rng, 0)),
    "(9999, 9999) in all": (1, lambda s, rng: with_points(s, rng, 9999)),
    "x = −999 in one": (0, lambda s, rng: with_points(s, rng, [-999, s[:, 1].mean()])),
    "a fifth all zeros": (0.2, lambda s, rng: 0 * s),
    "one point off by a radius": (0, slipped),
    "two points swapped": (0, swapped),
    "one shuffled": (0, lambda s, rng: rng.permutation(s)),
    "all shuffled": (1, lambda s, rng: rng.permutation(s)),
    "all in raster order": (1, lambda s, rng: s[np.lexsort(s.T)]),
    "xyxy read as xxyy": (1, lambda s, rng: s.reshape(2, -1).T),
    "xxyy read as xyxy": (1, lambda s, rng: s.T.reshape(-1, 2)),
    "one starts a third of the way round": (0, lambda s, rng: np.roll(s, len(s) // 3, axis=0)),
    "closed, starting anywhere, given as open": (1, rolled),
}


class Case(NamedTuple):
    shapes: list
    options: dict
    indices: list
    whole_set: bool


def in_pixels(shapes):
    """Each shape with an rms radius of about 200, in the middle of an image."""
    scale = 200 / np.mean([radius(shape) for shape in shapes])
    return [(shape - shape.mean(axis=0)) * scale + [900, 700] for shape in shapes]


def ruined(shapes, name, options, rng):
    """`shapes` under the ruin `name`, with the options to fit them by; None if it does not apply to them."""
    if "start" in name:
        if not options["closed"] or (options.get("find_start") and "open" not in name):
            return None
        if "open" in name:
            options = {"closed": False, "resample": options.get("resample", True)}
    share, ruin = RUINS[name]
    # The first shape stays sound where any does, and so decides a tie between two hands.
    count = max(int(share * len(shapes)), 1)
    indices = sorted(rng.choice(np.arange(share < 1, len(shapes)), count, replace=False).tolist())
    shapes = [ruin(s, rng) if i in indices else s for i, s in enumerate(in_pixels(shapes))]
    return Case(shapes, options, indices, share == 1)
