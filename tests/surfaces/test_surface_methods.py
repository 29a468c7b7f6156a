"""`template` and `particles`, and the parts that they share."""

import functools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import shapebench as sb
import solids
from shapebench import alignment
from shapebench.surfaces import geometry, oriented
from shapebench.surfaces.methods import deformation, particles, posing

METHODS = ["template", "particles"]


@functools.cache
def key_of(truth="femur-3d", n_shapes=12, max_rotation=180, **options):
    return sb.generate(
        truth, n_shapes=n_shapes, n_landmarks=200, max_rotation=max_rotation, rng=3, **options
    )[1]


def placed(name, key, **options):
    return sb.methods.get(name)(key.challenge.surfaces, n_landmarks=key.challenge.n_landmarks, **options)


def scored(landmarks, key):
    return sb.score(landmarks, key, n_samples=20, rounds=0)


@functools.cache
def baseline(**options):
    key = key_of(max_rotation=30, **options)
    return scored(placed("closest-point", key), key).correspondence_error


@pytest.mark.parametrize("name", METHODS)
def test_in_any_rotation_it_halves_the_baselines_error_at_any_thread_count(name):
    shares = []
    landmarks = placed(name, key_of(), threads=2, progress=shares.append)
    score = scored(landmarks, key_of())
    assert score.turned == ()
    assert score.correspondence_error < 0.6 * baseline()
    assert (len(shares) > 20, shares == sorted(shares), shares[-1]) == (True, True, 1)
    assert np.array_equal(landmarks, placed(name, key_of(), threads=1))


@pytest.mark.parametrize(("name", "inputs"), [("template", "point-clouds"), ("particles", "volumes")])
def test_clouds_and_volumes(name, inputs):
    key = key_of("hippocampus-3d", 6, inputs=inputs)
    score = scored(placed(name, key), key)
    assert score.turned == ()
    assert score.correspondence_error < 0.08  # the baseline's is 0.11


@pytest.mark.parametrize("name", METHODS)
def test_an_interruption_stops_it_at_once(name):
    shares = []

    def interrupt(share):
        shares.append(share)
        if share > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        placed(name, key_of(n_shapes=3), threads=1, progress=interrupt)
    assert sum(share > 0.4 for share in shares) == 1


@pytest.mark.parametrize(
    ("name", "copies", "m"), [("template", 1, 3), ("template", 3, 1100), ("particles", 3, 40)]
)
def test_copies_of_a_box_get_the_same_landmarks(name, copies, m):
    """Its twelve faces are flat, and it fits itself in four poses. It keeps the one that it came in."""
    box = solids.mesh_of(solids.manifold3d.Manifold.cube((3, 2, 1)))
    landmarks = sb.methods.get(name)([solids.moved(box, 1e-3, 50.0)] * copies, n_landmarks=m)
    assert len(np.unique(landmarks[0], axis=0)) == m
    assert np.ptp(landmarks, axis=0).max() < 1e-6
    assert geometry.Locator(box).distances((landmarks[0] - 50) * 1e3).max() < 1e-8


@pytest.mark.parametrize("name", METHODS)
def test_bad_input_is_named(name):
    method, good = sb.methods.get(name), key_of().challenge.surfaces[0]
    for surfaces, options, message in (
        ([good, np.ones((9, 3))], {}, r"surfaces\[1\] has no extent"),
        ([good, sb.Mesh(good.vertices * np.nan, good.faces)], {}, r"surfaces\[1\]"),
        ([], {}, "number of surfaces"),
        ([good], {"iterations": -1}, "iterations"),
    ):
        with pytest.raises(sb.InputError, match=message):
            method(surfaces, n_landmarks=8, **options)


@pytest.mark.parametrize("p", [1, 7, 64, 700])
def test_the_nearest_oriented_point_against_all_pairs(p):
    rng = np.random.default_rng(p)
    points, queries = (rng.standard_normal((3, count, 6), np.float32) for count in (p, 90))
    weights = np.repeat([1, 0.3], 3)
    expected = [b * p + cdist(queries[b] * weights, points[b] * weights).argmin(axis=1) for b in range(3)]
    assert np.array_equal(oriented.nearest(points, queries, 0.3), expected)


@pytest.mark.parametrize("form", ["mesh", "inside out", "open", "cloud"])
def test_samples_are_even_and_face_outwards(form):
    ball = solids.mesh_of(solids.manifold3d.Manifold.sphere(5, 64))
    bowl = sb.Mesh(ball.vertices, ball.faces[ball.vertices[ball.faces, 2].max(axis=1) < 3])
    shapes = {"mesh": ball, "inside out": solids.inside_out(ball), "open": bowl, "cloud": ball.vertices}
    shape = shapes[form] if form == "cloud" else sb.Mesh.of(shapes[form], form)
    (points,) = oriented.moved(*oriented.sampled(shape, 2048))
    assert np.linalg.norm(points[:, :3], axis=1) == pytest.approx(5, abs=0.03)
    assert np.vecdot(points[:, :3] / 5, points[:, 3:]).min() > 0.97
    if form == "mesh":  # a sphere's area is uniform in z
        assert np.sort(points[::8, 2]) == pytest.approx(np.linspace(-5, 5, 256), abs=0.5)


def test_the_solver_against_dense_least_squares(monkeypatch):
    monkeypatch.setattr(deformation, "_SOLVER_STEPS", 40)
    posed = posing.posed(key_of(n_shapes=3).challenge.surfaces, 1)
    points = np.ascontiguousarray(posed.samples[0, ::64])
    template = deformation.Template.of(points, fields := deformation.smooth_fields(points[:, :3]))
    (solver,) = deformation.Solver.each(
        template, [deformation.Stage(1e-2, 0.2, 0.05, 1)], np.eye(3 * len(fields)), 1
    )
    start = 0.02 * np.random.default_rng(0).standard_normal((2, 3, len(fields)), np.float32)
    springs, pulls = solver.springs(template.deformed(start), posed.samples[1:])
    for b, found in enumerate(solver.refined(start, posed.samples[1:])):
        hessian = np.einsum("cdp,kp,lp->ckdl", springs[b], fields, fields).reshape(found.size, -1)
        slope = (pulls[b] @ fields.T - 1e-2 * start[b]).ravel()
        step = np.linalg.solve(hessian + 1e-2 * np.eye(found.size), slope)
        assert (found - start[b]).ravel() == pytest.approx(step, abs=1e-3 * abs(step).max())


def test_a_deformed_template_has_the_deformed_surfaces_normals():
    ball = solids.mesh_of(solids.manifold3d.Manifold.sphere(1, 64))
    points = oriented.sampled(sb.Mesh.of(ball, "ball"), 1024)[0]
    matrix = np.array([[1.3, 0.3, 0], [0, 0.8, 0.2], [0, 0, 1]], np.float32)
    template = deformation.Template.of(points, np.ascontiguousarray(points[:, :3].T))
    (found,) = template.deformed((matrix - np.eye(3, dtype=np.float32))[None])
    expected = geometry.unit(points[:, 3:] @ np.linalg.inv(matrix))
    assert np.vecdot(found[:, 3:], expected).min() > 0.995 > np.median(np.vecdot(points[:, 3:], expected))


def test_the_step_is_the_determinants_gradient():
    rng = np.random.default_rng(0)
    places = alignment.align(rng.standard_normal((10, 3)) + 0.1 * rng.standard_normal((7, 10, 3)))
    alpha = 0.05 * np.square(places - places.mean(axis=0)).sum()

    def cost(shapes):
        offsets = (shapes - shapes.mean(axis=0)).reshape(7, -1)
        return np.linalg.slogdet(offsets.T @ offsets + alpha * np.eye(30))[1] / 2

    nudges = 1e-6 * np.eye(places.size).reshape(-1, *places.shape)
    slopes = np.array([cost(places + nudge) - cost(places - nudge) for nudge in nudges]) / 2e-6
    assert particles.compacting(places, 0.05, None)[0].ravel() == pytest.approx(-alpha * slopes, abs=1e-4)


def test_particles_spread_and_the_determinant_falls():
    """From points that are bunched alike on every surface, and jittered on each."""
    posed, rng = posing.posed(key_of("hippocampus-3d", 6).challenge.surfaces, 1), np.random.default_rng(0)
    start = np.tile(posed.samples[0, rng.choice(posing.SAMPLES, 150, replace=False)], (6, 1, 1))
    start[..., :3] += 0.02 * rng.standard_normal((6, 150, 3))
    start = oriented.landed(start, posed.samples)

    def after(alpha, spreading):
        return particles.optimised(start, posed, np.full(20, alpha), spreading, 1, lambda share: None)[
            ..., :3
        ]

    def gaps(points):
        return np.mean([np.sort(cdist(shape, shape))[:, 1] for shape in points])

    def determinant(points):
        aligned = alignment.align(points.astype(float)).reshape(6, -1)
        return np.log(np.linalg.svd(aligned - aligned.mean(axis=0))[1][:5] ** 2).sum()

    assert gaps(after(1e-9, 0.3)) > 1.3 * gaps(start[..., :3])
    assert determinant(after(1e-2, 0)) < determinant(start[..., :3]) - 1
