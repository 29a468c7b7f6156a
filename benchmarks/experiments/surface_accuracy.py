"""The worst errors of the three distance calls on meshes, against manifold3d. It takes about twenty minutes.

Set SHAPEBENCH_DATA to include the real bones.
"""

import os
import sys
from pathlib import Path

import numpy as np
import scipy.optimize

import shapebench as sb

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import real_data
import solids
import surface_spoilers

_FINE = 1e-3


def errors(a, b):
    """Of the paired distances, the matrix and the matching, and how many pairs were measured exactly.

    The optimum needs no exact matrix. Each entry starts a little below its value, and those of the cheapest
    matching are made exact, until that matching is all exact. No other can then be cheaper.
    """
    bounds, known = sb.jaccard_distance_matrix(a, b, tolerance=_FINE) - _FINE, {}
    pairs = [(i, i) for i in range(min(len(a), 40))]
    while pairs:
        rows, columns = np.transpose(pairs)
        bounds[rows, columns] = solids.exact_paired([a[i] for i in rows], [b[j] for j in columns])
        known |= dict.fromkeys(pairs)
        best = scipy.optimize.linear_sum_assignment(bounds)
        pairs = [pair for pair in zip(*best, strict=True) if pair not in known]
    rows, columns = np.transpose(list(known))
    exact = bounds[rows, columns]
    return (
        abs(sb.paired_distances([a[i] for i in rows], [b[j] for j in columns]) - exact).max(),
        abs(sb.jaccard_distance_matrix(a, b)[rows, columns] - exact).max(),
        abs(sb.matching_distance(a, b).distance - bounds[best].mean()),
        len(known),
    )


def row(name, cases):
    found = np.array([errors(a, b) for a, b in cases])
    worst = " | ".join(f"{error:.1e}" for error in found[:, :3].max(axis=0))
    print(f"| {name} | {len(found)} | {found[:, 3].sum():,.0f} | {worst} |", flush=True)


def families(name):
    for seed, n in enumerate([3, 20, 100] * 6):
        rng = np.random.default_rng(seed)
        turn = solids.rotation(rng) if seed > 2 else None
        yield solids.family(name, n, rng, turn), solids.family(name, n, rng, turn)


def samples(truth, sizes):
    for seed, n in enumerate(sizes):
        other = surface_spoilers.rescaled(truth, 0.6) if seed % 2 else truth
        yield solids.samples(truth, n, 2 * seed), solids.samples(other, n, 2 * seed + 1)


if __name__ == "__main__":
    print("| shapes | matchings | exact pairs | paired | matrix | matching |\n|---|---|---|---|---|---|")
    for name in solids.FAMILIES:
        row(name, families(name))
    for name in sb.truths.SUITES["surfaces"]:
        row(f"`{name}`", samples(sb.load_model(name), (20, 100, 300)))
    for name in real_data.BONES if os.environ.get("SHAPEBENCH_DATA") else ():
        row(f"real {name}", samples(real_data.bone(name), (20, 100, 2000)))
