"""From points on surfaces to a score."""

import functools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import real_data
import shapebench as sb
import solids
import surface_spoilers
from shapebench import quality
from shapebench.surfaces import geometry, placement, registration
from shapebench.surfaces.raster import rasteriser

TRUTH = solids.pebble()
QUICK = {"n_samples": 60, "rounds": 0}


@functools.cache
def key_of(inputs="meshes", n_shapes=24):
    return sb.generate(TRUTH, n_shapes=n_shapes, n_landmarks=70, inputs=inputs, rng=0)[1]


def on_true(key, i, points):
    return geometry.Locator(sb.Mesh(key.points[i], TRUTH.faces)).nearest(points)


def test_a_model_of_surfaces_has_its_faces_and_survives_a_file(tmp_path):
    assert TRUTH.sample(3).shape == (3, len(TRUTH.mean), 3)
    sb.save_model(TRUTH, tmp_path / "m.npz")
    again = sb.load_model(tmp_path / "m.npz")
    assert (again.hash, again.kind) == (TRUTH.hash, TRUTH.kind)
    assert sb.PointDistributionModel.fit([TRUTH.mean] * 2, faces=TRUTH.faces[::-1]).kind != TRUTH.kind
    with pytest.raises(sb.InputError, match=r"the mean shape: face \d+ has the indices"):
        sb.PointDistributionModel.fit(TRUTH.sample(3)[:, :50], faces=TRUTH.faces)
    with pytest.raises(sb.InputError, match="the mean shape has no volume"):
        sb.PointDistributionModel.fit(TRUTH.sample(3) * [1, 1, 0], faces=TRUTH.faces)


def test_a_model_is_at_no_distance_from_itself_however_it_is_meshed():
    faces, weights = geometry.subdivided(TRUTH.faces, TRUTH.n_landmarks)
    shapes = TRUTH.sample(30, rng=0)
    coarse = sb.PointDistributionModel.fit(shapes, faces=TRUTH.faces)
    fine = sb.PointDistributionModel.fit([weights @ shape for shape in shapes], faces=faces[:, ::-1])
    assert sb.compare(coarse, coarse, rng=0, **QUICK).distance < 1e-5
    assert sb.compare(coarse, fine, rng=0, **QUICK).distance < 2e-3


def test_the_distance_and_the_rounds_against_manifold3d():
    """Every sample of a model with no variance is its mean."""
    a, b = (sb.PointDistributionModel.fit([x] * 2, faces=TRUTH.faces) for x in TRUTH.sample(2, rng=0))
    score = sb.compare(a, b, n_samples=40, rounds=1, rng=0)
    exact = solids.exact_paired([sb.Mesh(a.mean, a.faces)], [sb.Mesh(b.mean, b.faces)])[0]
    assert (score.distance, score.delta_b, score.floor) == pytest.approx((exact, exact, 0), abs=2e-4)


def test_models_from_surfaces_are_aligned_before_they_are_compared():
    shapes, turn = solids.samples(TRUTH, 20, 0), solids.rotation(np.random.default_rng(0))
    a, b = (sb.model_from_surfaces(s) for s in (shapes, [solids.moved(m, 3, 1, turn) for m in shapes]))
    score = sb.compare(a, b, rng=0, **QUICK)
    assert score.aligned
    assert score.distance < 1e-3 < 0.2 < sb.compare(a, b, align=False, rng=0, **QUICK).distance


def test_the_warp_of_all_the_vertices_is_the_fit_of_the_vertices():
    key = sb.generate(TRUTH, n_shapes=24, n_landmarks=TRUTH.n_landmarks, rng=0)[1]
    direct = sb.PointDistributionModel.fit(key.transforms.inverse().apply(key.points), faces=TRUTH.faces)
    expected = sb.compare(TRUTH, direct, rng=0, **QUICK).distance
    assert sb.score(key.points.copy(), key, **QUICK).distance == pytest.approx(expected, abs=3e-4)


def test_the_order_of_the_landmarks_and_the_threads_do_not_matter():
    key, options = key_of(), {"n_samples": 100, "rounds": 2}
    score = sb.score(key.landmarks, key, threads=1, **options)
    assert score == sb.score(key.landmarks.copy(), key, threads=3, **options)
    assert sb.score(key.landmarks[:, ::-1], key, **options).distance == pytest.approx(score.distance, rel=0.1)
    assert (score.turned, score.out_of_order, score.landmark_errors.shape) == ((), None, (TRUTH.n_landmarks,))
    assert score.correspondence_error < 1e-9
    assert 0 < score.distance < score.spread / 2


def test_the_distance_rises_at_every_spoiling_step():
    key = sb.generate(TRUTH, n_shapes=100, n_landmarks=70, inputs="point-clouds", rng=0)[1]
    for way, distances in surface_spoilers.ladders(key, n_samples=100).items():
        assert (np.diff(distances) > 0).all(), way


def test_errors_show_which_shape_and_which_place_is_wrong():
    key = key_of()
    landmarks, radius = key.landmarks.copy(), geometry.rms_radius(TRUTH.mean)
    landmarks[5, [0, 1]] = landmarks[5, [1, 0]]
    score = sb.score(landmarks, key, **QUICK)
    first, second = (np.linalg.norm(key.points[0] - key.landmarks[0, k], axis=1).argmin() for k in (0, 1))
    miss = np.linalg.norm(TRUTH.mean[first] - TRUTH.mean[second]) / radius
    # Shape 5 misses all the other 23, and each of those misses one in 23.
    assert score.landmark_errors[[first, second]] == pytest.approx(2 * miss / 24)
    assert np.mean(score.landmark_errors > 1e-9) < 0.1
    assert score.shape_errors[5] == pytest.approx(23 * score.shape_errors[0])


def test_landmarks_that_leave_a_part_bare_have_an_error_there():
    key = key_of()
    score = sb.score(key.points[:, TRUTH.mean[:, 0].argsort()[:35].repeat(2)], key, **QUICK)
    assert score.landmark_errors[TRUTH.mean[:, 0].argmin()] < 1e-9
    assert score.landmark_errors[TRUTH.mean[:, 0].argmax()] > 0.5


def test_a_shape_whose_landmarks_are_half_a_turn_round_is_named():
    key = key_of()
    landmarks, centre = key.landmarks.copy(), key.points[7].mean(axis=0)
    axis = np.linalg.eigh(np.cov(key.points[7].T))[1][:, 2]
    landmarks[7] = on_true(key, 7, Rotation.from_rotvec(np.pi * axis).apply(landmarks[7] - centre) + centre)
    score = sb.score(landmarks, key, **QUICK)
    assert score.turned == (key.challenge.ids[7],)
    assert score.shape_errors.argmax() == 7


def test_landmarks_that_say_nothing_get_a_poor_score_and_no_error():
    key = key_of()
    first_vertices = np.array([mesh.vertices[:70] for mesh in key.challenge.surfaces])
    for landmarks in (first_vertices, key.landmarks[:, [0] * 70]):
        score = sb.score(landmarks, key, n_samples=40, rounds=1)
        assert score.distance > 2 * sb.score(key.landmarks, key, **QUICK).distance


def in_a_world_frame(landmarks):
    rng = np.random.default_rng(0)
    return np.array([(x - x.mean(axis=0)) @ solids.rotation(rng) / geometry.rms_radius(x) for x in landmarks])


def beside(landmarks, share=0.006):
    sizes = np.array(list(map(geometry.size_of, landmarks)))[:, None, None]
    return landmarks + share * sizes * np.random.default_rng(0).standard_normal(landmarks.shape)


def with_a_stray(landmarks):
    landmarks[0, 9] += 3
    return landmarks


CAUSES = {
    "It is close.*reproject": beside,
    "aligned frame.*world particles.*reproject": in_a_world_frame,
    "mirrored: they fit with their columns as -x, y, z": lambda x: x * [-1, 1, 1],
    "mirrored: they fit with their columns as z, y, x": lambda x: x[..., ::-1],
    "mirror image": lambda x: -in_a_world_frame(x),
    "RAS for LPS": lambda x: x * [-1, -1, 1],
    r"fits shape 2 \(shape3\) instead": lambda x: np.roll(x, 1, axis=0),
    "landmark 9 .* strays": with_a_stray,
    "is off its surface": lambda x: x * 1e300,
}


@pytest.mark.parametrize("cause", CAUSES)
def test_points_off_the_surface_get_their_cause(cause):
    key = key_of(n_shapes=3)
    with pytest.raises(sb.LandmarkError, match=rf"shape 0 \(shape1\).*{cause}"):
        sb.score(CAUSES[cause](key.landmarks.copy()), key, **QUICK)


@pytest.mark.parametrize("inputs", ["meshes", "point-clouds", "volumes"])
def test_reproject_takes_world_frames_and_near_misses(inputs):
    key = key_of(inputs, 4)
    size = geometry.size_of(key.points[0])
    found, miss = key.truth.kind.reproject(in_a_world_frame(key.landmarks), key, 2)
    assert abs(found - key.landmarks).max() < 0.02 * size
    assert miss < 2e-3
    assert np.array_equal(key.truth.kind.reproject(key.landmarks, key, 2)[0], key.landmarks)
    score = sb.score(beside(key.landmarks, 0.012), key, reproject=True, **QUICK)
    assert score.reprojected
    assert 0.003 < score.reprojection_miss < 0.012


REFUSALS = {
    "mirror image": lambda x: -in_a_world_frame(x),
    "another order, or were they deformed": lambda x: in_a_world_frame(np.roll(x, 1, axis=0)),
    "deformed": lambda x: in_a_world_frame(x) * [1, 1.15, 0.9],
    "takes 12 different landmarks": lambda x: x * 0,
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_reproject_refuses_what_it_cannot_be_sure_of(reason):
    key = key_of(n_shapes=4)
    with pytest.raises(sb.LandmarkError, match=reason):
        sb.score(REFUSALS[reason](key.landmarks), key, reproject=True, **QUICK)


def test_reproject_refuses_a_symmetric_shape():
    sizes = np.random.default_rng(0).normal([3, 2, 1], 0.1, (9, 1, 3))
    truth = sb.PointDistributionModel.fit(solids.BOX.vertices * sizes, faces=solids.BOX.faces)
    _, key = sb.generate(truth, n_shapes=2, n_landmarks=60, inputs="point-clouds", rng=0)
    with pytest.raises(sb.LandmarkError, match="more than one way"):
        sb.score(in_a_world_frame(key.landmarks), key, reproject=True, **QUICK)


@pytest.mark.parametrize("inputs", ["meshes", "point-clouds", "volumes"])
def test_closest_point_is_between_the_oracle_and_the_mean(inputs):
    options = {"n_shapes": 40, "n_landmarks": 70, "inputs": inputs, "rng": 0, **QUICK}
    oracle, found = (sb.evaluate(method, TRUTH, **options) for method in ("oracle", "closest-point"))
    assert oracle.distance < found.distance < found.spread
    assert 0.01 < found.correspondence_error < 0.15
    assert found.turned == ()


def test_closest_point_is_exact_on_copies_of_one_shape():
    rng, shape = np.random.default_rng(0), sb.Mesh(TRUTH.mean, TRUTH.faces)
    turns = [solids.rotation(rng) for _ in range(4)]
    found = sb.methods.get("closest-point")([solids.moved(shape, 2, turn=t) for t in turns], n_landmarks=20)
    assert np.ptp(found @ np.array(turns).mT, axis=0).max() < 0.01


def test_an_open_truth_is_capped_throughout():
    kept = solids.ball(24).vertices[TRUTH.faces, 0].max(axis=1) < 0.6
    truth = sb.PointDistributionModel.fit(TRUTH.sample(40, rng=0), faces=TRUTH.faces[kept])
    oracle, found = (
        sb.evaluate(m, truth, n_shapes=40, n_landmarks=90, rng=0, **QUICK)
        for m in ("oracle", "closest-point")
    )
    assert oracle.distance < found.distance < found.spread


def test_a_method_of_the_other_kind_is_refused_in_words():
    for method, truth in (("arc-length", TRUTH), ("closest-point", "hand")):
        with pytest.raises(sb.InputError, match=f"{method}.* is for"):
            sb.evaluate(method, truth, n_shapes=2, **QUICK)


def test_the_real_patellas_oracle_is_as_good_as_all_its_vertices():
    truth = real_data.bone("patella")
    _, key = sb.generate(truth, inputs="point-clouds", rng=0)
    direct = sb.PointDistributionModel.fit(key.transforms.inverse().apply(key.points), faces=truth.faces)
    oracle = sb.score(key.landmarks, key, n_samples=200, rounds=0).distance
    assert oracle == pytest.approx(0.016, abs=0.003)
    assert oracle == pytest.approx(
        sb.compare(truth, direct, n_samples=200, rounds=0, rng=0).distance, abs=1e-3
    )


def test_the_quality_measures_take_vertices_and_particles():
    shapes = TRUTH.sample(12, rng=0)
    options = {"max_modes": 6, "distance": "jaccard", "align": False}
    dense = quality.generalisation(shapes, faces=TRUTH.faces, **options)
    assert dense.values[-1] < 1e-3 < 0.03 < dense.values[0]
    few = shapes[:, geometry.farthest(TRUTH.mean, 70)]
    warp = {"faces": TRUTH.faces, "template": shapes[0], "anchors": few[0]}
    assert quality.generalisation(few, **warp, **options).values[0] == pytest.approx(dense.values[0], rel=0.3)
    made = quality.specificity(shapes, faces=TRUTH.faces, n_samples=20, rng=0, **options | {"max_modes": 2})
    assert (made.values > 0.02).all()
    meshes = [sb.Mesh(vertices, TRUTH.faces) for vertices in shapes]
    assert quality.compactness(meshes, align=False).values[-1] == pytest.approx(
        shapes.var(axis=0, ddof=1).sum()
    )
    assert quality.description_length(few).total > 0


def spoilt(change):
    shapes = solids.samples(TRUTH, 12, 0)
    return [sb.Mesh(change(m.vertices.copy()), m.faces) if i in (2, 7) else m for i, m in enumerate(shapes)]


def one_far(vertices):
    vertices[3] *= 3
    return vertices


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda v: v * [1, -1, 1], "mirror images"),
        (lambda v: v[np.random.default_rng(0).permutation(len(v))], "another order"),
        (one_far, "far from"),
    ],
)
def test_meshes_that_would_ruin_a_model_are_named(change, fault):
    with pytest.raises(sb.ScreeningError, match=fault) as refusal:
        sb.model_from_surfaces(spoilt(change))
    assert refusal.value.indices == (2, 7)
    with pytest.raises(sb.ScreeningError):
        quality.compactness(spoilt(change))
    others = [shape for i, shape in enumerate(spoilt(change)) if i not in (2, 7)]
    assert (
        sb.model_from_surfaces(spoilt(change), suspects="leave-out").hash
        == sb.model_from_surfaces(others).hash
    )


def test_swapped_particles_are_measured_and_not_refused():
    shapes = TRUTH.sample(12, rng=0)[:, geometry.farthest(TRUTH.mean, 100)]
    clean = quality.compactness(shapes).values[-1]
    shapes[4, [0, 1]] = shapes[4, [1, 0]]
    assert quality.compactness(shapes).values[-1] > 1.2 * clean


def test_mirrored_meshes_can_be_mirrored_back():
    mended, clean = (
        sb.model_from_surfaces(spoilt(lambda v: -v), mirror=True),
        sb.model_from_surfaces(spoilt(lambda v: v)),
    )
    assert mended.variances == pytest.approx(clean.variances)


def test_shapeworks_own_particles_lie_on_their_meshes_and_its_world_ones_can_be_put_back():
    folder = real_data.path("surfaces", "raw", "atrium")
    local, world = (
        sb.read_landmarks_3d(folder, pattern=f"*{frame}.particles") for frame in ("local", "world")
    )
    for mesh, on_mesh, aligned in zip(sb.read_surfaces(folder), local, world, strict=True):
        target, size = registration.Target(mesh), geometry.size_of(mesh.vertices)
        assert target.locator.distances(on_mesh).max() < placement.TOLERANCE * size
        assert target.locator.distances(aligned).max() > placement.MAX_MISS * size
        points = registration.standardised(aligned)
        found = registration.search(points, target, thorough=True).poses.take(slice(1)).apply(points[None])
        assert abs(found - on_mesh).max() < 1e-3 * size


def test_a_truth_of_few_modes_needs_no_very_fine_raster(monkeypatch):
    """Its samples nearly tie. The audit must not take its own references' errors for the raster's."""
    rows, rasterise = [], rasteriser.rasterise
    monkeypatch.setattr(rasteriser, "rasterise", lambda *args: rows.append(args[1].rows) or rasterise(*args))
    assert sb.measure_floor("bump-3d", rounds=1, rng=0).rounds[0] == pytest.approx(0.0033, abs=6e-4)
    assert max(rows) < 30_000
