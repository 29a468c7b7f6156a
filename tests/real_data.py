"""Real outlines and sample files. They are other people's, so they live outside the project.

Set SHAPEBENCH_DATA to a folder that holds outlines/ and formats/; tests that need it skip otherwise.
"""

import csv
import functools
import os
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb

# name: (file, closed, whether the points are resampled)
SETS = {
    "kidney": ("kidney_kits.csv", False, True),
    "callosum": ("callosum_fletcher.csv", True, True),
    "femur": ("femur_vsd.csv", False, True),
    "hand": ("hands_stegmann.csv", False, False),
}


def path(*parts):
    folder = os.environ.get("SHAPEBENCH_DATA")
    if not folder:
        pytest.skip("SHAPEBENCH_DATA is not set")
    return Path(folder, *parts)


def outlines(file):
    shapes = {}
    with open(path("outlines", file), newline="") as text:
        for row in csv.DictReader(text):
            shapes.setdefault(row["shape"], []).append((float(row["x"]), float(row["y"])))
    return [np.array(points) for points in shapes.values()]


@functools.cache
def model(name):
    file, closed, resample = SETS[name]
    return sb.model_from_outlines(outlines(file), closed=closed, resample=resample)


@functools.cache
def cells():
    """Nearly round, and with nothing that corresponds, so a start is easily mistaken."""
    return sb.model_from_outlines(outlines("cells_osteosarcoma.csv"), closed=True, find_start=True)
