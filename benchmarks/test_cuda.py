"""Surfaces on a GPU against the CPU, with the same threads on both sides. It needs the `cuda` extra."""

import functools

import numpy as np
import pytest

import shapebench as sb
import solids
from workloads import seconds

cupy = pytest.importorskip("cupy")

TRUTHS = ["hippocampus-3d", "vertebra-3d", "femur-3d"]
NEAR = 4e-4  # two means over a matching that are each within 2e-4


@functools.lru_cache(maxsize=3)
def sets(name, n):
    return [solids.samples(sb.load_model(name), n, seed) for seed in (0, 1)]


def matching(n):
    return lambda name, **how: sb.matching_distance(*sets(name, n), **how).distance


def narrowed(truth):
    return truth.from_moments(truth.moments() | {"variances": 0.6**2 * truth.variances}, truth.kind)


def comparison(**options):
    def figures(name, **how):
        score = sb.compare(truth := sb.load_model(name), narrowed(truth), rng=0, **options, **how)
        return [score.distance, score.delta_b, score.floor, score.model_floor]

    return figures


# Each call, how far apart the two devices may be, and how often it is timed.
CALLS = {
    "a matching of 100": (matching(100), NEAR, 3),
    "a matching of 2,000": (matching(2000), NEAR, 3),
    "the matrix": (lambda name, **how: sb.jaccard_distance_matrix(*sets(name, 2000), **how), 1e-2, 1),
    "2,000 pairs": (lambda name, **how: sb.paired_distances(*sets(name, 2000), **how), 2e-3, 1),
    "a default compare": (comparison(), NEAR, 1),
    "a round of 20,000": (comparison(n_samples=20_000, rounds=1), NEAR, 1),
}


@pytest.mark.parametrize("threads", [2, None])
@pytest.mark.parametrize("what", CALLS)
def test_a_gpu_agrees_and_is_no_slower(what, threads, note):
    (call, tolerance, repeats), ratios = CALLS[what], []
    for name in TRUTHS[:1] if "20,000" in what else TRUTHS:
        for device in ("cpu", "cuda"):
            sb.compare(name, name, n_samples=50, rounds=1, device=device)
        sets(name, 100), sets(name, 2000)
        (pool := cupy.get_default_memory_pool()).free_all_blocks()
        (cpu, expected), (gpu, found) = (
            seconds(functools.partial(call, name, threads=threads, device=device), repeats)
            for device in ("cpu", "cuda")
        )
        ratios.append(cpu / gpu)
        apart = np.abs(np.subtract(found, expected)).max()
        note(
            f"{name}: {gpu:.3f} s against {cpu:.3f} s, {cpu / gpu:.1f}×; they differ by {apart:.0e}; "
            f"{pool.total_bytes() / 1e9:.1f} GB of the GPU's memory"
        )
        assert apart <= tolerance
    assert min(ratios) >= 0.9
