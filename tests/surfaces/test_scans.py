"""From raw scans to a true model."""

import functools

import numpy as np
import pytest

import real_data
import scan_ruins
import shapebench as sb
import solids
from shapebench.findings import keyword
from shapebench.surfaces import carrying, geometry, scans, screening, topology, truncation
from shapebench.surfaces.closure import closed

Manifold = solids.manifold3d.Manifold


@functools.cache
def femurs():
    return scan_ruins.scans("femur-3d", 8, 0)


def screened(meshes, mirror=False, suspects="refuse"):
    return scans.screened(meshes, mirror=mirror, suspects=suspects, spell=keyword, threads=2)


def test_ruined_scans_give_the_model_of_their_true_vertices():
    key = sb.generate("femur-3d", n_shapes=9, max_rotation=180, rng=1)[1]
    meshes = list(key.challenge.surfaces)
    meshes[1], meshes[4] = scan_ruins.mirrored(meshes[1]), scan_ruins.with_a_speck(meshes[4])
    meshes[8] = scan_ruins.another_structure(meshes[8])
    model = sb.model_from_surfaces(meshes, mirror=True, suspects="leave-out", n_landmarks=256)
    true = sb.model_from_surfaces([sb.Mesh(points, key.truth.faces) for points in key.points[:8]])
    assert (model.made_by, true.made_by, len(model.modes)) == ("template", None, 7)
    assert topology.euler_number(sb.Mesh(model.mean, model.faces)) == 2
    score = sb.compare(true, model, align=True, n_samples=60, rounds=0, rng=0)
    assert score.distance < 0.25 * score.spread


def test_mirror_images_and_other_structures_are_refused_by_id():
    meshes = [*femurs()[:5], *map(scan_ruins.mirrored, femurs()[5:7]), scan_ruins.halved(femurs()[7])]
    with pytest.raises(
        sb.ScreeningError, match=r"(?s)mirror images.*'f', 'g'.*mirror=True.*cut short.*'h'"
    ) as error:
        sb.model_from_surfaces(sb.Surfaces(meshes, "abcdefgh"))
    assert error.value.indices == (5, 6, 7)
    assert screened(meshes, suspects="keep").used.tolist() == list(range(8))


def test_a_symmetric_structure_has_no_hand():
    assert not screened(scan_ruins.scans("vertebra-3d", 6, 0), mirror=True).mirrored.any()


def test_a_faint_hand_is_found_though_a_scan_is_cut_in_half():
    boxes = scan_ruins.scans("bump-3d", 14, 0)
    boxes[2], boxes[5], boxes[9] = (
        *map(scan_ruins.mirrored, (boxes[2], boxes[5])),
        scan_ruins.halved(boxes[9]),
    )
    with pytest.raises(sb.ScreeningError, match=r"(?s)mirror images.*: 2, 5\).*cut short.*: 9\)"):
        screened(boxes)


def test_half_a_hippocampus_is_refused_but_a_small_whole_one_is_not():
    truth = sb.load_model("hippocampus-3d")
    meshes = [sb.Mesh(vertices, truth.faces) for vertices in truth.sample(10, rng=0)]
    meshes[0], meshes[1] = scan_ruins.halved(meshes[0]), sb.Mesh(meshes[1].vertices / 2, truth.faces)
    with pytest.raises(sb.ScreeningError, match="cut short") as error:
        screened(meshes)
    assert error.value.indices == (0,)


@functools.cache
def hippocampi():
    return scan_ruins.scans("hippocampus-3d", 12, 1)


def test_scans_that_are_cut_short_are_refused_though_all_differ_in_scale():
    whole = hippocampi()
    meshes = [*map(scan_ruins.halved, whole[:2]), scan_ruins.cut(whole[2], 0.4), *whole[3:]]
    assert screened(meshes, suspects="leave-out").used.tolist() == list(range(3, 12))


def test_a_cut_is_told_in_either_hand_and_whether_or_not_it_is_capped():
    typical, whole = hippocampi()[2:4]
    along = whole.vertices[whole.faces[:, 0]] @ np.linalg.eigh(np.cov(whole.vertices.T))[1][:, -1]
    opened = topology.kept_faces(whole, along < np.median(along))
    meshes = [whole, scan_ruins.mirrored(whole), opened, scan_ruins.mirrored(scan_ruins.halved(whole))]
    assert truncation.cut_short(meshes, typical, 2).tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    "solid", [Manifold.tetrahedron(), Manifold.cube((1, 1, 0.01)), Manifold.cube((3, 2, 1))]
)
def test_a_mesh_of_a_few_faces_is_not_cut_short(solid):
    mesh = sb.Mesh.of(solids.mesh_of(solid), "it")
    assert not truncation.cut_short([mesh], mesh, 1).any()


@pytest.mark.parametrize("first", [0, 4, 8])
def test_two_mirror_images_among_four_hippocampi(first):
    a, b, c, d = hippocampi()[first : first + 4]
    meshes = [a, scan_ruins.mirrored(b), c, scan_ruins.mirrored(d)]
    assert screened(meshes, mirror=True).mirrored.tolist() == [False, True, False, True]


def test_blades_that_twist_either_way_are_no_mirror_images():
    assert len(screened(scan_ruins.blades(12, 0)).used) == 12


def test_specks_and_cavities_are_ignored_but_a_part_that_all_have_is_not():
    def ball(radius, x):
        return Manifold.sphere(radius, 24).translate((x, 0, 0))

    pair = ball(4, 0) + ball(1, 6)
    found = screened(
        [solids.mesh_of(s) for s in (pair, pair - ball(0.8, 0), pair + ball(0.2, -7))], suspects="keep"
    )
    assert [len(topology.parts(mesh)[1]) for mesh in found.shapes] == [2, 2, 2]
    assert [remark.indices.tolist() for remark in found.remarks] == [[1, 2]]
    assert np.ptp([geometry.area(mesh) for mesh in found.shapes]) < 1e-9


def test_the_template_has_no_handle_that_most_scans_lack():
    block = Manifold.cube((3, 2, 1), center=True)
    meshes = [solids.mesh_of(s) for s in (block - Manifold.cylinder(3, 0.3, center=True), block, block)]
    medoid, template = carrying.sound_template(range(3), [sb.Mesh.of(mesh, "it") for mesh in meshes])
    assert (medoid, topology.euler_number(template)) == (1, 2)


def test_open_scans_give_an_open_model():
    def bowl(height, segments):
        whole = solids.mesh_of(Manifold.sphere(1, segments).scale((1.5, 1, height)))
        return sb.Mesh(whole.vertices, whole.faces[whole.vertices[whole.faces, 2].max(axis=1) < 1e-9])

    model = sb.model_from_surfaces([bowl(0.7, 40), bowl(0.8, 44), bowl(0.9, 48)], n_landmarks=64)
    mean = sb.Mesh(model.mean, model.faces)
    assert geometry.area(mean) < 0.7 * geometry.area(closed(mean))
    sides = np.ptp(model.mean, axis=0)
    assert sides * 3 / sides[0] == pytest.approx([3, 2, 0.8], abs=0.07)
    assert model.n_modes(0.9) == 1


def test_one_odd_mesh_does_not_cost_the_others_their_correspondence():
    truth = sb.load_model("femur-3d")
    meshes = [*(sb.Mesh(vertices, truth.faces) for vertices in truth.sample(5, rng=0)), femurs()[0]]
    with pytest.raises(sb.ScreeningError, match=r"other vertices or faces.*: 5\).*method='template'"):
        sb.model_from_surfaces(meshes)
    assert (
        sb.model_from_surfaces(meshes, suspects="leave-out").hash == sb.model_from_surfaces(meshes[:5]).hash
    )
    with pytest.raises(sb.InputError, match="their vertices are the landmarks"):
        sb.model_from_surfaces(meshes[:5], n_landmarks=100)


@pytest.mark.parametrize("name", ["bump-3d", "hippocampus-3d", "femur-3d", "vertebra-3d"])
def test_mirror_images_in_correspondence_are_found_however_flat_the_shape(name):
    shapes = sb.load_model(name).sample(40, rng=0)
    assert not screening.mirrored(shapes).any()
    shapes[-8:, :, 0] *= -1
    assert np.flatnonzero(screening.mirrored(shapes)).tolist() == list(range(32, 40))


def test_the_real_left_tali_are_mirrored():
    tali = sb.read_surfaces(real_data.path("surfaces", "raw", "talus"))[9:]
    assert screened(tali, mirror=True).mirrored.tolist() == ["_L_" in name for name in tali.ids]
