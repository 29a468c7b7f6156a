import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from shapebench import InputError, PointDistributionModel, alignment, quality
from shapebench.curves import splines
from shapebench.quality.downdating import projections

MEASURES = [
    quality.compactness,
    quality.generalisation,
    lambda *args, **options: quality.specificity(*args, **{"n_samples": 50, "rng": 0} | options),
]


def blobs(n, m=10, n_modes=6, seed=0):
    rng = np.random.default_rng(seed)
    angles = np.arange(m) * 2 * np.pi / m
    waves = np.cos(np.outer(np.arange(1, n_modes + 1), angles) + np.arange(n_modes)[:, None])
    radii = 1 + (rng.standard_normal((n, n_modes)) * 0.1 / np.arange(1, n_modes + 1)) @ waves
    return radii[..., None] * np.column_stack([1.5 * np.cos(angles), np.sin(angles)])


def refitted_reconstructions(shapes, n_modes):
    """The slow twin: a model fitted afresh without each shape."""
    vectors = shapes.reshape(len(shapes), -1)
    for i, vector in enumerate(vectors):
        others = np.delete(vectors, i, axis=0)
        mean = others.mean(axis=0)
        _, sizes, axes = np.linalg.svd(others - mean, full_matrices=False)
        axes = axes[sizes > 1e-9][:n_modes]
        yield (mean + axes.T @ (axes @ (vector - mean))).reshape(-1, 2)


def shapely_distance(a, b, closed):
    a, b = (shapely.Polygon(splines.outline(points, closed=closed)) for points in (a, b))
    return 1 - a.intersection(b).area / a.union(b).area


def test_compactness_sums_the_models_variances():
    shapes = blobs(40)
    curve = quality.compactness(shapes, max_modes=5)
    model = PointDistributionModel.fit(alignment.align(shapes), closed=True)
    assert curve.modes.tolist() == [1, 2, 3, 4, 5]
    assert curve.values == pytest.approx(np.cumsum(model.variances)[:5])


@pytest.mark.parametrize("measure", MEASURES[:2])
def test_standard_errors_match_the_spread_over_independent_sets(measure):
    curves = [measure(blobs(100, seed=seed), max_modes=2) for seed in range(80)]
    spread = np.std([curve.values for curve in curves], axis=0, ddof=1)
    assert np.mean([curve.standard_errors for curve in curves], axis=0) == pytest.approx(spread, rel=0.25)


@pytest.mark.parametrize("n", [2, 3, 6, 30])
def test_generalisation_equals_refitting_without_each_shape(n):
    shapes = blobs(n)
    curve = quality.generalisation(shapes, max_modes=8, align=False)
    assert len(curve.modes) == min(n - 1, 8)
    for k, value, error in zip(curve.modes, curve.values, curve.standard_errors, strict=True):
        misses = np.linalg.norm(shapes - list(refitted_reconstructions(shapes, k)), axis=(1, 2))
        assert (value, error) == pytest.approx((misses.mean(), misses.std(ddof=1) / np.sqrt(n)), abs=1e-9)


SPECTRA = {
    "falling": 0.7 ** np.arange(12),
    "steep": 10.0 ** -np.arange(0, 24, 2.5),
    "flat": 1 - 1e-3 * np.arange(12),
    "tied": np.array([1, 1, 1, 0.5, 0.5, 0.1, 0, 0]),
}


@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
@pytest.mark.parametrize("name", SPECTRA)
def test_the_modes_without_a_shape_are_those_of_a_decomposition(name, scale):
    scatter, rng = SPECTRA[name], np.random.default_rng(0)
    sizes = rng.choice([1, 1, 1, 1e-4, 1e-9, 1e-30, 0], (200, len(scatter)))
    z = rng.uniform(-1, 1, sizes.shape) * sizes * np.sqrt(scatter / len(scatter))
    found = projections(scatter * scale**2, z * scale, len(scatter)) / scale
    for own, rows in zip(z, found.swapaxes(0, 1), strict=True):
        values, axes = np.linalg.eigh(np.diag(scatter) - np.outer(own, own))
        axes = (axes * (values > 1e-12)).T[::-1]
        # A decomposition cannot tell apart the eigenvectors of values that are all but equal.
        settled = np.append(-np.diff(values[::-1]) > 1e-6, True)
        expected = np.cumsum((axes @ own)[:, None] * axes, axis=0)
        assert np.abs(rows.cumsum(axis=0) - expected)[settled].max() < 1e-10


def test_a_direction_that_only_the_left_out_shape_has_is_never_rebuilt():
    shapes = np.tile(blobs(1), (5, 1, 1))
    shapes[0, 3, 1] += 1
    values = quality.generalisation(shapes, align=False).values
    assert values == pytest.approx([0.2] * 4)


@pytest.mark.parametrize("closed", [True, False])
def test_generalisation_by_jaccard_distance_agrees_with_shapely(closed):
    shapes = blobs(12)
    curve = quality.generalisation(shapes, max_modes=3, align=False, distance="jaccard", closed=closed)
    for k, value in zip(curve.modes, curve.values, strict=True):
        pairs = zip(shapes, refitted_reconstructions(shapes, k), strict=True)
        assert value == pytest.approx(np.mean([shapely_distance(a, b, closed) for a, b in pairs]), abs=1e-6)


def truncated_samples(shapes, n_modes, n_samples):
    model = PointDistributionModel.fit(shapes, closed=True)
    scores = np.random.default_rng(5).standard_normal((n_samples, n_modes)) * np.sqrt(
        model.variances[:n_modes]
    )
    return model.mean + np.tensordot(scores, model.modes[:n_modes], 1)


def test_specificity_agrees_with_plain_sampling():
    shapes = blobs(25)
    curve = quality.specificity(shapes, max_modes=4, align=False, n_samples=20000, rng=0)
    for k, value, error in zip(curve.modes, curve.values, curve.standard_errors, strict=True):
        nearest = cdist(truncated_samples(shapes, k, 20000).reshape(20000, -1), shapes.reshape(25, -1)).min(1)
        assert value == pytest.approx(nearest.mean(), abs=5 * error)
        assert error == pytest.approx(nearest.std() / np.sqrt(20000), rel=0.1)


def test_specificity_by_jaccard_distance_agrees_with_shapely():
    shapes = blobs(6)
    options = {"align": False, "distance": "jaccard", "closed": True, "threads": 1}
    curve = quality.specificity(shapes, max_modes=2, n_samples=2000, rng=0, **options)
    nearest = [min(shapely_distance(a, b, True) for b in shapes) for a in truncated_samples(shapes, 2, 150)]
    assert curve.values[1] == pytest.approx(np.mean(nearest), abs=3.5 * np.std(nearest) / np.sqrt(150))


def test_sliding_along_the_contour_counts_by_landmarks_but_not_by_jaccard_distance():
    rng = np.random.default_rng(0)
    angles = (np.arange(40) + rng.uniform(-0.3, 0.3, (15, 40))) * 2 * np.pi / 40
    circles = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    by_points = quality.generalisation(circles, max_modes=1).values[0]
    by_overlap = quality.generalisation(circles, max_modes=1, distance="jaccard", closed=True).values[0]
    assert by_overlap < by_points / 2


@pytest.mark.parametrize("measure", MEASURES)
def test_alignment_removes_each_shapes_frame(measure):
    shapes, rng = blobs(20), np.random.default_rng(1)
    z = shapes @ [1, 1j] + rng.normal(0, 9, (20, 1))
    z *= 10 ** rng.uniform(-9, 9, (20, 1)) * np.exp(7j * rng.random((20, 1)))
    assert measure(np.stack([z.real, z.imag], axis=-1)).values == pytest.approx(measure(shapes).values)


@pytest.mark.parametrize("measure", MEASURES)
def test_identical_shapes_score_zero(measure):
    curve = measure(np.tile(blobs(1), (4, 1, 1)))
    assert curve.values.tolist() == curve.standard_errors.tolist() == [0, 0, 0]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("landmarks", "options", "message"),
    [
        (blobs(1), {}, "at least 2 shapes"),
        ([blobs(1)[0], blobs(1, m=9)[0]], {}, "same number of landmarks"),
        (blobs(3) * np.nan, {}, "non-finite"),
        (np.ones((3, 5, 2)), {}, "no extent"),
        (blobs(3), {"max_modes": 0}, "max_modes"),
        (blobs(3), {"align": "no"}, "align"),
    ],
)
def test_bad_input_is_named(measure, landmarks, options, message):
    with pytest.raises(InputError, match=message):
        measure(landmarks, **options)


@pytest.mark.parametrize("measure", MEASURES[1:])
def test_the_distance_is_checked(measure):
    with pytest.raises(InputError, match="needs closed"):
        measure(blobs(3), distance="jaccard")
    with pytest.raises(InputError, match="'landmark' or 'jaccard'"):
        measure(blobs(3), distance="dice")
