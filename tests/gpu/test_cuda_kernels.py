"""The GPU's kernels against the CPU's, which they must follow to the bit, and against manifold3d."""

import dataclasses

import numpy as np
import pytest

import shapebench as sb
import solids
from shapebench._types import UNIT
from shapebench.overlap import cuda as overlaps
from shapebench.overlap.rasterised import Rasterised
from shapebench.surfaces.cuda import batches, casting, mesh_sets
from shapebench.surfaces.mesh_sets import ListedMeshes
from solids import BOX, FAMILIES, ball, family, inside_out, joined, moved


def crumpled(n, rng):
    """Each ray meets them many times."""
    return [sb.Mesh(rng.normal(size=ball(12).vertices.shape), ball(12).faces) for _ in range(n)]


def on_both(*sets):
    here = [ListedMeshes.of(meshes, "a", 1) for meshes in sets]
    return here, [meshes.on("cuda", 2) for meshes in here]


def assert_same_rasters(here, there, noise=3e-3):
    plan = here[0].plan([meshes.pilots(3) for meshes in here], noise)
    (a, a_risks), (b, b_risks) = here[0].rasterise(here, plan, 1)
    (x, x_risks), (y, y_risks) = there[0].rasterise(there, plan, 2)
    assert a.areas.any()
    found = [x.areas, y.areas, x_risks, y_risks, *x.distances(y, 1)]
    expected = [a.areas[: len(a)], b.areas[: len(b)], a_risks, b_risks, *a.distances(b, 1)]
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", [*FAMILIES, "crumpled"])
def test_rasters_and_pairs_are_the_cpus(name):
    rng = np.random.default_rng(len(name))
    sets = [crumpled(n, rng) if name == "crumpled" else family(name, n, rng) for n in (7, 5)]
    here, there = on_both(*sets)
    assert_same_rasters(here, there)
    expected, found = (a.take(slice(5)).estimates(b, 1, 2e-3) for a, b in (here, there))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_any_way_of_cutting_up_the_work_gives_the_same(monkeypatch):
    rng = np.random.default_rng(0)
    a = family("rings", 190, rng) + crumpled(2, rng) + [moved(BOX, 1, 50)]
    b = [*family("any size", 66, rng), joined(inside_out(ball()), moved(BOX, 1, 0.6))]
    monkeypatch.setattr(batches, "_UPLOAD_BYTES", 10_000)
    monkeypatch.setattr(mesh_sets, "_AT_ONCE", 128)
    monkeypatch.setattr(casting, "_PART_BYTES", 1)
    monkeypatch.setattr(casting, "_LINES_EACH", 7)
    monkeypatch.setattr(overlaps, "_MOST_TOTALS", 3 * 64 * 64)
    here, there = on_both(a, b)
    assert_same_rasters(here, there, 1e-2)
    expected, found = (x.estimates(x.take(np.arange(len(x))[::-1]), 2, 1e-2) for x, _ in (here, there))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("modes", [0, 6])
def test_a_models_samples_are_drawn_as_on_the_cpu(modes):
    model = solids.pebble()
    here = model.kind.drawn_regions(model, model.scores(21, np.random.default_rng(0)), 1)
    here = dataclasses.replace(here, moves=here.moves[:modes], scores=here.scores[:, :modes])
    order = np.random.default_rng(0).permutation(21)
    np.testing.assert_allclose(here.on("cuda", 1).take(order).boxes(), here.boxes()[order], atol=1e-6)


@pytest.mark.parametrize("name", ["crossed plates", "hollow balls", "any size"])
def test_all_three_calls_keep_their_accuracy(name):
    rng = np.random.default_rng(1)
    a, b = (family(name, 14, rng, solids.rotation(np.random.default_rng(0))) for _ in range(2))
    exact = solids.exact_matrix(a, b)
    assert abs(sb.paired_distances(a[:3], b[:3], device="cuda") - exact.diagonal()[:3]).max() < 1e-3
    assert abs(sb.jaccard_distance_matrix(a, b, tolerance=0.02, device="cuda") - exact).max() < 0.02
    assert sb.matching_distance(a, b, device="cuda").distance == pytest.approx(
        solids.optimum(exact), abs=2e-4
    )


def test_meshes_that_leave_the_grid_are_cut_as_on_the_cpu():
    rng = np.random.default_rng(0)
    rods = [solids.moved(solids.BOX, np.roll([60, 0.4, 0.4], k), rng.normal(0, 1, 3)) for k in range(9)]
    sets = [ListedMeshes.of(shapes, "a", 1) for shapes in (solids.family("boxes", 9, rng), rods)]
    plan, found = ListedMeshes.plan(sets[:1], 2e-3), []
    for device in ("cpu", "cuda"):
        a, b = Rasterised.each([meshes.on(device, 1) for meshes in sets], plan, 2e-3, 1)
        assert b.shares.max() < 0.2
        found.append(a.costs(b, 1) / UNIT)
    assert found[1] == pytest.approx(found[0], abs=1e-3)
    assert found[1] == pytest.approx(solids.exact_matrix(*sets), abs=5e-3)
