"""Nothing that a method is given leads to the answer."""

import gc
import itertools

import numpy as np
import pytest

import shapebench as sb

SEED = 8_675_309_123


def test_a_methods_generator_does_not_hold_the_seed(small):
    seen = []

    def method(contours, *, closed, n_landmarks, rng):
        seen.append((rng.bit_generator.seed_seq.entropy, rng.random()))
        return contours[:, ::8]

    for seed in (SEED, SEED, SEED + 1):
        sb.evaluate(method, "kidney", **small, rng=seed)
    assert seen[0] == seen[1] != seen[2]
    assert seen[0][0] != SEED
    assert abs(seen[2][0] - seen[0][0]) > 2**64


def test_a_methods_process_holds_no_key_truth_or_seed(study):
    def method(contours, *, closed, n_landmarks, rng):
        everything = [item for holder in gc.get_objects() for item in gc.get_referents(holder)]
        kinds = {type(item).__name__ for item in everything}
        print(sorted(kinds & {"Challenge", "Key", "PointDistributionModel", "Similarities"}))
        print(sorted({item for item in everything if type(item) is int and 8e9 < item < 9e9}))
        return contours[:, ::8]

    kinds, numbers = study(method, rng=SEED).row("method")[0].output.splitlines()
    assert kinds == "['Challenge']"
    assert str(SEED) not in numbers


@pytest.mark.parametrize("seed", [0, 1])
def test_sets_of_different_sizes_or_splits_share_no_shape(seed):
    sets = []
    for n_shapes, split in itertools.product((2, 10, 11, 100, 800, 801), ("test", "train")):
        _, key = sb.generate("kidney", n_shapes=n_shapes, split=split, inputs="control-points", rng=seed)
        sets.append(key.transforms.inverse().apply(key.landmarks)[:, :3].reshape(n_shapes, -1))
    shapes = np.concatenate(sets).round(9)
    assert len(np.unique(shapes, axis=0)) == len(shapes)
