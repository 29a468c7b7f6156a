"""Seeded damage to a file of each format gives finite shapes or a FormatError, and nothing else.

SHAPEBENCH_FUZZ sets the number of mutants of each file.
"""

import os
import random

import numpy as np
import pytest

from formats import samples
from shapebench.errors import FormatError

N_MUTANTS = int(os.environ.get("SHAPEBENCH_FUZZ", 300))
POINTS = np.round(np.random.default_rng(0).normal(0, 900, (3, 5, 2)), 2)
NUMBERED = [["", "shape", "point", "x", "y", "z"], *([n, n // 3, n % 3, n / 2, n * n, 0] for n in range(9))]
CURVES = "LM=1\n1 2\nCURVES=2\nPOINTS=2\n3 4\n5 6\nPOINTS=1\n7,5 8\nSCALE=2\n"

# file name: (content, options)
FILES = {
    "long.csv": (samples.long_csv(POINTS), {}),
    "wide.csv": (samples.wide_csv(POINTS), {}),
    "numbered.csv": (samples.table(NUMBERED, ";"), {}),
    "chosen.csv": (samples.table(NUMBERED), {"columns": "2,3,4,5"}),
    "bare.txt": ("3\n1 2\n3 4\n5 6\n", {}),
    "blocks.txt": ("1 2\n3 4\n\n5 6\n7 8\n", {"layout": "blocks"}),
    "ids.txt": (samples.table(samples.long_rows(POINTS, [1, 2, 3]), " "), {}),
    "pandas.csv": (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", {}),
    "rows.txt": (samples.table(POINTS.reshape(3, 10), "\t"), {"layout": "rows-xxyy"}),
    "columns.txt": ("a b\n1 2\n3 4\n5 6\n7 8\n", {"layout": "columns-xyxy"}),
    "a.particles": ("1 2 0\n3 4 0\n5 6 0\n", {}),
    "a.tps": (samples.tps(POINTS), {}),
    "curves.tps": (CURVES, {"part": "all", "scale": True}),
    "a.nts": (samples.nts(POINTS), {}),
    "labels.nts": ("1 2B 4L 1 -9\nx y x y\na 1 2 3 4\nb 5 6 7 8\n", {}),
    "a.pts": (samples.pts(POINTS[0]), {}),
    "a.asf": (samples.asf(POINTS), {"part": "all", "size": "4x3"}),
    "a.npy": (samples.npy(POINTS), {}),
    "a.npz": (samples.npz(a=POINTS, ids=samples.IDS), {}),
    "packed.mat": (samples.mat(a=POINTS, ids=samples.IDS), {}),
    "plain.mat": (samples.mat(False, a=POINTS[0, 0] * 1j, ids=["ab"], b={"c": 1}), {}),
    "cells.mat": (samples.mat(False, a=samples.cells(list(POINTS)), ids=samples.cells(samples.IDS)), {}),
    "hdf5.mat": (samples.mat73(a=samples.cells(list(POINTS)), ids=samples.IDS), {}),
    "a.xlsx": (samples.xlsx(a=NUMBERED), {}),
    "a.png": (samples.image(samples.ellipse()), {}),
    "a.bmp": (samples.image(samples.ellipse()[::3, ::3], "BMP"), {"part": "largest"}),
    "a.tif": (samples.tiff((samples.ellipse()[::5, ::5] / 255, {})), {}),
    "a.rds": (samples.r_file({"a": POINTS[0], "b": POINTS[1]}), {}),
    "ragged.txt": ("1,2,3,4,5,6\n7,8,9,10\n", {"layout": "rows-xyxy", "incomplete": "omit"}),
    "RoiSet.zip": ((samples.FILES / "RoiSet.zip").read_bytes(), {}),
    "three-cells.png": ((samples.FILES / "three-cells.png").read_bytes(), {"part": "each"}),
    **{
        name: ((samples.FILES / name).read_text(), {})
        for name in (
            *("qupath.geojson", "polygons-labelme.json", "slicer5-flat.fcsv", "fortran-columns.nts"),
            *("morphologika.txt", "stereomorph.txt", "morphoj-classifiers.txt"),
        )
    },
}
TOKENS = [
    *(bytes([c]) for c in b"\n\r\t ,;.-\"'#={}0123xyeE\0\xff"),
    *(
        word.encode()
        for word in ("nan", "1e308", "-1e308", "9" * 30, "LM=", "LM3=1", "POINTS=0", "²", "٣", "\n\n")
    ),
]


def mutate(data, rng, *, text):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        end = at + rng.choice([1, 1, 2, 8, 40])
        match rng.randrange(7) if text or rng.random() < 0.1 else 7:
            case 0:
                del data[at:]
            case 1:
                del data[at:end]
            case 2:
                data[at:at] = data[at:end]
            case 3 | 4:
                data[at:at] = rng.choice(TOKENS)
            case 5:
                data[at:end] = rng.choice(TOKENS)
            case 6:
                lines = data.split(b"\n")
                data = bytearray(b"\n".join(rng.choices(lines, k=rng.randrange(len(lines) + 2))))
            case 7:  # keeps every offset, so that the damage gets past the first check
                data[at : at + 1] = bytes([rng.choice([0, 1, 2, 14, 127, 255, rng.randrange(256)])])
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_only_format_errors_come_out(read, name):
    content, options = FILES[name]
    text = isinstance(content, str)
    assert len(read(content, name, **options))
    rng = random.Random(name)
    messages = []
    for _ in range(N_MUTANTS):
        try:
            shapes = read(mutate(content.encode() if text else content, rng, text=text), name, **options)
        except FormatError as error:
            messages.append(str(error))
        else:
            assert all(shape.shape[1] == 2 and np.isfinite(shape).all() for shape in shapes)
    assert messages
    assert all(name in message and message.isprintable() for message in messages)


@pytest.mark.parametrize("name", ["a.nts", "a.pts", "a.npy", "a.npz"])
def test_a_file_that_states_its_size_cannot_lose_points_unnoticed(refusal, name):
    content, _ = FILES[name]
    for end in range(len(content) - len("-1234.56\n")):
        assert refusal(content[:end], name)
