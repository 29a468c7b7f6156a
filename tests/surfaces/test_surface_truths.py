"""The built-in surfaces. benchmarks/experiments/surface_truths.py prints the measures defined here."""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

import real_data
import shapebench as sb
from shapebench import alignment, truths
from shapebench.truths.generators import generated

# Published scores name these hashes. A truth that has to change gets a new name.
HASHES = {
    "bump-3d": "d7d584885ba49a2787c3585cbaf771f1e009594cb48f6866fb027fc223bbe5a1",
    "hippocampus-3d": "49a65fc923e13646715a7ddb60c4b2b5047f1d93271e7e2e4a52e8693aa9f832",
    "femur-3d": "b3a2dc65577aab3ea2ce05262e20a9364529bd7f1c2ae9df5e16a4b08e5b9654",
    "vertebra-3d": "ddbc391c1e00bbd862ccacbfa84c10a57eceed05c2c5c2929d6c37e1d660b1be",
}
REAL_BONES = ("talus", "patella", "femur", "child_hip")

every_truth = pytest.mark.parametrize("name", HASHES)


class Variation(NamedTuple):
    """Of meshes in correspondence, after Procrustes alignment."""

    deviation: float  # the rms distance of a vertex from its mean, as a share of the rms radius
    n_modes: int  # for 95% of the variance
    from_mean: float  # mean Jaccard distances
    between: float
    proportions: np.ndarray  # of the mean shape


def meshes(shapes, faces):
    return [sb.Mesh(vertices, faces) for vertices in shapes]


def variation(shapes, faces):
    aligned = alignment.align(np.asarray(shapes, float))
    model, solids = sb.PointDistributionModel.fit(aligned, faces=faces), meshes(aligned, faces)
    mean = sb.Mesh(model.mean, faces)
    return Variation(
        np.sqrt(model.variances.sum()),
        model.n_modes(0.95),
        sb.paired_distances(solids, [mean] * len(solids), threads=1).mean(),
        sb.paired_distances(solids[:-1], solids[1:], threads=1).mean(),
        proportions(mean),
    )


def real_variation(name):
    with np.load(real_data.path("surfaces", f"{name}.npz")) as file:
        return variation(file["vertices"], file["faces"])


def volume(vertices, faces):
    return np.linalg.det(vertices[faces]).sum() / 6


def on_principal_axes(mesh):
    """The solid about its centroid, with its longest axis first and an rms radius of 1."""
    corners = mesh.vertices[mesh.faces]  # each face makes a tetrahedron with the origin
    shares, sums = np.linalg.det(corners), corners.sum(axis=1)
    shares /= shares.sum()
    centroid = shares @ sums / 4
    moments = np.tensordot(shares, corners.mT @ corners + sums[:, :, None] * sums[:, None], 1) / 20
    variances, axes = np.linalg.eigh(moments - np.outer(centroid, centroid))
    return sb.Mesh((mesh.vertices - centroid) @ axes[:, ::-1] / np.sqrt(variances.sum()), mesh.faces)


def proportions(mesh):
    """Width and thickness as shares of the length."""
    length, *others = np.ptp(on_principal_axes(mesh).vertices, axis=0)
    return np.array(others) / length


def without_correspondence(solids):
    """The mean Jaccard distance between solids that are aligned by their moments, and their proportions.

    An axis has no direction, and left and right may be mixed, so each pair takes the best of eight flips.
    """
    solids = [on_principal_axes(solid) for solid in solids]
    distances = [
        sb.paired_distances(solids[:-1], [sb.Mesh(s.vertices * flip, s.faces) for s in solids[1:]], threads=1)
        for flip in itertools.product((1, -1), repeat=3)
    ]
    return np.min(distances, axis=0).mean(), np.mean([proportions(solid) for solid in solids], axis=0)


def real_hippocampi(count):
    nibabel = pytest.importorskip("nibabel")
    files = sorted(real_data.path("surfaces", "raw", "hippocampus").glob("*.nii.gz"))[:count]
    return [sb.Volume(nibabel.load(file).get_fdata() > 0, np.zeros(3), 1.0).mesh() for file in files]


def crosses_itself(vertices, faces):
    """Whether an edge passes through a triangle that it shares no vertex with."""
    edges = np.column_stack([faces.ravel(), np.roll(faces, 1, axis=1).ravel()])
    edges = edges[edges[:, 0] < edges[:, 1]]
    boxes = [(part.min(axis=1), part.max(axis=1)) for part in (vertices[edges], vertices[faces])]
    trees = [KDTree((low + high) / 2) for low, high in boxes]
    reach = sum((high - low).max() for low, high in boxes) / 2
    pairs = trees[0].sparse_distance_matrix(trees[1], reach, p=np.inf, output_type="ndarray")
    i, j = pairs["i"], pairs["j"]
    overlap = ((boxes[0][0][i] <= boxes[1][1][j]) & (boxes[1][0][j] <= boxes[0][1][i])).all(axis=1)
    edges, faces = edges[i[overlap]], faces[j[overlap]]
    apart = (edges[:, :, None] != faces[:, None]).all(axis=(1, 2))
    (p, q), (a, b, c) = vertices[edges[apart].T], vertices[faces[apart].T]

    def side(first, second, third, point):
        """Of the plane through three points. Within round-off of the plane is on neither side."""
        height = np.vecdot(np.cross(second - first, third - first), point - first)
        return np.sign(height) * (np.abs(height) > 1e-9 * reach**3)

    through_plane = side(a, b, c, p) * side(a, b, c, q) < 0
    within = np.abs(side(p, q, a, b) + side(p, q, b, c) + side(p, q, c, a)) == 3
    return bool((through_plane & within).any())


def test_the_suite_holds_the_four_truths():
    assert truths.SUITES["surfaces"] == tuple(HASHES)
    assert len({truths.description(name) for name in HASHES}) == len(HASHES)


@every_truth
def test_the_file_is_frozen_and_small(name):
    assert sb.load_model(name).hash == HASHES[name]
    assert Path(truths.package(name).__path__[0], f"{name}.npz").stat().st_size < 450_000


@every_truth
def test_the_generator_gives_the_frozen_model(name):
    made, frozen = generated(name), sb.load_model(name)
    np.testing.assert_array_equal(made.faces, frozen.faces)
    np.testing.assert_allclose(made.mean, frozen.mean, rtol=0, atol=1e-10)
    np.testing.assert_allclose(made.modes, frozen.modes, rtol=0, atol=1e-8)
    np.testing.assert_allclose(made.variances, frozen.variances, rtol=1e-8)


@every_truth
def test_the_mesh_is_one_closed_surface_of_the_right_genus(name):
    model = sb.load_model(name)
    starts, ends = model.faces.ravel(), np.roll(model.faces, 1, axis=1).ravel()
    edges = sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(model.n_landmarks,) * 2)
    assert edges.max() == 1  # each edge is run through once in each direction
    assert (edges != edges.T).nnz == 0
    assert sparse.csgraph.connected_components(edges)[0] == 1
    assert model.n_landmarks - edges.nnz / 2 + len(model.faces) == (0 if name == "vertebra-3d" else 2)


@every_truth
def test_the_mean_has_no_slivers(name):
    model = sb.load_model(name)
    sides = model.mean[model.faces] - model.mean[np.roll(model.faces, 1, axis=1)]
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    assert np.degrees(np.arccos(-np.vecdot(sides, np.roll(sides, 1, axis=1)))).min() > 12


@every_truth
def test_samples_face_outwards_and_do_not_cross_themselves(name):
    model = sb.load_model(name)
    shapes = model.sample(300, rng=0)
    assert min(volume(shape, model.faces) for shape in shapes) > 0.4 * volume(model.mean, model.faces) > 0
    assert not any(crosses_itself(shape, model.faces) for shape in shapes[:10])


def test_a_bump_whose_top_is_pushed_through_the_floor_crosses_itself():
    model = sb.load_model("bump-3d")
    vertices = model.mean * (1, 1, 0.1)
    assert not crosses_itself(vertices, model.faces)
    vertices[np.argmax(vertices[:, 2])] = (0.01, 0.02, -0.2)
    assert crosses_itself(vertices, model.faces)


@every_truth
def test_the_nearest_vertex_is_often_not_the_corresponding_one(name):
    model = sb.load_model(name)
    nearest = np.array([KDTree(shape).query(model.mean)[1] for shape in model.sample(20, rng=0)])
    assert np.mean(nearest != np.arange(model.n_landmarks)) > 0.2


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("hippocampus-3d", (1, -1, 1)),  # the tip of the tail
        ("femur-3d", (1, 0, 1)),  # the head
        ("vertebra-3d", (1, 0, 0)),  # the tips of a transverse process and of the spinous one
        ("vertebra-3d", (0, -1, 0)),
    ],
)
def test_a_vertex_stays_on_its_feature_as_that_moves(name, direction):
    model = sb.load_model(name)
    reaches = model.sample(200, rng=0) @ direction
    tips = reaches[:, np.argmax(model.mean @ direction)]
    assert np.mean(reaches.max(axis=1) - tips) < 0.15 * tips.std()


def test_bump_is_a_fixed_box_under_a_sliding_hemisphere():
    model = sb.load_model("bump-3d")
    shapes = model.sample(2000, rng=0)
    x, y, z = model.mean.T
    box = (z < -1e-9) | np.isclose(np.abs(x), 1.8) | np.isclose(np.abs(y), 1.5)
    assert np.abs(shapes[:, box] - model.mean[box]).max() < 1e-12
    assert np.abs(shapes[..., 2] - z).max() < 1e-12
    centres = shapes[:, np.argmax(z)] - (0, 0, 0.6)
    np.testing.assert_allclose(np.linalg.norm(shapes[:, z > 1e-9] - centres[:, None], axis=2), 0.6)
    assert centres.std(axis=0) == pytest.approx((0.24, 0.18, 0), abs=0.01)


def test_no_turn_or_mirror_maps_the_box_onto_itself():
    model = sb.load_model("bump-3d")
    flipped = meshes(model.mean * np.array([[(-1, 1, 1)], [(1, -1, 1)], [(-1, -1, 1)]]), model.faces)
    assert sb.paired_distances(flipped, meshes([model.mean] * 3, model.faces), threads=1).min() > 0.1


def test_the_femur_varies_as_real_femurs_do():
    real, model = real_variation("femur"), sb.load_model("femur-3d")
    found = variation(model.sample(60, rng=0), model.faces)
    assert abs(found.n_modes - real.n_modes) <= 3
    for measure in ("deviation", "from_mean", "between", "proportions"):
        assert getattr(found, measure) == pytest.approx(getattr(real, measure), rel=0.15), measure


def test_the_vertebra_varies_within_the_range_of_real_bones():
    real, model = [real_variation(name) for name in REAL_BONES], sb.load_model("vertebra-3d")
    found = variation(model.sample(60, rng=0), model.faces)
    for measure in ("deviation", "n_modes", "from_mean", "between"):
        values = [getattr(bone, measure) for bone in real]
        assert min(values) <= getattr(found, measure) <= max(values), measure


def test_the_hippocampus_varies_as_real_label_maps_do():
    real, model = without_correspondence(real_hippocampi(20)), sb.load_model("hippocampus-3d")
    found = without_correspondence(meshes(model.sample(20, rng=0), model.faces))
    assert np.hstack(found) == pytest.approx(np.hstack(real), rel=0.2)
