"""The adapters for surfaces, against the real packages."""

import importlib.util
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import shapebench as sb
from shapebench.surfaces.geometry import Locator, rms_radius, scattered

trimesh = pytest.importorskip("trimesh")

PACKAGES = {"trimesh-nricp": "rtree", "pycpd-3d": "pycpd"}
TINY = {"trimesh-nricp": {"n_vertices": 150}, "pycpd-3d": {"n_points": 768, "max_iterations": 40}}


@pytest.fixture(params=PACKAGES)
def adapter(request):
    if not importlib.util.find_spec(PACKAGES[request.param]):
        pytest.skip(f"{PACKAGES[request.param]} is not installed")
    method = sb.methods.get(request.param, **TINY[request.param])
    return lambda shapes, threads=1, **more: sb.methods.call(
        method, shapes, n_landmarks=40, rng=None, threads=threads, **more
    )


def pebble(bend=0.0):
    """It has no symmetry. Its vertices correspond, whatever the bend."""
    ball = trimesh.creation.icosphere(2)
    x, y, z = ball.vertices.T
    width = 1 + 0.35 * x
    return sb.Mesh(
        np.column_stack([2 * x, width * y + (0.5 + bend) * x**2, 0.6 * z + 0.4 * x * y]), ball.faces
    )


def miss(landmarks, meshes):
    """Of the second mesh's landmarks, from the true partners of the first's, in rms radii."""
    partners = Locator(meshes[0]).feet(landmarks[0]).on(meshes[1])
    return np.linalg.norm(landmarks[1] - partners, axis=1).mean() / rms_radius(meshes[1].vertices)


def test_a_bend_is_followed_better_than_by_nearest_points_and_nothing_is_printed(adapter, capfd, recwarn):
    meshes, shares = [pebble(), pebble(0.5)], []
    found = adapter(meshes, progress=shares.append)
    assert miss(found, meshes) < miss(sb.methods.get("closest-point")(meshes, n_landmarks=40), meshes)
    assert (
        max(Locator(mesh).distances(points).max() for mesh, points in zip(meshes, found, strict=True)) < 1e-9
    )
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert capfd.readouterr() == ("", "")
    assert not recwarn
    assert np.array_equal(found, adapter(meshes, threads=2))


def test_pose_size_and_winding_change_nothing_and_a_cloud_may_be_among_the_meshes(adapter):
    mesh, turn = pebble(), 300 * Rotation.from_rotvec([1.0, -2.0, 1.5]).as_matrix()
    other = sb.Mesh(mesh.vertices @ turn + 1e4, mesh.faces[:, ::-1])
    found = adapter([mesh, other, scattered(mesh, 1500, np.random.default_rng(0))])
    assert miss(found, [mesh, sb.Mesh(other.vertices, mesh.faces)]) < 0.08  # the two are sampled apart
    assert np.linalg.norm(found[2] - found[0], axis=1).mean() < 0.12


def test_volumes_are_taken(adapter):
    x, y, z = np.mgrid[-1:1:14j, -1:1:10j, -1:1:8j]
    mask = np.pad(x**2 + (y - 0.4 * x**2) ** 2 / (1 + 0.5 * x) + (z + 0.3 * x * y) ** 2 < 0.7, 1)
    found = adapter([sb.Volume(mask, (0, 0, 0), 1.0), sb.Volume(mask, (5, 0, 0), 2.0)])
    assert found[1] == pytest.approx(2 * found[0] + [5, 0, 0], abs=0.3)


def test_ctrl_c_is_heard_between_shapes(adapter):
    shares = []

    def interrupt(share):
        shares.append(share)
        if share > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapter([pebble()] * 3, progress=interrupt)
    assert shares[-1] < 0.4


def test_only_pycpd_works_on_clouds_alone(adapter, request):
    clouds = np.array([scattered(pebble(), 400, np.random.default_rng(0))] * 2)
    if request.node.callspec.id == "trimesh-nricp":
        with pytest.raises(sb.InputError, match=r"point clouds alone.*pycpd-3d"):
            adapter(clouds)
    else:
        assert np.allclose(*adapter(clouds))


@pytest.mark.parametrize(("name", "package"), PACKAGES.items())
def test_a_missing_package_names_the_extra(name, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(sb.MissingExtraError, match=f'{name} needs {package}.*"adapters" extra'):
        sb.methods.get(name)([pebble()] * 2, n_landmarks=8)


@pytest.mark.parametrize(("name", "option"), [("trimesh-nricp", "stiffness"), ("pycpd-3d", "beta")])
def test_a_bad_option_is_named(name, option):
    with pytest.raises(sb.InputError, match=option):
        sb.methods.get(name, **{option: -1})([pebble()] * 2, n_landmarks=8)


@pytest.mark.parametrize(
    ("name", "truth", "twin"), [("pycpd", "bump-3d", "pycpd-3d"), ("pycpd-3d", "hand", "pycpd")]
)
def test_an_adapter_on_the_wrong_kind_names_its_twin(name, truth, twin):
    with pytest.raises(sb.InputError, match=f"use {twin}$"):
        sb.run_study(truth, name)
