"""What a method is given on surfaces: near the truth, and with nothing of the answer."""

import pickle

import numpy as np
import pytest
import scipy.spatial
import trimesh
from scipy.spatial.transform import Rotation

import real_data
import shapebench as sb
import solids
from shapebench.surfaces import geometry

TRUTH = solids.pebble()


def true_meshes(key):
    return [sb.Mesh(vertices, key.truth.faces) for vertices in key.points]


@pytest.mark.parametrize("name", [*sb.truths.SUITES["surfaces"], *real_data.BONES])
def test_each_surface_is_a_closed_mesh_of_its_own_near_the_true_one(name):
    truth = real_data.bone(name) if name in real_data.BONES else sb.load_model(name)
    challenge, key = sb.generate(truth, n_shapes=3, rng=0)
    assert 0 < solids.exact_paired(challenge.surfaces, true_meshes(key)).max() < 0.01
    assert len({len(mesh.faces) for mesh in challenge.surfaces}) > 1
    assert all(trimesh.Trimesh(m.vertices, m.faces, process=False).is_watertight for m in challenge.surfaces)
    assert key.landmarks.shape == (3, 512, 3)


def test_a_seed_gives_the_meshes_that_it_gave_in_version_0_6():
    """A method may answer quite differently to meshes that are only alike."""
    surfaces = sb.generate("hippocampus-3d", n_shapes=3, rng=0)[0].surfaces
    assert [len(mesh.vertices) for mesh in surfaces] == [4756, 4750, 4728]
    sums = [abs(mesh.vertices).sum() for mesh in surfaces]
    assert sums == pytest.approx([746.58411066, 448.57194598, 483.69715067], rel=1e-8)


def test_a_surface_does_not_depend_on_the_true_vertices_or_their_order():
    finer, weights = geometry.subdivided(TRUTH.faces, TRUTH.n_landmarks)
    order = np.random.default_rng(0).permutation(weights.shape[0])
    still = sb.PointDistributionModel.fit([TRUTH.mean] * 2, faces=TRUTH.faces)
    other = sb.PointDistributionModel.fit([(weights @ TRUTH.mean)[order]] * 2, faces=order.argsort()[finer])
    (a, a_key), (b, b_key) = (
        sb.generate(truth, n_shapes=2, n_landmarks=8, rng=3) for truth in (still, other)
    )
    assert np.array_equal(a.surfaces[1].faces, b.surfaces[1].faces)
    first, second = (c.surfaces[1].vertices - k.transforms.shifts[1] for c, k in ((a, a_key), (b, b_key)))
    assert first == pytest.approx(second, abs=1e-3)


def test_given_vertices_neither_gather_at_the_true_ones_nor_keep_an_order():
    challenge, key = sb.generate(TRUTH, n_shapes=40, rng=0)
    undo = key.transforms.inverse()
    firsts = [
        mesh.vertices[0] @ undo.matrices[i] + undo.shifts[i] for i, mesh in enumerate(challenge.surfaces)
    ]
    assert geometry.rms_radius(np.array(firsts)) > 0.8 * geometry.rms_radius(TRUTH.mean)
    given, true = challenge.surfaces[0], true_meshes(key)[0]
    chance = geometry.scattered(true, len(given.vertices), np.random.default_rng(0))
    gaps = [
        scipy.spatial.KDTree(true.vertices).query(points)[0].mean() for points in (given.vertices, chance)
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.05)


def test_a_challenge_holds_nothing_of_the_key_and_a_method_gets_a_copy():
    challenge, key = sb.generate(TRUTH, n_shapes=2, rng=0)
    assert challenge.kind.keywords == {}
    assert TRUTH.faces.tobytes() not in pickle.dumps(challenge)
    challenge.surfaces[0].vertices[:] = 0
    assert key.challenge.surfaces[0].vertices.any()
    with pytest.raises(ValueError, match="read-only"):
        key.challenge.surfaces[0].vertices[:] = 0


@pytest.mark.parametrize(("option", "most"), [(None, 30), (0, 0), (75, 75), (180, 180)])
def test_the_largest_rotation_is_an_option(option, most):
    _, key = sb.generate(TRUTH, n_shapes=60, inputs="point-clouds", max_rotation=option, rng=0)
    scales = np.linalg.det(key.transforms.matrices) ** (1 / 3)
    angles = np.degrees(Rotation.from_matrix(key.transforms.matrices / scales[:, None, None]).magnitude())
    assert 0.9 * most - 1e-9 <= angles.max() <= most + 1e-9
    assert 0.5 <= scales.min() < 0.6 < 1.7 < scales.max() <= 2
    assert sb.score(key.landmarks, key, n_samples=5, rounds=0).protocol.max_rotation == most


def test_curves_take_the_largest_rotation_too():
    _, key = sb.generate("bump", n_shapes=50, max_rotation=10, rng=0)
    assert 9 < abs(np.degrees(np.angle(key.transforms.matrices[:, 0] @ [1, 1j]))).max() <= 10
    with pytest.raises(sb.InputError, match="max_rotation must be a number from 0 to 180"):
        sb.generate("bump", max_rotation=181)


def test_a_far_origin_does_not_give_the_transforms_away():
    far = sb.PointDistributionModel.fit(TRUTH.sample(9, rng=0) + 1e4, faces=TRUTH.faces)
    challenge, _ = sb.generate(far, n_shapes=5, inputs="point-clouds", rng=0)
    assert abs(challenge.surfaces).max() < 20


def test_point_clouds_lie_evenly_on_the_true_surfaces():
    challenge, key = sb.generate(TRUTH, n_shapes=2, inputs="point-clouds", rng=0)
    assert challenge.surfaces.shape == (2, 4096, 3)
    for cloud, true in zip(challenge.surfaces, true_meshes(key), strict=True):
        assert geometry.Locator(true).distances(cloud).max() < 1e-5
        whole = trimesh.Trimesh(true.vertices, true.faces)
        assert np.linalg.norm(cloud.mean(axis=0) - whole.centroid) < 0.05 * geometry.rms_radius(cloud)


def test_volumes_are_the_voxels_inside():
    challenge, key = sb.generate(TRUTH, n_shapes=2, inputs="volumes", rng=0)
    for volume, true in zip(challenge.surfaces, true_meshes(key), strict=True):
        whole = trimesh.Trimesh(true.vertices, true.faces)
        assert volume.mask.sum() * volume.spacing**3 == pytest.approx(whole.volume, rel=3e-3)
        centre = volume.origin + volume.spacing * np.argwhere(volume.mask).mean(axis=0)
        assert centre == pytest.approx(whole.center_mass, abs=0.1 * volume.spacing)
        assert solids.exact_paired([volume.mesh()], [true]) < 0.04


def test_noise_has_its_stated_size_and_the_true_points_move_with_it():
    (_, clean), (challenge, noisy) = (
        sb.generate(TRUTH, n_shapes=12, noise=level, rng=0) for level in (0, 0.02)
    )
    undo = clean.transforms.inverse()
    moves = np.linalg.norm(undo.apply(noisy.points) - undo.apply(clean.points), axis=2)
    assert np.sqrt(np.mean(moves**2)) == pytest.approx(0.02 * geometry.rms_radius(TRUTH.mean), rel=0.05)
    assert sb.paired_distances(challenge.surfaces, true_meshes(noisy)).max() < 0.01
    assert sb.paired_distances(challenge.surfaces, true_meshes(clean)).min() > 0.015


@pytest.mark.parametrize("inputs", ["meshes", "point-clouds", "volumes"])
def test_a_challenge_does_not_depend_on_the_threads(inputs):
    one, three = (sb.generate(TRUTH, n_shapes=5, inputs=inputs, rng=0, threads=t)[0] for t in (1, 3))
    first, second = (c.kind.to_arrays(c.surfaces) for c in (one, three))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_a_shape_that_no_grid_can_follow_is_refused():
    foil = solids.moved(solids.BOX, [1, 1, 3e-5])
    truth = sb.PointDistributionModel.fit([foil.vertices, 1.1 * foil.vertices], faces=foil.faces)
    with pytest.raises(sb.InputError, match="too thin"):
        sb.generate(truth, n_shapes=2, rng=0)
