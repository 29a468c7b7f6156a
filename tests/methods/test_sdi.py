import numpy as np
import pytest
import shapely
from scipy import optimize

from methods.method_cases import assert_well_placed, lumps
from shapebench import methods
from shapebench.curves import polylines, preshapes
from shapebench.curves.methods import sdi, sliding
from shapebench.curves.methods.contour_set import ContourSet

both_kinds = pytest.mark.parametrize("closed", [True, False], ids=["closed", "open"])


def test_the_bending_matrix_is_the_corner_of_the_splines_inverse():
    points = np.random.default_rng(0).standard_normal((9, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    affine = np.column_stack([np.ones(9), points])
    system = np.block([[distances**2 * np.log(distances + np.eye(9)), affine], [affine.T, np.zeros((3, 3))]])
    found = sliding.bending_matrix(polylines.as_complex(points))
    assert found == pytest.approx(np.linalg.inv(system)[:9, :9], abs=1e-9)


def problem(closed, n=6, m=16):
    contours = ContourSet.of(lumps(n, closed, n_points=1000), closed=closed)
    start = np.tile(contours.even(m), (n, 1))
    bending = sliding.bending_matrix(contours.trace(start)[0][0])

    def energies(positions, rows=None):
        z = contours.trace(positions, rows)[0]
        return np.einsum("ij,jk,ik->i", z.conj(), bending, z).real

    return contours, start, bending, energies


@both_kinds
def test_no_iteration_raises_any_shapes_energy(closed):
    contours, start, bending, energies = problem(closed, n=70)
    history = [
        energies(sliding.slide(contours, start, bending, floor=0.005, ceiling=1, iterations=k, tolerance=0))
        for k in range(8)
    ]
    assert np.diff(history, axis=0).max() <= 1e-12
    assert history[-1].sum() < 0.7 * history[0].sum()


@both_kinds
@pytest.mark.parametrize("floor", [0.005, 0.055], ids=["free", "constrained"])
def test_sliding_ends_where_a_general_constrained_solver_gains_little(closed, floor):
    contours, start, bending, energies = problem(closed)
    slid = sliding.slide(contours, start, bending, floor=floor, ceiling=1, iterations=100, tolerance=1e-6)
    assert sliding.gaps(slid, closed).min() >= floor * (1 - 1e-5)
    for i in range(1, len(slid)):
        rules = [{"type": "ineq", "fun": lambda s: sliding.gaps(s, closed) - floor}]
        rules += [] if closed else [{"type": "eq", "fun": lambda s: s[[0, -1]] - [0, 1]}]
        best = optimize.minimize(
            lambda s, i=i: energies(s[None], np.array([i]))[0] / energies(slid)[i], slid[i], constraints=rules
        )
        assert best.fun > 0.95


@both_kinds
def test_affine_images_of_the_template_get_the_images_of_its_landmarks(closed):
    shape = lumps(1, closed, n_points=1000)[0]
    maps = np.array([np.eye(2), [[1.2, 0], [0, 0.9]], [[1, 0.2], [0, 1]]])
    landmarks = methods.get("sdi", template=0)(shape @ maps, closed=closed, n_landmarks=24)
    assert np.abs(landmarks - landmarks[0] @ maps).max() < 0.01


def test_the_template_is_the_medoid():
    contours = ContourSet.of(lumps(15, False), closed=False)
    z = preshapes.of(contours.landmarks(np.tile(contours.even(64), (15, 1))))
    assert sdi.medoid(contours) == (1 - np.abs(z @ z.conj().T) ** 2).sum(axis=1).argmin()


def test_side_errors_add_up_to_the_area_that_the_polygon_misses():
    angles = np.arange(720) * np.pi / 360
    ellipse = np.column_stack([2 * np.cos(angles), np.sin(angles)])
    contours = ContourSet.of([ellipse], closed=True)
    starts = contours.even(12)[None]
    missed = 1 - shapely.Polygon(contours.landmarks(starts)[0]).area / shapely.Polygon(ellipse).area
    assert sliding.shape_errors(contours, starts)[0] == pytest.approx(missed, rel=0.1)


@both_kinds
@pytest.mark.parametrize("growth", [0, 0.25, 1])
def test_insertion_and_deletion_fit_the_contour_better_than_even_spacing(closed, growth):
    contours = np.tile(lumps(1, closed), (2, 1, 1))
    errors = []
    for method in (methods.get("sdi", growth=growth), methods.get("arc-length")):
        landmarks = method(contours, closed=closed, n_landmarks=24)
        assert_well_placed(landmarks, contours, closed, 24)
        errors.append(shapely.Polygon(landmarks[0]).symmetric_difference(shapely.Polygon(contours[0])).area)
    assert errors[0] < errors[1]


def test_sliding_keeps_the_error_of_area_under_its_ceiling():
    contours, start, bending, _ = problem(True, n=30)
    before = sliding.shape_errors(contours, start)
    free, held = (
        sliding.slide(contours, start, bending, floor=0.005, ceiling=ceiling, iterations=30, tolerance=0)
        for ceiling in (1, 0)
    )
    assert (sliding.shape_errors(contours, free) > before).any()
    assert (sliding.shape_errors(contours, held) <= before).all()
