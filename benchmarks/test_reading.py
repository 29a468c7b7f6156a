"""Reading a plain CSV of a million points, against numpy.loadtxt."""

import statistics

import numpy as np
import pytest

import shapebench as sb
from workloads import in_new_process, require_at_most, seconds


def long(shapes):
    ids = np.arange(len(shapes)).repeat(shapes.shape[1])
    return "shape,x,y", np.column_stack([ids, shapes.reshape(-1, 2)])


def wide(shapes):
    names = ",".join(f"x{k},y{k}" for k in range(shapes.shape[1]))
    return f"id,{names}", np.column_stack([np.arange(len(shapes)), shapes.reshape(len(shapes), -1)])


@pytest.mark.parametrize(("n_points", "digits"), [(50, 7), (1000, 17)])
@pytest.mark.parametrize("layout", [long, wide])
def test_a_million_points(layout, n_points, digits, tmp_path, note):
    path = tmp_path / "shapes.csv"
    header, rows = layout(100 * np.random.default_rng(0).random((1_000_000 // n_points, n_points, 2)))
    np.savetxt(path, rows, f"%.{digits}g", ",", header=header, comments="")
    times, ratios = [], []
    for _ in range(9):
        ours, shapes = seconds(lambda: sb.read_shapes(path), 1)
        theirs, table = seconds(lambda: np.loadtxt(path, delimiter=",", skiprows=1), 1)
        times.append(ours)
        ratios.append(ours / theirs)
    assert np.array_equal(np.ravel(shapes), table[:, 1:].ravel())
    _, peak = in_new_process(f"sb.read_shapes({str(path)!r})", warm_up="sb.read_shapes")
    ratio, size = statistics.median(ratios), path.stat().st_size
    note(
        f"{1e3 * statistics.median(times):.0f} ms, {ratio:.2f}× loadtxt (target at most 1.5×); the file has "
        f"{size / 1e6:.0f} MB, and the whole process peaks at {peak / 1e6:.0f} MB (target 300)"
    )
    require_at_most(ratio, 1.5)
    assert peak < 300e6
