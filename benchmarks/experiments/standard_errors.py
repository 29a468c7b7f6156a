"""The scatter of a figure over fresh draws, as a multiple of the standard error that is stated for it."""

import numpy as np

import shapebench as sb
from shapebench.benchmark.calling import run_method
from shapebench.curves import splines
from validity_common import spoilers

DRAWS = 100


def scatter(results, name):
    values, errors = np.transpose([(getattr(r, name), getattr(r, f"{name}_se")) for r in results])
    return values.mean(), errors.mean(), values.std(ddof=1) / errors.mean()


def distances():
    print("| truth | landmarks | standard error over distance | scatter over standard error |")
    for name in sb.truths.SUITES["standard"]:
        _, key = sb.generate(name, rng=0)
        for method in ("oracle", "arc-length"):
            landmarks = run_method(method, key)
            scores = [sb.score(landmarks, key, rounds=0, rng=seed) for seed in range(DRAWS)]
            mean, error, ratio = scatter(scores, "distance")
            print(f"| {name} | {method} | {error / mean:.1%} | {ratio:.2f} |", flush=True)


def samples():
    """200 reference shapes against 300 generated ones, whose deviations are scaled by a factor."""
    print("\n| factor | Δb | excess | nn_accuracy | coverage |  (mean ± standard error, and scatter over it)")
    truth = sb.load_model("callosum")
    for factor in (1, 1.3, 0.85, 0.5, 0):
        generator, results = spoilers.rescaled(truth, factor), []
        for seed in range(DRAWS):
            sets = truth.sample(200, rng=[seed, 0]), generator.sample(300, rng=[seed, 1])
            polygons = (splines.outline(landmarks, closed=True, resolution=256) for landmarks in sets)
            results.append(sb.compare_samples(*polygons, rng=seed))
        cells = (scatter(results, name) for name in ("delta_b", "excess", "nn_accuracy", "coverage"))
        print(
            f"| {factor} | {' | '.join('{:.3f} ± {:.3f} ({:.2f})'.format(*c) for c in cells)} |", flush=True
        )


if __name__ == "__main__":
    distances()
    samples()
