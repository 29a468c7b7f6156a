"""Mesh files and folders of them, read and written."""

import codecs
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from shapebench.errors import FormatError, InputError, MissingExtraError
from shapebench.io.formats.base import Unreadable
from shapebench.surfaces.mesh import MAX_FACES, Mesh
from shapebench.surfaces.readers import read
from shapebench.surfaces.readers.read import SUFFIXES, holds_surfaces, read_mesh_file, read_surfaces
from shapebench.surfaces.readers.vtk_process import VtkProcess
from shapebench.surfaces.writers import encode_mesh
from surfaces import mesh_samples as samples
from surfaces.mesh_samples import POLYGONS, TRIANGLES, VERTICES, VOLUME, volume


@pytest.fixture(autouse=True)
def _nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def written(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def refusal(path, **options):
    with pytest.raises(FormatError) as caught:
        read_surfaces(path, **options)
    assert str(caught.value).count(str(path)) == 1
    return str(caught.value)


@pytest.mark.parametrize("name", samples.INDEXED)
def test_vertices_keep_their_order_and_polygons_become_triangles(tmp_path, name):
    write, suffix = samples.INDEXED[name], name[-4:].upper()
    written(tmp_path, f"Maß 2{suffix}", write(TRIANGLES))
    written(tmp_path, f"Maß 10{suffix}", write(POLYGONS))
    if name in samples.TEXT:
        written(tmp_path, f"骨{suffix}", codecs.BOM_UTF8 + write(POLYGONS).replace(b"\n", b"\r\n") + b"\r\n")
    meshes = read_surfaces(tmp_path)
    assert meshes.ids[:2] == ("Maß 2", "Maß 10")
    same(meshes[0].faces, TRIANGLES)
    for mesh in meshes:
        same(mesh.vertices, VERTICES)
        assert (len(mesh.faces), volume(mesh)) == (14, pytest.approx(VOLUME))


@pytest.mark.parametrize("name", ["text.ply", "little.ply", "a.obj", "a.off", "text.vtk"])
def test_polygons_of_many_corners_are_covered(tmp_path, name):
    (mesh,) = read_surfaces(written(tmp_path, name, samples.INDEXED[name]([[0, 1, 5, 8, 4]] * 2)))
    assert sorted(mesh.faces.tolist()) == sorted([[0, 1, 5], [0, 5, 8], [0, 8, 4]] * 2)


def test_a_strips_triangles_all_face_one_way(tmp_path):
    strip = samples.vtk_text([[4, 0, 5, 1, 6, 2]], keyword="TRIANGLE_STRIPS")
    same(
        read_surfaces(written(tmp_path, "a.vtk", strip))[0].faces,
        [[4, 0, 5], [5, 0, 1], [5, 1, 6], [6, 1, 2]],
    )


def test_an_obj_is_not_split_by_its_normals_textures_or_groups(tmp_path):
    text = (
        "mtllib a.mtl\no one\nv 9 9 9 1 0 0\nv 0 0 0\nv 1 0 0\nv 0 1 0 # apex\nvt 0 0\nvt 1 1\nvn 0 0 1\n"
        "usemtl red\nf -1/1/1 -2/2/1 -3/1/1\ng two\nv\t0 0 1\nusemtl blue\nf 2//1 3//1 \\\n 5//1\nl 1 2\n"
    )
    (mesh,) = read_surfaces(written(tmp_path, "a.obj", text.encode()))
    same(mesh.vertices, [[9, 9, 9], [0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    same(mesh.faces, [[3, 2, 1], [1, 2, 4]])


@pytest.mark.parametrize("last", ["v 1/2 0 0", "v 1 2", "f 1 2 2.5", "f 1 2 /3", "f 1 2 0", "f 1/1 2/2"])
def test_a_faulty_line_of_an_obj_is_named(last, tmp_path):
    text = f'g "one\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n{last}\n'
    assert "line 6" in refusal(written(tmp_path, "a.obj", text.encode()))


@pytest.mark.parametrize("name", samples.STL)
def test_stl_files_in_correspondence_stay_so(tmp_path, name):
    shapes = [VERTICES, -VERTICES[:, ::-1]]
    for number, shape in enumerate(shapes):
        written(tmp_path, f"{number}.stl", samples.STL[name](TRIANGLES, shape))
    order = list(dict.fromkeys(np.ravel(TRIANGLES)))
    for mesh, shape in zip(read_surfaces(tmp_path), shapes, strict=True):
        same(mesh.vertices, shape[order])
        same(mesh.vertices[mesh.faces], shape[TRIANGLES])


def test_the_solids_of_a_text_stl_are_one_mesh(tmp_path):
    text = (samples.stl_text(TRIANGLES[:5]) + samples.stl_text(TRIANGLES[5:])).replace(b"\n", b"\r\n")
    text = text.replace(b"normal 0", b"normal -1.#IND", 1)  # as Windows prints NaN
    (mesh,) = read_surfaces(written(tmp_path, "a.stl", codecs.BOM_UTF8 + text.upper()))
    same(mesh.vertices[mesh.faces], VERTICES[TRIANGLES])


@pytest.mark.parametrize("name", [*samples.BINARY, *samples.STL, *sorted(samples.TEXT.keys() - {"a.obj"})])
def test_a_file_that_is_cut_short_gives_no_partial_mesh(tmp_path, name):
    """OBJ is left out, as it declares no size."""
    data = (samples.INDEXED | samples.STL)[name](TRIANGLES if name in samples.STL else POLYGONS)
    sizes = [len(data) // 2] if name.startswith(("little", "big")) else range(20, len(data) - 20, 7)
    # The files share one process for VTK, which would take long to start for each.
    with VtkProcess() as vtk:
        for size in [*sizes, len(data) - 20, len(data) - (20 if name.endswith(("vtp", "vtu", "stl")) else 3)]:
            with pytest.raises(FormatError, match=name):
                read._read_file(written(tmp_path, name, data[:size]), [], vtk)


def test_a_crash_of_vtks_reader_is_an_error():
    with VtkProcess() as vtk:
        same(vtk.read(samples.vtk_text(TRIANGLES), ".vtk").faces, TRIANGLES)
        vtk._process.kill()
        with pytest.raises(ValueError, match="stopped"):
            vtk.read(samples.vtk_text(TRIANGLES), ".vtk")


@pytest.mark.parametrize("count", [b"2", b"4", b"-3", b"900000000"])
def test_a_wrong_count_of_corners_is_refused(tmp_path, count):
    data = samples.vtk_text(TRIANGLES).replace(b"\n3 4 5 8\n", b"\n" + count + b" 4 5 8\n")
    assert "damaged" in refusal(written(tmp_path, "a.vtk", data))


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".npz", ".gltf"])
def test_an_empty_or_foreign_file_is_named(tmp_path, suffix):
    assert "empty" in refusal(written(tmp_path, f"a{suffix}", b""))
    assert refusal(written(tmp_path, f"a{suffix}", bytes(range(256)) * 4))


@pytest.mark.parametrize("name", ["text.ply", "a.obj", "a.off", "text.vtk", "a.vtp"])
def test_bad_values_are_named(tmp_path, name):
    write, spoilt = samples.INDEXED[name], VERTICES.copy()
    spoilt[3, 1] = np.nan
    message = refusal(written(tmp_path, name, write(TRIANGLES, spoilt)))
    assert "(NaN or inf) at point 3" in message or "Error reading ascii" in message  # as VTK 9.3 has it
    message = refusal(written(tmp_path, name, write([*TRIANGLES, [0, 1, 9]])))
    assert "outside the range" in message or f"shape '{name[:-4]}': face 14" in message


@pytest.mark.parametrize(
    ("name", "count"),
    [("text.ply", b"face "), ("a.off", b"\n9 "), ("text.vtk", b"POLYGONS "), ("a.vtp", b'Polys="')],
)
def test_too_many_faces_are_refused_from_the_header(tmp_path, name, count):
    data = samples.INDEXED[name](TRIANGLES).replace(count + b"14", count + b"%d" % (MAX_FACES + 1))
    assert "2,000,001 faces, and the limit is 2,000,000" in refusal(written(tmp_path, name, data))


def test_a_vtk_file_that_is_no_surface_says_what_it_is(tmp_path):
    assert "tetrahedra" in refusal(written(tmp_path, "a.vtk", samples.vtk_grid([[0, 1, 3, 4]], [10])))
    image = b"# vtk DataFile Version 3.0\nmask\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 1 1 1\n"
    assert "an image" in refusal(written(tmp_path, "a.vtk", image))
    with VtkProcess() as vtk, pytest.raises(Unreadable, match="solid"):
        vtk.read(samples.vtk_grid([list(range(8))], [12]), ".vtk")


def test_an_npz_holds_meshes_in_correspondence(tmp_path):
    path, stack = tmp_path / "set.npz", np.array([VERTICES, 2 * VERTICES])
    np.savez(path, vertices=stack, faces=TRIANGLES, ids=["b", "a"])
    meshes = read_surfaces(path)
    same([mesh.vertices for mesh in meshes], stack)
    assert meshes.ids == ("b", "a")
    np.savez(path, vertices=VERTICES, faces=TRIANGLES)
    assert read_surfaces(path).ids == ("set",)
    stack[1, 4] = np.inf
    for arrays, cause in [
        ({"vertices": stack}, "shape '2' has a non-finite value"),
        ({"vertices": VERTICES.T}, "must have shape"),
        ({"vertices": np.array([VERTICES, None], object)}, "pickled"),
        ({"faces": np.add(TRIANGLES, 1)}, "count from 0"),
        ({"ids": ["a", "b"]}, "2 ids for 1"),
        ({"vertices": stack[[0, 0]], "ids": ["a", "a"]}, "more than one shape has the id 'a'"),
    ]:
        np.savez(path, **{"vertices": VERTICES, "faces": TRIANGLES} | arrays)
        assert cause in refusal(path)


def test_what_lies_beside_the_meshes_is_passed_over(tmp_path):
    for name in (
        "a_local.particles",
        "a.swproj",
        "challenge.txt",
        "a.mtl",
        "README.md",
        "._a.obj",
        "model.h5",
    ):
        written(tmp_path, name, b"1 2 3\n")
    np.savez(tmp_path / "challenge.npz", ids=["a"])
    assert not holds_surfaces(tmp_path)
    written(tmp_path, "a.obj", samples.obj(POLYGONS))
    assert holds_surfaces(tmp_path)
    assert not holds_surfaces(tmp_path, "*.particles")
    assert read_surfaces(tmp_path).ids == ("a",)
    written(tmp_path, "b.off", samples.off(POLYGONS))
    assert "'*.obj', '*.off'" in refusal(tmp_path)
    assert read_surfaces(tmp_path, pattern="*.off").ids == ("b",)
    assert "no file whose name ends in" in refusal(tmp_path, pattern="*.mtl")
    assert "applies to a folder" in refusal(tmp_path / "b.off", pattern="*")
    assert "applies to a label map" in refusal(tmp_path / "b.off", label=1)


def test_arrays_are_told_apart_and_read_without_the_extra(tmp_path):
    np.savez(tmp_path / "meshes.npz", vertices=VERTICES, faces=TRIANGLES)
    np.savez(tmp_path / "model.npz", mean=VERTICES, faces=TRIANGLES)
    written(tmp_path, "broken.npz", b"PK")
    names = ("meshes.npz", "model.npz", "broken.npz", "absent.npz", "a.csv", "a.NII.GZ")
    assert [holds_surfaces(tmp_path / name) for name in names] == [True, False, False, False, False, True]
    script = (
        "import sys; from shapebench.surfaces.readers.read import *; holds_surfaces(sys.argv[1]); "
        "read_surfaces(sys.argv[1]); "
        "print({'vtkmodules', 'trimesh', 'nibabel', 'nrrd', 'h5py'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "meshes.npz"], text=True)
    assert printed.strip() == "set()"


@pytest.mark.parametrize(
    ("module", "name"), [("trimesh.exchange.ply", "little.ply"), ("vtkmodules.vtkCommonCore", "a.vtp")]
)
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match='"surfaces" extra'):
        read_surfaces(written(tmp_path, name, samples.INDEXED[name](TRIANGLES)))


@pytest.mark.parametrize(("suffix", "precision"), [(".ply", np.float32), (".vtp", np.float64)])
@pytest.mark.parametrize("n_faces", [14, 3, 0])
def test_a_written_mesh_is_read_back(tmp_path, suffix, precision, n_faces):
    mesh = Mesh(VERTICES / 7, np.array(TRIANGLES, np.int32)[:n_faces])
    path = written(tmp_path, f"a{suffix}", encode_mesh(mesh, suffix))
    assert encode_mesh(mesh.copy(), suffix) == path.read_bytes()
    back = read_mesh_file(path)
    same(back.vertices, mesh.vertices.astype(precision), strict=precision is np.float64)
    same(back.faces, mesh.faces, strict=True)
    if not n_faces:
        assert "9 points and no faces" in refusal(path)


def test_a_vtp_carries_values_at_its_vertices():
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    mesh, values = Mesh(VERTICES, np.array(TRIANGLES)), {"Δ mode 1": VERTICES / 3, "error": np.arange(9) / 7}
    data = encode_mesh(mesh, ".vtp", values)
    assert ElementTree.fromstring(data).find(".//PointData").get("Scalars") == "error"
    reader = vtkXMLPolyDataReader()
    reader.ReadFromInputStringOn()
    reader.SetInputString(data.decode())
    reader.Update()
    for name, expected in values.items():
        same(vtk_to_numpy(reader.GetOutput().GetPointData().GetArray(name)), expected)
    with pytest.raises(InputError, match="each of 9 vertices"):
        encode_mesh(mesh, ".vtp", {"error": [1, 2]})
    with pytest.raises(InputError, match="must not hold <"):
        encode_mesh(mesh, ".vtp", {"error < 1": np.arange(9)})
    with pytest.raises(InputError, match=r"only to a \.vtp"):
        encode_mesh(mesh, ".ply", values)
