"""`template` and `particles`: a shape's time against trimesh's non-rigid ICP, and its growth with n."""

import functools

import pytest

import shapebench as sb
from workloads import seconds

METHODS = ["template", "particles"]
TRUTHS = ["hippocampus-3d", "vertebra-3d"]


@functools.cache
def key_of(truth, n_shapes):
    return sb.generate(truth, n_shapes=n_shapes, max_rotation=180, rng=0)[1]


@functools.cache
def measured(name, truth, n_shapes, threads):
    """The seconds for each shape, and the correspondence error."""
    key, method = key_of(truth, n_shapes), sb.methods.get(name)
    time, landmarks = seconds(lambda: method(key.challenge.surfaces, n_landmarks=512, threads=threads), 1)
    return time / n_shapes, sb.score(landmarks, key, n_samples=20, rounds=0).correspondence_error


@pytest.mark.parametrize("truth", TRUTHS)
@pytest.mark.parametrize("name", METHODS)
def test_a_shape_against_trimesh(name, truth, note):
    """On one core, of which trimesh can use no more. It treats each shape alone, so a few show its time."""
    pytest.importorskip("rtree")
    (ours, error), (theirs, its_error) = measured(name, truth, 50, 1), measured("trimesh-nricp", truth, 3, 1)
    note(
        f"{1000 * ours:.0f} ms against {theirs:.1f} s, {theirs / ours:.0f}× (target 10×); correspondence "
        f"errors {error:.1%} and {its_error:.1%}"
    )
    assert theirs / ours >= 10


@pytest.mark.parametrize("name", METHODS)
def test_about_linear_in_the_number_of_shapes(name, note):
    few, many = (measured(name, TRUTHS[0], n, None)[0] for n in (50, 400))
    note(f"{50 * few:.1f} s for 50 shapes, and {400 * many:.1f} s for 400")
    assert many / few < 1.5
