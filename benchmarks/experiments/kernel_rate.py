"""The matrix kernel's rate of vector instructions on one core, and where a matching's time goes."""

import sys
from pathlib import Path
from unittest import mock

import numba
import numpy as np

import shapebench as sb
from shapebench.assignment import _native
from shapebench.curves.polygons import PolygonSet
from shapebench.overlap import matching, raster
from shapebench.overlap.buffers import aligned_empty
from shapebench.overlap.kernels import EMPTY, LANES, TILE, overlaps, padded
from shapebench.overlap.kernels.vectors import pointer

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from workloads import ANATOMIES, polygons, seconds

PER_STEP = 4 * 2 * TILE  # four instructions on each of two registers, for each shape of a tile


@numba.njit
def bare_steps(tiles, items, totals, steps):
    """The kernel's arithmetic with nothing round it: data in the first-level cache, and no branch."""
    sums = overlaps.no_sums()
    for k in range(steps):
        sums = overlaps.add_overlaps(
            sums, pointer(tiles), k % 16 * 2 * TILE, pointer(items), k % 16 * 2 * LANES
        )
    overlaps.flush(sums, pointer(totals), 0)


def hulls(spans, width):
    """(tiles, rows, slots) least left ends and greatest right ends, for tiles of `width` shapes."""
    counts = np.diff(spans.offsets).ravel()
    line, slot = np.nonzero(np.arange(counts.max()) < counts[:, None])
    ends = spans.items.reshape(-1, 2, LANES // width, width)[spans.offsets[:, :-1].ravel()[line] + slot]
    low, high = (np.full((len(counts), counts.max(), LANES // width), empty) for empty in (EMPTY, 0))
    low[line, slot], high[line, slot] = ends[:, 0].min(axis=-1), ends[:, 1].max(axis=-1)
    rows = spans.rows
    return [
        np.moveaxis(x.reshape(-1, rows, *x.shape[1:]), -1, 1).reshape(-1, rows, counts.max())
        for x in (low, high)
    ]


def steps(a, b, widths):
    """The mean number of pairs of items whose hulls overlap, on a sample of tiles."""
    (a_low, a_high), (b_low, b_high) = (
        [x[:: len(x) // 30 + 1] for x in hulls(s, w)] for s, w in zip((a, b), widths, strict=True)
    )
    meet = (a_low[:, None, :, :, None] < b_high[:, :, None]) & (
        a_high[:, None, :, :, None] > b_low[:, :, None]
    )
    return meet.sum(axis=(2, 3, 4)).mean()


def stages(a, b):
    """Median milliseconds of each stage of matching_distance."""
    places = [
        (PolygonSet, "plan"),
        (PolygonSet, "rasterise"),
        (raster, "all_distances"),
        (_native, "match"),
        (matching, "audit"),
    ]
    medians = []
    for owner, name in places:
        times, function = [], getattr(owner, name)

        def timed(*args, function=function, times=times):
            time, result = seconds(lambda: function(*args), 1)
            times.append(1e3 * time)
            return result

        with mock.patch.object(owner, name, staticmethod(timed)):
            seconds(lambda: sb.matching_distance(a, b), 9)
        medians.append(np.median(times))
    return medians


def main():
    buffers = [aligned_empty(8192).view(kind) for kind in (np.int32, np.uint16, np.int32)]
    bare_steps(*buffers, 1)
    print("truth     kernel  bare (1e9 instructions/s)  useful | ms: plan  rasterise  matrix  solve  audit")
    for name in ANATOMIES:
        a, b = (polygons(sb.load_model(name), seed, n=2000) for seed in (0, 1))
        sets = [PolygonSet.of(a, "a"), PolygonSet.of(b, "b")]
        plan = PolygonSet.plan([s.pilots() for s in sets], matching.target_noise(2000))
        (first, _), (second, _) = PolygonSet.rasterise([s.take(s.locality_order()) for s in sets], plan, 1)
        time, _ = seconds(lambda f=first, s=second: raster.all_distances(f, s, 1), 15)
        bare, _ = seconds(lambda: bare_steps(*buffers, 10**6), 15)
        done = steps(first, second, (TILE, LANES))
        rate = done * padded(2000) ** 2 / (TILE * LANES) * PER_STEP / time / 1e9
        useful = steps(first, second, (1, 1)) / done
        print(
            f"{name:9} {rate:6.1f} {PER_STEP / bare / 1e3:5.1f} {useful:28.0%} |",
            *(f"{ms:8.1f}" for ms in stages(a, b)),
        )


if __name__ == "__main__":
    main()
