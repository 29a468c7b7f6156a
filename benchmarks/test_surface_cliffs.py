"""Bad models of surfaces, and hard sets of meshes, against ordinary ones."""

import functools

import numpy as np
import pytest

import shapebench as sb
import solids
from shapebench.benchmark.recovery import recover
from workloads import NOT_MET, require_at_most, seconds

TRUTH = "hippocampus-3d"


def mapped(matrix):
    """The truth's model, after a linear map."""
    return lambda truth, rng: sb.PointDistributionModel.fit(
        truth.sample(200, rng=rng) @ matrix, faces=truth.faces
    )


def placed(method):
    """The model of a method that is given each mesh's vertices and its true landmarks."""

    def recovered(truth, rng):
        challenge, key = sb.generate(truth, n_shapes=60, rng=0)
        given = zip(challenge.shapes, key.landmarks, strict=True)
        return recover(np.array([method(mesh.vertices, true, rng) for mesh, true in given]), key, 2)[0]

    return recovered


def bunched(points):
    def nearest(vertices, true, rng):
        return vertices[np.linalg.norm(vertices - true[0], axis=1).argsort()[np.arange(len(true)) % points]]

    return placed(nearest)


def scrambled(share):
    return placed(
        lambda _, true, rng: np.where(rng.random((len(true), 1)) < share, rng.permutation(true), true)
    )


ACROSS = np.array([0.48, 0.6, 0.64])
BAD = {
    "100 times too small": mapped(np.eye(3) / 100),
    "1e-4 as thick": mapped(np.eye(3) - (1 - 1e-4) * np.outer(ACROSS, ACROSS)),
    "one shared permutation": placed(lambda _, true, rng: np.random.default_rng(0).permutation(true)),
    "the first vertices": placed(lambda vertices, true, rng: vertices[: len(true)]),
    "bunched on 100 vertices": bunched(100),
    "bunched on 16 vertices": bunched(16),
    "bunched on 4 vertices": bunched(4),
    "a tenth scrambled": scrambled(0.1),
    "scrambled on each shape": scrambled(1),
}


@functools.cache
def costs(fault, rounds, repeats=1):
    """The seconds of a comparison with a bad model, or without a fault with a good one."""
    truth = sb.load_model(TRUTH)
    model = BAD.get(fault, mapped(np.eye(3)))(truth, np.random.default_rng(0))
    return seconds(lambda: sb.compare(truth, model, rounds=rounds, rng=0), repeats)[0]


@pytest.mark.parametrize("fault", BAD)
def test_the_distance_to_a_bad_model_is_no_cliff(fault, note):
    usual, cost = costs(None, 0, 3), costs(fault, 0)
    note(f"{cost:.2f} s, {cost / usual:.1f}× that to a good one (at most 10×)")
    require_at_most(cost / usual, 10)


# These models' own floors are dear. On 4 vertices a round takes minutes, so it is not run.
DEAR_FLOORS = "bunched on 16 vertices", "scrambled on each shape"


@pytest.mark.parametrize(
    "fault",
    [pytest.param(f, marks=[NOT_MET] * (f in DEAR_FLOORS)) for f in BAD if f != "bunched on 4 vertices"],
)
def test_a_round_against_a_bad_model_is_no_cliff(fault, note):
    usual, cost = (costs(None, 3, 3) - costs(None, 0, 3)) / 3, costs(fault, 1) - costs(fault, 0)
    note(f"{cost:.2f} s, {cost / usual:.1f}× an ordinary round (at most 10×)")
    require_at_most(cost / usual, 10)


def any_size(a, b, rng):
    return ([solids.moved(shape, 30 ** -rng.random()) for shape in side] for side in (a, b))


def with_holes(a, b, rng):
    """Each lacks twenty faces of its own."""
    return (
        [sb.Mesh(s.vertices, np.delete(s.faces, rng.choice(len(s.faces), 20), axis=0)) for s in side]
        for side in (a, b)
    )


def spiked(length):
    def spoilt(a, b, rng):
        sides = list(a), list(b)
        for side in sides:
            for i in rng.choice(len(side), 60, replace=False):
                vertices = side[i].vertices.copy()
                tip, centre = rng.integers(len(vertices)), vertices.mean(axis=0)
                vertices[tip] = centre + length * rng.uniform(0.5, 1.5) * (vertices[tip] - centre)
                side[i] = sb.Mesh(vertices, side[i].faces)
        return sides

    return spoilt


HARD = {
    "3% with a spike of 10 radii": spiked(10),
    "3% with a spike of 50 radii": spiked(50),
    "sizes that differ thirtyfold": any_size,
    "one side thirty times too small": lambda a, b, rng: (a, [solids.moved(s, 1 / 30) for s in b]),
    "open meshes whose faces differ": with_holes,
    "one side all copies of one mesh": lambda a, b, rng: (a, b[:1] * len(a)),
}


@functools.cache
def ordinary(call):
    """Two sets of meshes, and the seconds of a call on them."""
    sets = [solids.samples(sb.load_model(TRUTH), 2000, seed) for seed in (0, 1)]
    return sets, seconds(lambda: call(*sets), 3)[0]


@pytest.mark.parametrize("name", [pytest.param(n, marks=[NOT_MET] * ("50 radii" in n)) for n in HARD])
@pytest.mark.parametrize(
    "call", [sb.matching_distance, sb.jaccard_distance_matrix], ids=["matching", "matrix"]
)
def test_a_hard_input_is_no_cliff(call, name, note):
    sets, usual = ordinary(call)
    a, b = HARD[name](*sets, np.random.default_rng(0))
    time = seconds(lambda: call(a, b), 1)[0]
    note(f"{time:.2f} s, {time / usual:.1f}× an ordinary input (at most 10×)")
    require_at_most(time / usual, 10)


@NOT_MET
def test_matching_the_meshes_of_a_model_with_no_correspondence_is_no_cliff(note):
    ((a, _), usual), rng = ordinary(sb.matching_distance), np.random.default_rng(0)
    model = placed(lambda vertices, true, rng: rng.choice(vertices, len(true)))(sb.load_model(TRUTH), rng)
    b = solids.samples(model.kind.as_truth(model), len(a), rng)
    time = seconds(lambda: sb.matching_distance(a, b), 1)[0]
    note(f"{time:.2f} s, {time / usual:.1f}× an ordinary matching (at most 10×)")
    require_at_most(time / usual, 10)
