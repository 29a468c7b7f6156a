"""NIfTI and NRRD label maps."""

import gzip

import nibabel
import nrrd
import numpy as np
import pytest
from numpy.testing import assert_allclose as close, assert_array_equal as same

from shapebench.errors import FormatError, InputError
from shapebench.surfaces.mesh import Volume
from shapebench.surfaces.readers import label_maps
from shapebench.surfaces.readers.read import read_surfaces, read_volume_file
from shapebench.surfaces.writers import encode_volume
from surfaces.mesh_samples import volume

LABELS = np.zeros((8, 9, 10), np.int16)
LABELS[1:5, 2:7, :6] = 1  # it touches the border
LABELS[6:8, 1:4, 7:9] = 5
ORIGIN, RAS = np.array([10.0, -20, 30]), np.array([-1, -1, 1])
STEPS = {
    "plain": np.diag([0.5, 1, 2]),
    "flipped": np.diag([-0.5, 1, 2]),
    "permuted": np.diag([0.5, 1, 2])[[1, 0, 2]],
    "oblique": np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]]),
}


def save(path, voxels=LABELS, steps=STEPS["plain"], **fields):
    """In RAS, so that both formats need converting."""
    if ".nii" in path.name.lower():
        affine = np.vstack([np.vstack([steps * RAS, ORIGIN * RAS]).T, [0, 0, 0, 1]])
        data = nibabel.Nifti1Image(voxels, affine).to_bytes()
        path.write_bytes(gzip.compress(data) if path.suffix.lower() == ".gz" else data)
    else:
        directions = np.vstack([np.full((voxels.ndim - 3, 3), np.nan), steps * RAS])
        header = {"space": "right-anterior-superior", "space directions": directions}
        nrrd.write(str(path), voxels, header | {"space origin": ORIGIN * RAS} | fields)
    return path


def index_box(path, steps=STEPS["plain"], **options):
    """The corners of the box round the mesh, in voxels."""
    indices = (read_surfaces(path, **options)[0].vertices - ORIGIN) @ np.linalg.inv(steps)
    return np.round([indices.min(axis=0), indices.max(axis=0)], 4).tolist()


ONE, FIVE = [[0.5, 1.5, -0.5], [4.5, 6.5, 5.5]], [[5.5, 0.5, 6.5], [7.5, 3.5, 8.5]]
BOTH = [[0.5, 0.5, -0.5], [7.5, 6.5, 8.5]]


@pytest.mark.parametrize("name", ["Gül.nii", "Gül.NII.GZ", "Gül.seg.nrrd", "a.nhdr"])
@pytest.mark.parametrize("axes", STEPS)
def test_the_surface_lies_in_lps_and_faces_outwards(tmp_path, name, axes):
    save(tmp_path / name, steps=STEPS[axes])
    assert index_box(tmp_path, STEPS[axes]) == BOTH
    meshes = read_surfaces(tmp_path, label=1)
    assert meshes.ids == (name.partition(".")[0],)
    # The box of 4 × 5 × 6 voxels loses an eighth of one along each step of its edges, and 5/48 at corners.
    assert volume(meshes[0]) == pytest.approx(120 - 4 * (3 + 4 + 5) / 8 - 8 * 5 / 48)


def test_labels_are_picked_by_value_or_range(tmp_path):
    path = save(tmp_path / "a.nii", LABELS * np.float32(1.0000001))
    for label, box in [(1, ONE), ("5", FIVE), ("2-9", FIVE), ("1, 5", BOTH), (np.array([1, 5]), BOTH)]:
        assert index_box(path, label=label) == box
    with pytest.raises(FormatError, match=r"no label '2'.*'1', '5'"):
        read_surfaces(path, label=[1, 2])
    with pytest.raises(InputError, match="label must be"):
        read_surfaces(path, label=1.5)


def test_segments_are_picked_by_name_in_any_layer(tmp_path):
    layers = np.array([LABELS == 1, LABELS > 0], np.uint8)
    fields = {"Segment0_Name": "SKULL", "Segment1_Name": "all, joined", "Segment1_Layer": "1"}
    path = save(tmp_path / "a.seg.nrrd", layers, **fields)
    path.write_bytes(path.read_bytes().replace(b"SKULL", "Schädel".encode()))
    assert index_box(path, label="Schädel") == ONE
    assert index_box(path, label="all, joined") == index_box(path) == BOTH
    with pytest.raises(FormatError, match=r"overlap.*'Schädel'"):
        read_surfaces(path, label=1)


def test_a_nifti_in_other_units_or_without_a_place(tmp_path):
    image = nibabel.Nifti2Image(LABELS[..., None], None)
    image.header.set_zooms((1, 2, 4, 1))
    image.header.set_xyzt_units("micron")
    nibabel.save(image, tmp_path / "a.nii")
    close(read_surfaces(tmp_path)[0].vertices.max(axis=0), np.multiply(BOTH[1], [1e-3, 2e-3, 4e-3]))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd"])
@pytest.mark.parametrize(
    ("voxels", "cause"),
    [
        (0 * LABELS, "empty"),
        (LABELS / 5, "probabilities"),
        (np.where(LABELS, 1, np.nan), "NaN"),
        (LABELS - 1000, "grey-level"),
        (np.arange(720, dtype=np.int16).reshape(LABELS.shape), "grey-level"),
        (np.array([LABELS, LABELS]), "three axes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_is_no_label_map_says_why(tmp_path, name, voxels, cause):
    with pytest.raises(FormatError, match=f"{name}: .*{cause}"):
        read_surfaces(save(tmp_path / name, voxels))


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd"])
def test_a_file_that_is_cut_short_is_named(tmp_path, capfd, name):
    data = save(path := tmp_path / name).read_bytes()
    for size in [*range(5, len(data), 41), len(data) - 1]:
        path.write_bytes(data[:size])
        with pytest.raises(FormatError, match=name):
            read_surfaces(path)
    assert capfd.readouterr() == ("", "")


def test_limits_are_checked_before_the_work(tmp_path, monkeypatch):
    path = save(tmp_path / "a.nrrd")
    monkeypatch.setattr(label_maps, "MAX_FACES", 100)
    with pytest.raises(FormatError, match="about 360 faces"):
        read_surfaces(path)
    path.write_bytes(path.read_bytes().replace(b"sizes: 8 9 10", b"sizes: 8000 9000 10000"))
    with pytest.raises(FormatError, match="voxels are more than the limit"):
        read_surfaces(path)


def test_a_header_without_its_data_says_so(tmp_path):
    path = save(tmp_path / "a.nhdr")
    (tmp_path / "a.raw.gz").unlink()
    with pytest.raises(FormatError, match=r"'a\.raw\.gz'.*beside it"):
        read_surfaces(path)


def test_a_written_volume_is_read_back_exactly(tmp_path):
    written = Volume(LABELS > 0, ORIGIN / 7, 1 / 3)
    (path := tmp_path / "a.nrrd").write_bytes(data := encode_volume(written))
    header, _, voxels = data.partition(b"\n\n")
    assert b"#" not in header
    assert voxels[4:8] == bytes(4)  # where gzip would keep the time
    back = read_volume_file(path)
    same(back.mask, written.mask, strict=True)
    assert (back.origin.tolist(), back.spacing) == (written.origin.tolist(), written.spacing)
    close(read_surfaces(path)[0].vertices, written.mesh().vertices)
    with pytest.raises(FormatError, match="not cubes"):
        read_volume_file(save(path))
