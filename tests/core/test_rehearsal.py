"""Fitting a rough plan to its matching."""

import numpy as np
import pytest

import figures
import solids
from shapebench._types import UNIT
from shapebench.curves.polygons import PolygonSet
from shapebench.overlap import audit, matching
from shapebench.overlap.approximate import ApproximateCosts, RasterCache
from shapebench.overlap.rehearsal import rehearsed
from shapebench.surfaces.mesh import Mesh
from shapebench.surfaces.mesh_sets import ListedMeshes
from shapebench.surfaces.raster import rasteriser

N = 512
NOISE = matching.target_noise(N)


def rehearse(plan, sets, n=N, noise=NOISE):
    return rehearsed(plan, lambda count: [side.pilots(count) for side in sets], n, noise)


def scribbles(seed):
    return PolygonSet.of(np.random.default_rng(seed).normal(size=(N, 30, 2)), "a")


@pytest.mark.parametrize("misjudged", [0.4, 1, 3])
def test_a_misjudged_plan_ends_with_about_the_noise_that_was_wanted(misjudged):
    sets = [scribbles(0), scribbles(1)]
    plan = rehearse(PolygonSet.plan([side.pilots() for side in sets], misjudged * NOISE), sets)
    costs = ApproximateCosts(*map(RasterCache, sets), plan, NOISE, 1)
    solution = costs.solve(1)
    errors = solution.costs / UNIT - costs.a.paired(costs.b.take(solution.columns), 1)
    assert 0.55 < errors.std() / NOISE < 1.25
    assert audit.audit(costs, solution, 1)[1] <= 1


def test_a_larger_set_has_closer_choices_and_gets_a_finer_raster():
    sets = [scribbles(0), scribbles(1)]
    plan = PolygonSet.plan([side.pilots() for side in sets], 1e-3)
    assert rehearse(plan, sets, 10**6, 1e-3).rows > 1.3 * rehearse(plan, sets, N, 1e-3).rows


def test_sound_shapes_are_not_rehearsed():
    plan = PolygonSet.plan([PolygonSet.of(figures.family("blobs", 6, 0), "a")], NOISE)
    assert rehearsed(plan, lambda count: pytest.fail("it took a sample"), N, NOISE) is plan


def test_a_plan_stays_if_its_raster_does_not_show_the_shapes():
    plan = PolygonSet.plan([scribbles(0).pilots()], NOISE)
    specks = PolygonSet.of(1e-3 * np.random.default_rng(0).normal(size=(N, 30, 2)), "a")
    assert plan.is_rough
    assert rehearse(plan, [specks, specks]) is plan


def test_the_misleading_noise_of_meshes_is_the_rasters_own():
    """Against references that are many times finer. Most of a crumpled mesh's error is its whole column's."""
    rng, ball, every = np.random.default_rng(0), solids.ball(8), np.arange(12)
    a = ListedMeshes([solids.moved(ball, rng.uniform(0.97, 1.03, 3)) for _ in every])
    b = ListedMeshes([Mesh(0.7 * rng.normal(size=ball.vertices.shape), ball.faces) for _ in every])
    costs = ApproximateCosts(RasterCache(a), RasterCache(b), ListedMeshes.plan([a, b], 4e-3), 4e-3, 1)
    fine = ApproximateCosts(RasterCache(a), RasterCache(b), costs.plan.finer(16), 4e-3, 1)
    errors = costs.among(every, every) / UNIT - fine.among(every, every) / UNIT
    assert 0.9 < audit.misleading_noise(costs, every, every, 1) / audit.unshared(errors) < 1.4


def test_crumpled_meshes_are_cast_once_though_one_reaches_beyond_the_pilots(monkeypatch):
    rng, ball, counts, rasterise = np.random.default_rng(0), solids.ball(24), [], rasteriser.rasterise
    a, b = ([Mesh(rng.random(ball.vertices.shape), ball.faces) for _ in range(20)] for _ in "ab")
    b[0] = solids.moved(b[0], 1.6)
    sets = [ListedMeshes(a), ListedMeshes(b)]
    plan = ListedMeshes.plan([side.pilots() for side in sets], 5e-4)
    assert plan.is_rough
    assert np.isinf(rasterise(sets, plan.grid, 1)[1][1][0])
    monkeypatch.setattr(rasteriser, "rasterise", lambda *args: counts.append(1) or rasterise(*args))
    ApproximateCosts(*map(RasterCache, sets), plan, 5e-4, 1)
    assert len(counts) == 1
