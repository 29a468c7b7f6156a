import numpy as np
import pytest
import scipy.linalg
import scipy.spatial
from scipy.stats import special_ortho_group

import figures
from shapebench import alignment

dimensions = pytest.mark.parametrize("d", [2, 3])


def similarities(n, d, rng):
    rotations = special_ortho_group.rvs(d, n, random_state=rng)
    return alignment.Similarities(rotations * rng.uniform(0.5, 2, (n, 1, 1)), rng.normal(size=(n, d)))


@dimensions
def test_transforms_apply_compose_and_invert_as_matrices_do(d):
    rng = np.random.default_rng(0)
    first, second, shapes = similarities(9, d, rng), similarities(9, d, rng), rng.normal(size=(9, 5, d))
    moved = first.apply(shapes)
    assert moved == pytest.approx(shapes @ first.matrices + first.shifts[:, None])
    assert first.inverse().apply(moved) == pytest.approx(shapes, abs=1e-13)
    assert first.then(second).apply(shapes) == pytest.approx(second.apply(moved))


@dimensions
def test_the_best_rotation_is_scipys_where_that_does_not_mirror(d):
    rng = np.random.default_rng(1)
    reference, *shapes = alignment.preshapes(rng.normal(size=(40, 6, d)))
    rotations, fits = alignment.best_rotations(np.array(shapes), reference)
    assert np.linalg.det(rotations) == pytest.approx(1)
    assert fits == pytest.approx(np.einsum("nij,ij->n", shapes @ rotations, reference))
    rivals = special_ortho_group.rvs(d, 2000, random_state=rng)
    for shape, rotation, fit in zip(shapes, rotations, fits, strict=True):
        assert fit >= np.einsum("nij,ij->n", shape @ rivals, reference).max()
        if np.linalg.det(theirs := scipy.linalg.orthogonal_procrustes(shape, reference)[0]) > 0:
            assert rotation == pytest.approx(theirs)


@dimensions
def test_alignment_removes_similarities_but_never_mirrors(d):
    rng = np.random.default_rng(2)
    shape = rng.normal(size=(20, d))
    moved = similarities(5, d, rng).apply(np.array([shape] * 5))
    aligned = alignment.align(np.array([*moved, shape * [-1, 1, 1][:d]]))
    assert np.ptp(aligned[:5], axis=0).max() < 1e-12
    assert np.linalg.det(aligned[0].T @ shape) > 0 > np.linalg.det(aligned[5].T @ shape)


@pytest.mark.parametrize("reversed_ones", [0, 1, 8])
def test_the_mean_in_the_plane_is_the_leading_eigenvector(reversed_ones):
    shapes = np.array([figures.regular(48), *figures.family("blobs", 29, 0)])
    shapes[:reversed_ones] = shapes[:reversed_ones, ::-1]  # a reversed circle is orthogonal to a circle
    shapes = alignment.preshapes(shapes)
    z = shapes @ [1, 1j]
    expected = np.linalg.eigh(z.T @ z.conj())[1][:, -1]
    assert abs(np.vdot(expected, alignment.mean_shape(shapes) @ [1, 1j])) == pytest.approx(1, abs=1e-12)


@dimensions
def test_the_diameter_is_the_greatest_distance(d):
    points = 1e6 + np.random.default_rng(3).normal(size=(700, d))
    assert alignment.diameter(points) == pytest.approx(scipy.spatial.distance.pdist(points).max())
