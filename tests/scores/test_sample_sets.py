import json

import numpy as np
import pytest
import shapely

import figures
import shapebench as sb
import twins
from shapebench import cli
from shapebench._random import Stream, stream
from shapebench.curves.as_polygons import polygons as as_polygons
from truths import spoilers


def drawn(n, seed, factor=1):
    return spoilers.rescaled(sb.load_model("callosum"), factor).sample(n, rng=seed)


def masks_of(polygons, side=96):
    y, x = (np.mgrid[:side, :side] - side / 2) / (2 * side)
    return np.array([shapely.contains_xy(shapely.Polygon(p), x, y) for p in polygons])


def test_against_shapely_and_scipy_on_the_same_splits():
    a, b = figures.family("blobs", 12, 0), figures.family("ragged", 17, 1)
    found = sb.compare_samples(a, b, rounds=4, rng=3)
    everything, rounds = twins.jaccard_matrix(a + b, a + b), []
    for index in range(4):
        rng = stream(3, Stream.SPLITS, index)
        rows, columns = rng.permutation(12), 12 + rng.permutation(17)
        rows, columns = rng.permutation(rows), rng.permutation(columns)[:12]
        pairs = [
            (rows[:6], columns[:6]),
            (rows[6:], columns[6:]),
            (rows[:6], rows[6:]),
            (columns[:6], columns[6:]),
        ]
        first, second, *floors = (twins.least_mean(everything[np.ix_(*pair)]) for pair in pairs)
        chosen = [*rows, *columns]
        nearest = [min((j for j in chosen if j != i), key=everything[i].__getitem__) for i in chosen]
        accuracy = np.mean([(i < 12) == (j < 12) for i, j in zip(chosen, nearest, strict=True)])
        covered = {min(rows, key=everything[j].__getitem__) for j in columns}
        rounds.append([(first + second) / 2, *floors, accuracy, len(covered) / 12])
    expected = np.mean(rounds, axis=0)
    figures_found = [found.delta_b, found.floor, found.model_floor, found.nn_accuracy, found.coverage]
    assert figures_found == pytest.approx(expected, abs=1e-3)
    assert found.excess == pytest.approx(expected[0] - min(expected[1:3]), abs=1e-3)


def test_a_perfect_generator_beats_the_narrow_one_that_a_bare_matching_prefers():
    real, perfect, narrow = drawn(200, 0), drawn(300, 1), drawn(300, 1, 0.6)
    assert (
        sb.matching_distance(real, narrow[:200]).distance < sb.matching_distance(real, perfect[:200]).distance
    )
    good, bad = (sb.compare_samples(real, generated, rng=0) for generated in (perfect, narrow))
    assert abs(good.excess) < 3 * good.excess_se < bad.excess - 3 * bad.excess_se
    assert abs(good.nn_accuracy - 0.5) < 3 * good.nn_accuracy_se < bad.nn_accuracy - 0.5
    assert good.coverage > bad.coverage + 0.1


def test_a_collapsed_a_copying_and_a_distant_generator():
    real = drawn(40, 0)
    collapsed, copies, far = (sb.compare_samples(real, b, rng=0) for b in (drawn(40, 1, 0), real, real + 10))
    assert (collapsed.coverage, collapsed.model_floor) == pytest.approx((1 / 40, 0), abs=1e-4)
    assert (copies.nn_accuracy, copies.coverage) == (0, 1)
    assert (far.nn_accuracy, far.coverage, far.delta_b) == (1, 0, 1)


def test_the_standard_errors_are_the_scatter_over_fresh_sets():
    results = [
        sb.compare_samples(drawn(40, [s, 0]), drawn(40, [s, 1], 0.6), rounds=8, rng=s) for s in range(40)
    ]
    for name in ("excess", "nn_accuracy", "coverage"):
        values, errors = np.transpose([(getattr(r, name), getattr(r, f"{name}_se")) for r in results])
        assert errors.mean() == pytest.approx(values.std(ddof=1), rel=0.35), name


def test_a_seed_gives_one_result_at_any_thread_count_and_for_shapely_polygons():
    a, b, shares = drawn(30, 0), drawn(500, 1), []
    expected = sb.compare_samples(a, b, rng=0, threads=1, progress=shares.append)
    assert sb.compare_samples(iter(a), list(b), rng=0, threads=3) == expected
    assert (expected.n_reference, expected.n_generated, expected.n_matched) == (30, 120, 15)
    assert (shares == sorted(shares), shares[-1]) == (True, 1)
    geometries = sb.compare_samples(shapely.polygons(a), shapely.polygons(b), rng=0)
    assert geometries.to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)


def test_holes_and_parts_count():
    rng = np.random.default_rng(0)

    def islands():
        discs = shapely.buffer(shapely.points(rng.uniform(0, 6, (5, 2))), rng.uniform(0.8, 2, 5))
        return shapely.union_all(discs).difference(shapely.union_all(shapely.buffer(discs, -0.5)))

    a, b = ([islands() for _ in range(20)] for _ in range(2))
    b[0], b[1] = shapely.Polygon(), b[1].reverse()
    expected = 1 - shapely.area(shapely.intersection(a, b)) / shapely.area(shapely.union(a, b))
    polygons = [as_polygons(("shape", shape) for shape in side) for side in (a, b)]
    assert sb.paired_distances(*polygons) == pytest.approx(expected, abs=1e-9)
    assert sb.jaccard_distance_matrix(*polygons).diagonal() == pytest.approx(expected, abs=2e-3)


def test_masks_are_their_pixels_with_x_as_the_column():
    pytest.importorskip("skimage")
    a, b = np.zeros((2, 60, 80), bool)
    a[:40, 10:70], a[10:30, 30:50], a[50:, :20], b[20:, 15:45] = True, False, True, True
    traced = as_polygons(("mask", mask) for mask in (a, 255 * b.astype(np.uint8), 0.0 * a))
    assert sb.paired_distances(traced[:1], traced[1:2])[0] == pytest.approx(
        1 - (a & b).sum() / (a | b).sum(), abs=1e-3
    )
    assert sb.paired_distances(traced[1:2], [shapely.box(14.5, 19.5, 44.5, 59.5).exterior.coords])[0] < 1e-3
    assert sb.paired_distances(traced[:1], traced[2:])[0] == 1

    real, narrow = drawn(30, 0), drawn(30, 1, 0.5)
    as_masks = sb.compare_samples(masks_of(real), narrow * 192 + 48, rng=0)
    assert as_masks.excess == pytest.approx(sb.compare_samples(real, narrow, rng=0).excess, abs=0.01)


@pytest.mark.parametrize(
    ("generated", "message"),
    [
        (drawn(7, 0), "generated must hold at least 8 shapes, got 7"),
        (drawn(9, 0)[0], r"must have shape \(shapes, points, 2\)"),
        (np.zeros((9, 1, 20, 20), bool), r"drop any axis of length 1"),
        (np.full((9, 20, 20), 0.7), "Threshold a mask first"),
        (drawn(9, 0) * np.nan, r"generated\[0\] has a non-finite value"),
        ([shapely.Point(0, 0)] * 9, r"generated\[0\] is a Point"),
        ([np.ones((9, 9), bool)] * 8 + [np.ones((9, 12), bool)], r"one size.*generated\[8\] has \(9, 12\)"),
        ("shapes.csv", "read_shapes"),
    ],
    ids=range(8),
)
def test_bad_sets_are_named(generated, message):
    with pytest.raises(sb.InputError, match=message):
        sb.compare_samples(drawn(9, 1), generated)


def test_the_command_reads_outlines_stacks_of_masks_and_folders_of_images(tmp_path, monkeypatch, capsys):
    image = pytest.importorskip("PIL.Image")
    monkeypatch.chdir(tmp_path)
    outlines, masks = drawn(10, 0) * 192 + 48, masks_of(drawn(12, 1))
    masks[:, 5:9, 5:9] = True  # a second part
    np.save("outlines.npy", outlines)
    np.save("masks.npy", masks)
    (tmp_path / "images").mkdir()
    for i, mask in enumerate(masks):
        image.fromarray(mask).save(f"images/{i}.png")
    expected = sb.compare_samples(outlines, masks, rng=0)
    for generated in ("masks.npy", "images"):
        assert cli.main(["compare-samples", "outlines.npy", generated, "--seed", "0", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert cli.main(["compare-samples", "outlines.npy", "images", "--seed", "0"]) == 0
    rows = capsys.readouterr().out.splitlines()[1:4]
    for name, row in zip(("excess", "nn_accuracy", "coverage"), rows, strict=True):
        assert row.split()[:3] == [name, *(f"{getattr(expected, key):.4f}" for key in (name, f"{name}_se"))]
    (tmp_path / "images/3.png").write_text("no image")
    assert cli.main(["compare-samples", "outlines.npy", "images"]) == 1
    assert "3.png" in capsys.readouterr().err
