"""How far the distance overstates its limit, which is the transport distance between the two models.

In expectation, any matching of samples is above the limit, and any function that changes no faster than the
Jaccard distance gives a value below it (Kantorovich duality). Few modes and many samples bring the two close.
"""

import itertools

import numpy as np

import shapebench as sb
from shapebench.benchmark import coupling
from shapebench.benchmark.calling import run_method
from shapebench.benchmark.recovery import recover
from shapebench.curves import splines
from validity_common import spoilers

TRUTHS = ("kidney", "callosum", "hand", "vertebra")
METHODS = ("arc-length", "e-mdl")
LARGE, ANCHORS, FRESH = 32_000, 8000, 4000


def regions(model, landmarks):
    return splines.outline(landmarks, closed=model.closed, resolution=256)


def drawn(pair, n, seed):
    return [regions(pair.first, side) for side in pair.sample(n, np.random.default_rng(seed))]


def lower_bound(pair):
    """The dual variables of one matching, extended to all shapes and averaged over fresh ones."""
    a, b = drawn(pair, ANCHORS, 1)
    found = sb.matching_distance(a, b)
    levels = sb.paired_distances(a, b[found.columns]) + found.prices[found.columns]

    def potential(shapes):
        above = (sb.jaccard_distance_matrix(shapes, b) + found.prices).min(axis=1)
        below = (levels - sb.jaccard_distance_matrix(shapes, a)).max(axis=1)
        return (above + below) / 2

    true, recovered = drawn(pair, FRESH, 2)
    return np.mean(potential(true) - potential(recovered))


def rematched(pair, n_modes):
    """The mean distance of pairs whose leading modes alone were matched first.

    That matching sees nothing of the other modes, so each side stays a sample of its own model.
    """
    z, turned = pair.scores(FRESH, np.random.default_rng(2))
    leading = turned * (np.arange(turned.shape[1]) < n_modes)

    def both(true, recovered):
        sides = ((pair.first, true), (pair.second, recovered))
        return [
            regions(model, model.mean + np.tensordot(scores, model.deviations, 1)) for model, scores in sides
        ]

    order = sb.matching_distance(*both(leading @ pair.rotation.T, leading)).columns
    return sb.paired_distances(*both(z, turned - leading + leading[order])).mean()


def recovered_models(truth):
    _, key = sb.generate(truth, rng=0)
    return {method: recover(run_method(method, key), key, 1)[0] for method in METHODS}


def few_modes():
    print("| truth | modes | method | as drawn | distance | N = 32,000 | independent | lower bound |")
    for name, n_modes in itertools.product(TRUTHS, (2, 3)):
        truth = spoilers.truncated(sb.load_model(name), n_modes)
        for method, model in recovered_models(truth).items():
            pair = coupling.couple(truth, model)
            distance = np.mean([sb.compare(truth, model, rounds=0, rng=seed).distance for seed in range(8)])
            apart = [regions(truth, side.sample(LARGE, rng=k)) for k, side in enumerate((truth, model))]
            figures = (
                sb.paired_distances(*drawn(pair, LARGE, 0)).mean(),
                distance,
                sb.compare(truth, model, n_samples=LARGE, rounds=0, rng=0).distance,
                sb.matching_distance(*apart).distance,
                lower_bound(pair),
            )
            cells = " | ".join(f"{1000 * figure:.1f}" for figure in figures)
            print(f"| {name} | {n_modes} | `{method}` | {cells} |", flush=True)


def all_modes():
    print("\n| truth | method | coupled on the means | as chosen | leading 2 or 3 modes matched first |")
    for name in TRUTHS:
        truth = sb.load_model(name)
        for method, model in recovered_models(truth).items():
            pair = coupling.couple(truth, model)
            couplings = coupling.candidates(truth, model)[0], pair
            figures = [sb.paired_distances(*drawn(each, FRESH, 2)).mean() for each in couplings]
            figures.append(min(rematched(pair, n_modes) for n_modes in (2, 3)))
            print(f"| {name} | `{method}` | {' | '.join(f'{1000 * f:.1f}' for f in figures)} |", flush=True)


if __name__ == "__main__":
    few_modes()
    all_modes()
