"""Putting polygons on grids, and reading their spans."""

import itertools

import numpy as np

import shapebench as sb
from shapebench.curves import splines
from shapebench.curves._native import ScanGrid, View
from shapebench.curves.polygons import PolygonSet
from shapebench.curves.raster.rasteriser import rasterise
from shapebench.overlap.kernels import LANES

PLAIN = ["blobs", "ragged", "scribbles", "lattice", "boxes", "combs", "crossed combs", "pixels"]


def uneven():
    """Heights that cycle from 1 to 4, whatever y is."""
    level = itertools.count()
    return lambda y: 1 + next(level) // 7 % 4


def grid_over(shapes, levels, heights=uneven, chains=90):
    points = np.concatenate(shapes)
    low, high = points.min(axis=0), points.max(axis=0)
    pitch, step = (high - low)[::-1] / [levels, 16000]
    return ScanGrid(View(), low, high, pitch, step, chains, heights and heights())


def traced(shapes, grid, threads=1):
    return rasterise([PolygonSet.of(shapes, "a")], grid, threads)[0]


def rasterised(shapes, grid):
    return traced(shapes, grid).spans


def unpacked(spans):
    """(shapes, rows, spans, 2) ends; a span that is not there is (0, 0)."""
    counts = np.diff(spans.offsets).ravel()
    line, slot = np.nonzero(np.arange(counts.max()) < counts[:, None])
    ends = np.zeros((len(counts), counts.max(), 2, LANES), int)
    ends[line, slot] = spans.items.reshape(-1, 2, LANES)[spans.offsets[:, :-1].ravel()[line] + slot]
    ends = np.moveaxis(ends.reshape(-1, spans.rows, *ends.shape[1:]), -1, 1)
    ends = ends.reshape(-1, *ends.shape[2:])[: len(spans)]
    return ends * (ends[..., :1] < ends[..., 1:])


def outlines(name, n, seed):
    model = sb.load_model(name)
    return splines.catmull_rom(model.sample(n, rng=seed), closed=model.closed, steps=4)
