"""Real outlines and sample files. They are other people's, so they live outside the project.

Set SHAPEBENCH_DATA to a folder that holds outlines/, surfaces/ and formats/; tests that need it skip
otherwise.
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


def _read(*parts, **options):
    return lambda: list(sb.read_shapes(path(*parts), **options))


def _mako_teeth():
    table = np.loadtxt(path("inputs", "real", "morphoj_mako.txt"), skiprows=1, usecols=range(4, 32))
    return list(table.reshape(-1, 14, 2))


def _trilobites():
    """The 16 landmarks of each specimen that has all of its points."""
    records = path("inputs", "real", "ktch_trilobites.tps").read_text().split("LM=16")[1:]
    tables = [np.genfromtxt([line for line in r.splitlines() if "=" not in line]) for r in records]
    return [table[:16] for table in tables if np.isfinite(table).all()]


_LANDMARKS = {"closed": True, "resample": False}

# Landmarks that follow no outline. name: (a function that reads them, the options to fit them by)
CONFIGURATIONS = {
    "mako teeth": (_mako_teeth, _LANDMARKS),
    "trilobites": (_trilobites, _LANDMARKS),
    "mosquito wings": (_read("formats", "RohlfSlice1990Mosq.nts"), _LANDMARKS),
    "fly wings": (_read("formats", "wings_mlmorph.tps"), _LANDMARKS),
    "otoliths": (_read("formats", "otolith_landmarks.TPS"), _LANDMARKS),
    "toads": (_read("formats", "rhinella_curves.TPS", part="landmarks"), _LANDMARKS),
    "mouse landmarks": (_read("formats", "mice.mat", variable="ML"), _LANDMARKS),
}

# Every set that has nothing wrong with it.
SOUND = CONFIGURATIONS | {
    "kidney": (_read("outlines", "kidney_kits.csv"), {"closed": False}),
    "callosum": (_read("outlines", "callosum_fletcher.csv"), {"closed": True}),
    "callosum landmarks": (_read("outlines", "callosum_fletcher.csv"), _LANDMARKS),
    "segmented callosum": (_read("outlines", "callosum_synthseg.csv"), {"closed": True}),
    "femur": (_read("outlines", "femur_vsd.csv"), {"closed": False}),
    "hand": (_read("outlines", "hands_stegmann.csv"), {"closed": False}),
    "hand landmarks": (_read("outlines", "hands_stegmann.csv"), {"closed": False, "resample": False}),
    "cells": (_read("outlines", "cells_osteosarcoma.csv"), {"closed": True, "find_start": True}),
    "eggs": (_read("inputs", "near-symmetric-eggs.csv"), {"closed": True}),
    "mice": (_read("formats", "mice.mat", variable="MO"), {"closed": True}),
    "bells": (_read("formats", "bell_contours_long.csv"), {"closed": True}),
    "toad curve": (_read("formats", "rhinella_curves.TPS", part="3"), {"closed": False}),
}


def sound(name):
    return SOUND[name][0]()


BONES = ("talus", "patella", "femur", "child_hip")


@functools.cache
def bone(name):
    """The model of a set of real meshes in correspondence."""
    return sb.model_from_surfaces(sb.read_surfaces(path("surfaces", f"{name}.npz")))
