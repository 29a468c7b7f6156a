"""The pieces under the surfaces' benchmark, each against a plain version of itself."""

from collections import Counter

import numpy as np
import pytest
import scipy.stats
import trimesh
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

import shapebench as sb
import solids
from rasters import unpacked
from shapebench.surfaces import geometry, rotations, warp
from shapebench.surfaces.clipping import ClippedMeshes
from shapebench.surfaces.closure import closed
from shapebench.surfaces.marching import boundary_of
from shapebench.surfaces.mesh_sets import ListedMeshes
from shapebench.surfaces.raster import casting, rasteriser
from shapebench.surfaces.raster.batches import Batch
from shapebench.surfaces.raster.grid import Grid, all_shifts, frame_of
from shapebench.surfaces.raster.voxels import Crossings
from shapebench.surfaces.raster.windings import Windings
from solids import BOX, ball, moved

PLAIN = frame_of(np.zeros(3), np.eye(3))


def checked(shape):
    return sb.Mesh.of(shape, "shape")


def ends_of(shape, grid):
    (hits,) = casting.cast(Batch([shape]), grid.repeated(1))
    return hits.ends[: hits.starts[1]]


def hits_one_by_one(shape, grid):
    """(row, whether it enters, depth) by solving for every ray and face. The shape is in the grid's frame."""
    columns, lines = grid.size
    u, v = np.meshgrid(np.arange(columns), np.arange(lines))
    shifts = all_shifts()[grid.repeated(1).layouts[0, 3] :][:lines, None]
    rays = np.column_stack([(u + shifts).ravel(), v.ravel(), np.ones(grid.rows)])
    found = []
    for corners in shape.vertices[shape.faces]:
        basis = np.column_stack([corners[:, :2], np.ones(3)])
        weights = rays @ np.linalg.inv(basis)
        for row in np.flatnonzero((weights > 0).all(axis=1)):
            found.append((row, np.linalg.det(basis) < 0, weights[row] @ corners[:, 2]))
    return np.array(sorted(found))


@pytest.mark.parametrize("stagger", [None, 0, 7])
@pytest.mark.parametrize("shape", [BOX, solids.ring()], ids=["large faces", "small faces"])
def test_the_cast_against_every_ray_and_face(shape, stagger):
    turned = moved(shape, turn=solids.rotation(np.random.default_rng(1)))
    placed = checked(moved(turned, [14, 11, 9000], [20, 16, 14000]))
    grid = Grid(PLAIN, (41, 33), 30000, stagger)
    ends = ends_of(placed, grid)
    found = np.array(sorted(zip(ends >> 17, ends >> 16 & 1, ends & 0xFFFF, strict=True)))
    expected = hits_one_by_one(placed, grid)
    assert len(found) > 300
    assert np.array_equal(found[:, 0], expected[:, 0])
    assert np.array_equal(found[:, 1], 1 - expected[:, 1]) or np.array_equal(found[:, 1], expected[:, 1])
    assert abs(np.sort(found[:, 2]) - np.sort(expected[:, 2])).max() <= 0.5001


def test_rays_through_vertices_and_edges_and_along_faces_count_once():
    cube = checked(moved(BOX, 4, 3))  # from 1 to 5
    expected = np.zeros((7, 7, 7), bool)
    expected[1:5, 1:5, 1:5] = True
    assert all(np.array_equal(Crossings(cube, (7, 7, 7), axis).inside(), expected) for axis in range(3))
    for seed in range(20):  # every vertex is on a ray
        rng = np.random.default_rng(seed)
        crumpled = checked(sb.Mesh(rng.integers(1, 7, ball().vertices.shape), ball().faces))
        ends = ends_of(crumpled, Grid(PLAIN, (8, 8), 8, None))
        assert len(ends) > 100
        assert not np.bincount(ends >> 17, 2 * (ends >> 16 & 1) - 1).any()


def test_no_ray_is_lost_on_the_finest_grid():
    """Slivers that touch the grid's far sides, where rounding could take an end off it."""
    rng, far = np.random.default_rng(0), np.array([4096, 4096, 65534])
    vertices = np.nextafter(far, 0) - rng.integers(0, 3, ball().vertices.shape) * rng.choice([1e-4, 1, 40], 3)
    vertices[::3] -= rng.random(vertices[::3].shape) * [300, 9, 60000]
    for stagger in (None, 5):
        ends = ends_of(checked(sb.Mesh(vertices, ball().faces)), Grid(PLAIN, (4096, 4096), 65534, stagger))
        rays, which = np.unique(ends >> 17, return_inverse=True)
        assert len(rays) > 500
        assert rays.max() < 4096**2
        assert (rays % 4096).min() > 3600
        assert not np.bincount(which, 2 * (ends >> 16 & 1) - 1).any()


def inside_step_by_step(ends, grid):
    """(lines, columns, steps): where the winding number is not zero."""
    changes = np.zeros((grid.rows, grid.steps + 1), int)
    np.add.at(changes, (ends >> 17, ends & 0xFFFF), 2 * (ends >> 16 & 1) - 1)
    return changes.cumsum(axis=1).reshape(grid.size[1], grid.size[0], -1) != 0


def test_the_windings_of_crumpled_meshes_against_a_count_at_every_step():
    rng, grid = np.random.default_rng(0), Grid(PLAIN, (37, 21), 200, 3)
    spheres = [ball(segments) for segments in (4, 24, 8, 16) * 3]
    shapes = [sb.Mesh(rng.uniform(0.1, [37, 21, 200], s.vertices.shape), s.faces) for s in spheres]
    inside = np.array([inside_step_by_step(ends_of(shape, grid), grid) for shape in shapes])
    windings, lengths, overlaps = Windings(grid.rows), np.empty((12, 21)), np.empty((12, 2, 21))
    for hits in casting.cast(Batch(shapes), grid.repeated(12), together=2):
        windings.overlaps(hits, overlaps[hits.part])
        found = windings.boundaries(hits, lengths[hits.part])
        for ends, expected in zip(np.split(found.ends, found.starts[1:]), inside[hits.part], strict=False):
            assert np.array_equal(inside_step_by_step(ends, grid), expected)
            by_ray = ends[np.argsort(ends >> 17, kind="stable")]
            assert np.array_equal(by_ray >> 16 & 1, np.arange(len(ends)) % 2)
    assert hits.part.start > 0
    assert np.array_equal(lengths, inside.sum(axis=(2, 3)))
    assert np.array_equal(overlaps[:, 0], lengths)
    assert np.array_equal(overlaps[1::2, 1], (inside[::2] & inside[1::2]).sum(axis=(2, 3)))


@pytest.mark.parametrize("size", [(37, 21), (64, 32), (70, 37)])  # part of a band of rays, two, and more
def test_the_spans_of_crumpled_meshes_against_a_count_at_every_step(size):
    rng, grid = np.random.default_rng(0), Grid(PLAIN, size, 40, 3)
    spheres = [ball(4), ball(8)] * 35
    corners = [np.sort(rng.uniform(0.1, [*size, 40], (2, 3)), axis=0) for _ in spheres]
    shapes = [
        sb.Mesh(rng.uniform(*c, s.vertices.shape), s.faces) for s, c in zip(spheres, corners, strict=True)
    ]
    ((spans, risks),) = rasteriser.rasterise([ListedMeshes(shapes)], grid, 2)
    assert np.isfinite(risks).all()
    for shape, ends, area in zip(shapes, unpacked(spans), spans.areas, strict=False):
        found = ((ends[..., :1] <= np.arange(41)) & (np.arange(41) < ends[..., 1:])).sum(axis=1)
        assert np.array_equal(found, inside_step_by_step(ends_of(shape, grid), grid).reshape(found.shape))
        assert area == found.sum()


def test_a_mesh_that_leaves_the_grid_or_has_too_many_spans_is_an_infinite_risk():
    slabs = solids.joined(*(moved(BOX, [8, 8, 2], [8, 8, 2 + 3 * k]) for k in range(300)))
    layered = solids.joined(*[moved(BOX, 8, 8)] * 300)  # as many walls, but one span
    shapes = [layered, moved(BOX, 8, 15), slabs]
    meshes = sb.PointDistributionModel.fit([BOX.vertices] * 2, faces=BOX.faces).kind.as_regions(
        shapes, "a", 1
    )
    ((spans, risks),) = rasteriser.rasterise([meshes], Grid(PLAIN, (16, 16), 1000, 0), 1)
    assert spans.areas[:3].tolist() == [8**3, 0, 0]
    assert np.isinf(risks).tolist() == [False, True, True]


@pytest.mark.parametrize("seed", range(12))
def test_closing_a_ruined_mesh_against_a_count_of_its_edges(seed):
    rng, ring = np.random.default_rng(seed), solids.ring()
    kept = ring.faces[rng.random(len(ring.faces)) > [0, 0.01, 0.04][seed % 3]]
    faces = np.where(rng.random((len(kept), 1)) < 0.1, kept[:, ::-1], kept)
    faces = np.concatenate([faces, faces[:5], [[0, 0, 1]]])
    soup = sb.Mesh(ring.vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3))
    whole = closed(checked(soup if seed % 2 else sb.Mesh(ring.vertices, faces)))
    walks = Counter((face[k - 1], face[k]) for face in whole.faces.tolist() for k in range(3))
    assert all(walks[b, a] == times for (a, b), times in walks.items())
    assert np.array_equal(whole.vertices[whole.faces[: len(kept)]], ring.vertices[kept])
    caps = whole.faces[len(kept) :]
    for apex in set(caps[:, 2]):
        assert whole.vertices[apex] == pytest.approx(whole.vertices[caps[caps[:, 2] == apex, 0]].mean(axis=0))


def test_nearest_points_against_every_face():
    rng = np.random.default_rng(0)
    shape = checked(sb.Mesh(rng.normal(size=(40, 3)), [rng.permutation(40)[:3] for _ in range(150)]))
    queries = rng.normal(size=(60, 3)) * rng.choice([0.5, 5], (60, 1))
    each = [
        trimesh.triangles.closest_point(shape.vertices[shape.faces], np.tile(q, (150, 1))) - q
        for q in queries
    ]
    feet = geometry.Locator(shape).feet(queries)
    assert feet.distances == pytest.approx(np.linalg.norm(each, axis=2).min(axis=1), abs=1e-9)
    assert np.linalg.norm(feet.on(shape) - queries, axis=1) == pytest.approx(feet.distances, abs=1e-12)


def test_nearest_points_on_faces_that_are_segments_or_points():
    corners = np.array([[0.0, 0, 0], [2, 0, 0], [1, 0, 0], [9, 9, 9]])
    for face in ([0, 1, 2], [0, 0, 1], [1, 0, 1], [2, 1, 0]):
        locator = geometry.Locator(checked(sb.Mesh(corners, [face, [3, 3, 3]])))
        assert locator.distances(np.array([[1.5, 3, 4], [-1, 0, 0], [9, 9, 8]])) == pytest.approx([5, 1, 1])


def test_marching_cubes_gives_a_closed_manifold_round_any_voxels():
    inside = np.random.default_rng(0).random((14, 15, 16)) < 0.5
    made = boundary_of(inside)
    as_given = trimesh.Trimesh(made.vertices, made.faces, process=False)
    assert as_given.is_watertight
    assert as_given.is_winding_consistent
    assert as_given.volume > 0
    found = Crossings(moved(made, 1, 2), (18, 19, 20), 0).inside()
    assert np.array_equal(found, np.pad(inside, 2))


def test_the_warp_is_scipys_spline_and_bears_repeated_or_flat_anchors():
    rng = np.random.default_rng(0)
    template, anchors, moves = rng.normal(size=(200, 3)), rng.normal(size=(30, 3)), rng.normal(size=(30, 3))
    expected = RBFInterpolator(anchors, moves, kernel="linear", degree=1)(template)
    assert warp.weights(template, anchors) @ moves == pytest.approx(expected, abs=1e-4)
    twice = warp.weights(template, np.concatenate([anchors, anchors])) @ np.concatenate(
        [moves + 1, moves - 1]
    )
    assert twice == pytest.approx(expected, abs=1e-4)
    for flat in (anchors * [1, 1, 0], anchors * 0):
        assert warp.weights(template, flat).sum(axis=1) == pytest.approx(1, abs=1e-6)


def test_rotations_are_uniform_up_to_their_limit():
    vectors = np.random.default_rng(0).normal(size=(5, 3))
    turns = Rotation.from_matrix(rotations.about(vectors).mT)
    assert (turns * Rotation.from_rotvec(vectors).inv()).magnitude() == pytest.approx(0, abs=1e-12)
    for most in (30, 180):
        angles = Rotation.from_matrix(
            rotations.random_rotations(3000, most, np.random.default_rng(0))
        ).magnitude()
        limit = np.radians(most)
        assert angles.max() <= limit
        assert (
            scipy.stats.kstest((angles - np.sin(angles)) / (limit - np.sin(limit)), "uniform").pvalue > 0.01
        )
    assert np.array_equal(rotations.random_rotations(2, 0, np.random.default_rng(0)), [np.eye(3)] * 2)


@pytest.mark.parametrize("n", [5, 40, 300])
def test_evenly_spread_points_lie_on_any_mesh_with_those_faces(n):
    sphere = checked(ball())
    weights = geometry.spread_evenly(sphere, n)
    other = checked(moved(ball(), [3, 1, 2], 5))
    assert geometry.Locator(other).distances(weights @ other.vertices).max() < 1e-12
    points = weights @ sphere.vertices
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(n)
    assert gaps.min() > 0.45 * np.sqrt(4 * np.pi / n)


def test_normals_point_outwards_for_either_winding():
    for shape in (ball(), solids.inside_out(ball())):
        normals, areas = geometry.vertex_normals(closed(checked(shape)))
        assert np.vecdot(normals, shape.vertices).min() > 0.99
        assert areas.sum() == pytest.approx(solids.manifold(ball()).surface_area())


@pytest.mark.parametrize("name", ["whole boxes", "hollow balls", "rings", "cones", "far parts"])
@pytest.mark.parametrize("turned", [False, True])
def test_a_clipped_mesh_is_its_intersection_with_the_box(name, turned):
    """Upright, the sides of whole boxes lie in the planes that cut them."""
    rng = np.random.default_rng(0)
    turn = solids.rotation(rng) if turned else np.eye(3)
    shapes, box = solids.family(name, 6, rng), np.array([[-0.7, -2, -0.2], [3, 2, 5]])
    window = solids.manifold(moved(BOX, box[1] - box[0], box.mean(axis=0), turn.T))
    shapes = [shape for shape in shapes if (solids.manifold(shape) ^ window).volume()]
    expected = [solids.mesh_of(solids.manifold(shape) ^ window) for shape in shapes]
    assert len(shapes) > 1
    parts = list(ClippedMeshes(ListedMeshes.of(shapes, "a", 1), frame_of(np.zeros(3), turn), box))
    for part, exact in zip(parts, expected, strict=True):
        volumes = [np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 for mesh in (part, exact)]
        assert volumes[0] == pytest.approx(volumes[1], abs=1e-9)
        placed = part.vertices @ turn
        assert placed == pytest.approx(placed.clip(*box), abs=1e-12)
    assert ListedMeshes(parts).paired(ListedMeshes.of(expected, "b", 1), 1).max() < 1e-3


def test_clipping_leaves_a_mesh_within_the_box_alone_and_nothing_of_one_outside():
    shapes = ListedMeshes.of([ball(), moved(ball(), 1, 9)], "a", 1)
    parts = ClippedMeshes(shapes, PLAIN, np.array([[-2.0] * 3, [2] * 3]))
    assert next(iter(parts)) is shapes.meshes[0]
    assert parts.paired(shapes, 1).tolist() == [0, 1]
