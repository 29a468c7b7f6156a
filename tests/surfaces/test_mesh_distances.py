"""Jaccard distances between meshes, against manifold3d."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import real_data
import shapebench as sb
import solids
from shapebench.overlap import mending
from shapebench.surfaces import mesh
from shapebench.surfaces.mesh_sets import ListedMeshes
from solids import BOX, FAMILIES, ball, exact_matrix, exact_paired, family, inside_out, joined, moved

UPRIGHT = [name for name in FAMILIES if name.endswith(("boxes", "plates"))]


@pytest.mark.parametrize(("name", "turned"), [(n, True) for n in FAMILIES] + [(n, False) for n in UPRIGHT])
def test_all_three_calls_keep_their_accuracy(name, turned):
    rng = np.random.default_rng([len(name), turned])
    turn = solids.rotation(rng) if turned else None
    a, b = (family(name, 14, rng, turn) for _ in range(2))
    exact = exact_matrix(a, b)
    assert abs(sb.paired_distances(a, b) - exact.diagonal()).max() < 1e-3
    assert abs(sb.jaccard_distance_matrix(a, b) - exact).max() < 5e-3
    assert sb.matching_distance(a, b).distance == pytest.approx(solids.optimum(exact), abs=2e-4)


def box_distances(a, b):
    (low, high), (other_low, other_high) = (
        np.array([[f(m.vertices, axis=0) for m in s] for f in (np.min, np.max)]) for s in (a, b)
    )
    both = (np.minimum(high[:, None], other_high) - np.maximum(low[:, None], other_low)).clip(0).prod(axis=2)
    return 1 - both / ((high - low).prod(axis=1)[:, None] + (other_high - other_low).prod(axis=1) - both)


@pytest.mark.parametrize("name", ["boxes", "whole boxes", "thin plates"])
@pytest.mark.parametrize("n", [1, 5, 600])
def test_a_matching_of_boxes_against_their_formula(name, n):
    rng = np.random.default_rng(n)
    a, b = family(name, n, rng), family(name, n, rng)
    assert sb.matching_distance(a, b).distance == pytest.approx(solids.optimum(box_distances(a, b)), abs=2e-4)


def test_a_few_strays_among_many_are_measured_too():
    rng = np.random.default_rng(0)
    a, b = family("boxes", 200, rng), family("boxes", 200, rng)
    for side in (a, b):
        side[3], side[50], side[77] = moved(side[3], 1e-3), moved(side[50], 1, 500), moved(side[77], 2.5)
    exact = box_distances(a, b)
    assert abs(sb.jaccard_distance_matrix(a, b) - exact).max() < 5e-3
    assert sb.matching_distance(a, b).distance == pytest.approx(solids.optimum(exact), abs=2e-4)


@pytest.mark.parametrize("seed", range(2))
def test_of_many_doubtful_pairs_only_those_that_could_matter_are_mended(seed, monkeypatch):
    """Slabs and rods of every size, as a model makes them whose landmarks cover little of the surface."""
    rng, counts, mend = np.random.default_rng(seed), [], mending.Mender._costs
    a, b = ([moved(BOX, abs(rng.normal(size=3)), 0.1 * rng.normal(size=3)) for _ in range(600)] for _ in "ab")
    monkeypatch.setattr(mending, "_DEEPEST", 1)  # so few faces would be quicker on a raster of their own
    monkeypatch.setattr(mending.Mender, "_costs", lambda *args: counts.append(args[1].sum()) or mend(*args))
    found, exact, few = sb.matching_distance(a, b), box_distances(a, b), sum(counts)
    assert found.distance == pytest.approx(solids.optimum(exact), abs=2e-4)
    nearest = exact.min(axis=0).mean(), exact.min(axis=1).mean()
    assert (found.nearest_in_a, found.nearest_in_b) == pytest.approx(nearest, abs=5e-4)

    monkeypatch.setattr(mending, "_DEAR_SECONDS", np.inf)  # all are then mended
    assert sb.matching_distance(a, b).distance == pytest.approx(found.distance, abs=1e-4)
    assert 0 < 2 * few < sum(counts) - few


@pytest.fixture
def single_pairs(monkeypatch):
    """How many pairs each call measured on grids of their own, in place of a shared raster."""
    counts, entries = [], ListedMeshes.entries
    monkeypatch.setattr(ListedMeshes, "entries", lambda a, *rest: counts.append(len(a)) or entries(a, *rest))
    return counts


@pytest.mark.parametrize("order", [1, -1])
def test_rods_that_reach_far_beyond_the_other_set_are_cut_to_it(order, single_pairs):
    """As a model's samples do, if its landmarks are bunched."""
    rng = np.random.default_rng(0)
    rods = [
        moved(BOX, np.roll([60, 0.4, 0.4], k) * rng.uniform(0.5, 1, 3), rng.normal(0, 0.3, 3))
        for k in range(300)
    ]
    a, b = (family("boxes", 300, rng), rods)[::order]
    found, exact = sb.matching_distance(a, b), box_distances(a, b)
    assert found.distance == pytest.approx(solids.optimum(exact), abs=2e-4)
    assert (
        exact[np.arange(300), found.columns].mean() < solids.optimum(exact) + 2e-4 < exact.diagonal().mean()
    )
    assert 0 < sum(single_pairs) < 0.05 * exact.size


def test_a_few_meshes_with_far_spikes_share_the_others_raster(single_pairs):
    rng = np.random.default_rng(0)
    a, b = (solids.samples(solids.pebble(12), 400, 1) for _ in "ab")
    places = rng.choice(400, 12, replace=False)
    for place in places:
        b[place].vertices[rng.integers(len(b[place].vertices))] *= 30
    # The distance is a metric, so equal shapes match each other.
    rest = solids.optimum(exact_matrix(*([side[place] for place in places] for side in (a, b))))
    assert sb.matching_distance(a, b).distance == pytest.approx(rest * 12 / 400, abs=2e-5)
    assert 0 < sum(single_pairs) < 400


@pytest.mark.parametrize("tolerance", [5e-3, 5e-4])
def test_the_matrix_cuts_far_reaching_meshes_to_its_grid(tolerance, single_pairs):
    """Some of these rods overlap one another only beyond it, and one giant holds all the rest."""
    rng = np.random.default_rng(0)
    a, b = family("boxes", 80, rng), family("boxes", 80, rng)
    for side in (a, b):
        for k in range(3):
            side[1 + k] = moved(BOX, np.roll([rng.uniform(8, 12), 1, 1], k), np.roll([2.0, 0, 0], k))
        side[4], side[5] = moved(BOX, 1, 40 + rng.normal(0, 0.2, 3)), moved(BOX, rng.uniform(7, 9), -3)
    exact = box_distances(a, b)
    assert abs(sb.jaccard_distance_matrix(a, b, tolerance=tolerance) - exact).max() < tolerance
    assert exact.diagonal()[1:6].max() < 0.9
    assert 0 < sum(single_pairs) < 200


def test_the_finest_grid_takes_room_for_its_spans_and_not_for_its_rays():
    needles = ListedMeshes.of([moved(BOX, 1e-3 + np.eye(3)[k % 3]) for k in range(1500)], "a", 1)
    plan = ListedMeshes.plan([needles.pilots()], 1e-9)
    ((spans, _),) = ListedMeshes.rasterise([needles], plan, 2)
    assert plan.rows > 500_000
    assert spans.items.nbytes < 1.1e9  # a few spans for every ray would take twenty times that


def test_a_models_like_samples_are_neighbours():
    truth = solids.pebble()
    model = sb.PointDistributionModel.fit([truth.mean, 2 * truth.mean, 3 * truth.mean], faces=truth.faces)
    scores = model.scores(512, np.random.default_rng(0))
    order = model.kind.drawn_regions(model, scores, 1).locality_order()
    assert sorted(order) == list(range(512))
    assert scores[order, 0].reshape(-1, 64).std(axis=1).mean() < 0.3


def test_small_parts_far_apart_are_averaged_over_several_grids_or_refused():
    def parts(size, gap):
        return joined(*(moved(ball(8), size, gap * end) for end in np.eye(4, 3)))

    assert sb.paired_distances([parts(1, 200)], [parts(0.9, 200)]) == pytest.approx(1 - 0.9**3, abs=1e-3)
    for gap in (1e3, 1e6):
        with pytest.raises(sb.InputError, match="too scattered"):
            sb.paired_distances([parts(1, gap)], [parts(0.9, gap)])


def test_a_finer_tolerance_is_met():
    rng = np.random.default_rng(0)
    a, b = family("rings", 7, rng), family("rings", 6, rng)
    assert abs(sb.jaccard_distance_matrix(a, b, tolerance=2e-4) - exact_matrix(a, b)).max() < 2e-4
    with pytest.raises(sb.InputError, match="tolerance"):
        sb.jaccard_distance_matrix(a, b, tolerance=1e-6)


def test_estimates_have_no_bias_even_when_coarse():
    a, b = solids.samples(solids.pebble(), 2, 0)
    first, second = (ListedMeshes.of([shape] * 1500, "a", 1) for shape in (a, b))
    errors = first.estimates(second, 2, 1e-3) - exact_paired([a], [b])
    assert 1e-4 < errors.std() < 2e-3
    assert abs(errors.mean()) < 1e-4


@pytest.mark.parametrize("name", real_data.BONES)
def test_real_bones(name):
    a, b = (solids.samples(real_data.bone(name), 6, seed) for seed in (0, 1))
    exact = exact_paired(a, b)
    assert abs(sb.paired_distances(a, b) - exact).max() < 1e-3
    assert abs(sb.jaccard_distance_matrix(a, b).diagonal() - exact).max() < 5e-3


def soup(shape):
    return sb.Mesh(shape.vertices[shape.faces].reshape(-1, 3), np.arange(shape.faces.size).reshape(-1, 3))


def some_flipped(shape):
    flip = np.random.default_rng(0).random(len(shape.faces)) < 0.3
    return sb.Mesh(shape.vertices, np.where(flip[:, None], shape.faces[:, ::-1], shape.faces))


SAME_REGION = {
    "inside out": inside_out,
    "unwelded": soup,
    "some faces flipped": some_flipped,
    "unwelded, some flipped": lambda m: soup(some_flipped(m)),
    "some faces twice": lambda m: sb.Mesh(m.vertices, np.concatenate([m.faces, m.faces[:9]])),
    "twice": lambda m: joined(m, m),
    "faces with no area": lambda m: sb.Mesh(m.vertices, np.concatenate([m.faces, [[0, 0, 1], [5, 5, 5]]])),
    "a face missing": lambda m: sb.Mesh(m.vertices, m.faces[1:]),
    "an unused vertex far away": lambda m: sb.Mesh(np.vstack([[1e7, 0, 0], m.vertices]), m.faces + 1),
    "lists": lambda m: SimpleNamespace(vertices=m.vertices.tolist(), faces=m.faces.tolist()),
    "single precision": lambda m: sb.Mesh(m.vertices.astype(np.float32), m.faces.astype(np.uint16)),
}


@pytest.mark.parametrize("name", SAME_REGION)
def test_a_mesh_as_people_have_it_is_the_same_region(name):
    ring, other = solids.ring(), moved(solids.ring(), 1.1, 0.05)
    found = sb.paired_distances([SAME_REGION[name](ring)] * 2, [ring, other])
    assert found == pytest.approx([0, *exact_paired([ring], [other])], abs=1e-3)


def test_parts_that_cross_are_their_union_whatever_the_winding_of_others():
    a, b, apart = ball(), moved(ball(), 1, 0.5), moved(ball(), 1, 4)
    union = solids.mesh_of(solids.manifold(a) + solids.manifold(b) + solids.manifold(apart))
    assert sb.paired_distances([joined(a, b, inside_out(apart))], [union]) < 1e-3
    assert sb.paired_distances([joined(a, inside_out(apart))], [a]) == pytest.approx(0.5, abs=1e-3)


def test_each_hole_gets_its_own_cap():
    sides = abs(BOX.vertices[BOX.faces, 2].mean(axis=1)) < 0.4
    tube = sb.Mesh(BOX.vertices, BOX.faces[sides])
    found = sb.paired_distances([tube, moved(tube, [1, 1, 0.5])], [BOX, BOX])
    assert found == pytest.approx([0, 0.5], abs=1e-3)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e7)])
def test_units_and_origin_do_not_matter(scale, shift):
    rng = np.random.default_rng(0)
    a, b = family("rings", 20, rng), family("rings", 20, rng)
    found = sb.matching_distance(*([moved(shape, scale, shift) for shape in side] for side in (a, b)))
    assert found.distance == pytest.approx(sb.matching_distance(a, b).distance, abs=2e-4)


def test_the_numbers_do_not_depend_on_the_threads_or_a_pair_on_its_neighbours():
    a, b = (solids.samples(solids.pebble(), 600, seed) for seed in (0, 1))
    for call in (sb.jaccard_distance_matrix, lambda *s, **t: sb.matching_distance(*s, **t).distance):
        assert np.array_equal(call(a, b, threads=1), call(a, b, threads=3))
    paired = sb.paired_distances(a[:70], b[:70], threads=3)
    assert np.array_equal(paired[41:], sb.paired_distances(iter(a[41:70]), iter(b[41:70]), threads=1))
    assert not sb.paired_distances(a[:3], a[:3]).any()
    assert sb.jaccard_distance_matrix([], a[:3]).shape == (0, 3)


def with_nan(shape):
    vertices = shape.vertices.copy()
    vertices[4, 1] = np.nan
    return sb.Mesh(vertices, shape.faces)


BAD = {
    r"face \d+ has the indices .* from 0 to 7; indices count from 0": sb.Mesh(BOX.vertices, BOX.faces + 1),
    "has the indices": sb.Mesh(BOX.vertices, BOX.faces - 1),
    "whole numbers": sb.Mesh(BOX.vertices, BOX.faces / 2),
    r"shape \(triangles, 3\)": sb.Mesh(BOX.vertices, np.arange(8).reshape(2, 4)),
    "three corners": sb.Mesh(BOX.vertices, [[0, 1, 2], [0, 1, 2, 3]]),
    "non-finite value .* at point 4": with_nan(BOX),
    "no volume": moved(BOX, [1, 1, 0], turn=solids.rotation(np.random.default_rng(0))),
    "no volume: it is flat": sb.Mesh(BOX.vertices, BOX.faces[:1]),
    "has no volume": moved(BOX, 0),
    "too large": moved(BOX, 1e200),
    "must be a mesh": BOX.vertices,
}


@pytest.mark.parametrize("call", [sb.paired_distances, sb.jaccard_distance_matrix, sb.matching_distance])
@pytest.mark.parametrize("message", BAD)
def test_a_bad_mesh_is_named(message, call):
    with pytest.raises(sb.InputError, match=rf"b\[1\].*{message}"):
        call([BOX, BOX], [BOX, BAD[message]])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("faces", [BOX.faces, BOX.faces[1:]], ids=["closed", "open"])
def test_every_coordinate_is_checked_of_meshes_that_share_their_faces(value, faces):
    for vertices in (BOX.vertices, np.vstack([BOX.vertices, [0, 0, 0]])):  # the last of these is in no face
        for place in np.ndindex(vertices.shape):
            spoilt = vertices.copy()
            spoilt[place] = value
            with pytest.raises(sb.InputError, match=rf"a\[1\] has a non-finite .* at point {place[0]}"):
                ListedMeshes.of([sb.Mesh(vertices, faces), sb.Mesh(spoilt, faces)], "a", 1)


def test_too_many_faces_are_refused_before_any_work():
    huge = sb.Mesh(BOX.vertices, np.broadcast_to(BOX.faces[0], (mesh.MAX_FACES + 1, 3)))
    tracemalloc.start()
    with pytest.raises(
        sb.InputError, match=r"a\[0\] \(big\) has 2,000,001 faces, and the limit is 2,000,000"
    ):
        sb.paired_distances(sb.Surfaces([huge], ["big"]), [BOX])
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 1e7


def test_mixed_or_lone_shapes_are_explained():
    with pytest.raises(sb.InputError, match="put a single mesh in a list"):
        sb.paired_distances(BOX, BOX)
    with pytest.raises(sb.InputError, match=r"Mesh\(vertices, faces\)"):
        sb.paired_distances(BOX.vertices[None], BOX.vertices[None])


def test_samples_of_meshes_tell_a_collapsed_generator_from_a_true_one():
    truth = solids.pebble()
    reference, same = solids.samples(truth, 60, 0), solids.samples(truth, 60, 1)
    collapsed = [sb.Mesh((shape.vertices + 3 * truth.mean) / 4, truth.faces) for shape in same]
    good, bad = (sb.compare_samples(reference, shapes, rng=0) for shapes in (same, collapsed))
    assert abs(good.excess) < 4 * good.excess_se
    assert bad.excess > good.excess + 4 * bad.excess_se
