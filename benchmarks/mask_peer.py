"""Jaccard distances from pixel masks and a matrix product."""

import numpy as np
from pycocotools import mask

SIDE = 256


def masks(a, b):
    """Each set as (n, SIDE²) bytes, with the box round both stretched over the whole image."""
    low = np.array([min(a[..., k].min(), b[..., k].min()) for k in (0, 1)])
    high = np.array([max(a[..., k].max(), b[..., k].max()) for k in (0, 1)])
    for polygons in (a, b):
        pixels = ((polygons - low) * (SIDE / (high - low))).reshape(len(polygons), -1)
        images = mask.decode(mask.frPyObjects(pixels.tolist(), SIDE, SIDE))  # Fortran-ordered, shapes last
        yield images.T.reshape(len(polygons), -1)


def mask_distances(a, b):
    first, second = (images.astype(np.float32) for images in masks(a, b))
    ones = np.ones(SIDE * SIDE, np.float32)
    both = first @ second.T
    return 1 - both / ((first @ ones)[:, None] + second @ ones - both)
