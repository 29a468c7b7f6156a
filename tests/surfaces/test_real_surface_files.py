"""Other programs' files, against the figures that VTK, trimesh and SimpleITK give for them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose as close
from scipy.spatial import KDTree

import real_data
from shapebench.surfaces.readers import images, label_maps
from shapebench.surfaces.readers.landmarks import read_landmarks_3d
from shapebench.surfaces.readers.read import read_surfaces
from shapebench.surfaces.readers.statismo import read_statismo
from surfaces.mesh_samples import volume

FEMUR = (1622, 3240, (-38.9987, 6.8613, -206.1598), 480_661)
EPICARDIUM = (2502, 4864, (26.249, 28.9452, -85.2875), None)
MESHES = {
    "femur_binary.stl": FEMUR,
    "femur_statismo.h5": FEMUR,
    "talus_amira_ascii.ply": (20_002, 40_000, (-1.2463, -42.2793, -87.0817), 23_387),
    "talus_ascii.vtp": (99, 194, (-0.0175, -0.0058, -0.0017), 2.1198e-5),
    "epicardium.obj": EPICARDIUM,
    "epicardium_5.1_ascii.vtk": EPICARDIUM,
    "bone.off": (5128, 9999, (-0.0423, -0.0042, -0.0963), None),
}


def sample(name):
    return real_data.path("surfaces", "formats", name)


@pytest.mark.parametrize("name", MESHES)
def test_meshes(name):
    n_vertices, n_faces, first, enclosed = MESHES[name]
    (mesh,) = read_surfaces(sample(name))
    assert (len(mesh.vertices), len(mesh.faces)) == (n_vertices, n_faces)
    close(mesh.vertices[0], first, atol=1e-4)
    assert enclosed is None or volume(mesh) == pytest.approx(enclosed, rel=5e-5)


@pytest.mark.parametrize(
    ("name", "n_voxels", "first", "enclosed"),
    [
        ("kidney_permuted_axes.nii.gz", 120_247, (135.7422, 295.8984, -124.0), 458_706),
        ("chest_flipped_axes.seg.nrrd", 238_413, (-29.326, 149.3647, -340.25), 22_132_959),
    ],
)
def test_label_maps(name, n_voxels, first, enclosed):
    image = (images.read_nifti if ".nii" in name else images.read_nrrd)(sample(name))
    voxels = np.argwhere(label_maps.mask_of(image, []).T)[:, ::-1]  # in the order of the file
    assert len(voxels) == n_voxels
    close(image.origin + voxels[0] @ image.steps, first, atol=1e-4)
    assert n_voxels * abs(np.linalg.det(image.steps)) == pytest.approx(enclosed, abs=1)
    assert volume(read_surfaces(sample(name))[0]) == pytest.approx(enclosed, rel=1e-3)  # less its corners


def test_a_segment_by_its_name():
    path = sample("chest_flipped_axes.seg.nrrd")
    close(read_surfaces(path, label="ribs")[0], read_surfaces(path, label=1)[0])


def test_a_scalismo_model():
    model = read_statismo(sample("femur_statismo.h5"))
    assert model.modes.shape == (51, 1622, 3)
    close(model.mean[0], FEMUR[2], atol=1e-4)


def test_landmarks():
    ras, lps = (read_landmarks_3d(sample(name)) for name in ("gorilla_ras.fcsv", "gorilla_lps.mrk.json"))
    close(ras, lps)
    assert (len(ras[0]), ras[0][0].tolist()) == (41, [-111.987, -312.757, -148.078])
    trilobites = read_landmarks_3d(sample("trilobite_3d_lm.tps"))
    assert np.shape(trilobites) == (144, 21, 3)
    assert (trilobites.ids[0], trilobites[0][0].tolist()) == ("Pf-001", [10.0, 10.228, 9.978])


def test_shapeworks_particles_lie_on_their_meshes():
    folder = real_data.path("surfaces", "raw", "atrium")
    meshes, particles = read_surfaces(folder), read_landmarks_3d(folder)
    assert np.shape(particles) == (4, 128, 3)
    for mesh, points in zip(meshes, particles, strict=True):
        assert KDTree(mesh.vertices).query(points)[0].max() < 1.5


@pytest.mark.parametrize(
    ("name", "pattern", "count", "volumes"),
    [("talus", None, 27, (2e4, 6e4)), ("hippocampus", "*_00?.nii.gz", 6, (2e3, 5e3))],
)
def test_folders_as_users_have_them(name, pattern, count, volumes):
    meshes = read_surfaces(real_data.path("surfaces", "raw", name), pattern=pattern)
    assert len(meshes) == count
    assert all(volumes[0] < volume(mesh) < volumes[1] for mesh in meshes)
