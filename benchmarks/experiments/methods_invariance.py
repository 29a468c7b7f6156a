"""How far each method's distance moves when its inputs get new frames or new starts (docs/methods.md).

The real hands' column needs SHAPEBENCH_DATA.
"""

import os

import numpy as np

import shapebench as sb
from methods_gap import REAL, arguments, print_table
from shapebench.alignment import Similarities, plane_matrices


def models():
    real = {"real hands": REAL["real hands"]()} if os.environ.get("SHAPEBENCH_DATA") else {}
    return real | {f"`{name}`": sb.load_model(name) for name in ("bump", "callosum")}


def scorer(key, options):
    """Scores landmarks on one challenge, all against the same samples of the truth."""
    return lambda landmarks: sb.score(landmarks, key, rounds=0, threads=options.threads)


def changes(name, key, score, rng):
    """The change in distance under each kind of move, and the standard error of the distance itself."""
    given = key.challenge
    n, n_points, _ = given.contours.shape

    def run(contours):
        return sb.methods.get(name)(contours, closed=given.closed, n_landmarks=given.n_landmarks)

    base = score(run(given.contours))
    factors = 10 ** rng.uniform(-3, 3, n) * np.exp(2j * np.pi * rng.random(n))
    frames = Similarities(
        matrices := plane_matrices(factors), (rng.normal(0, 100, (n, 1, 2)) @ matrices)[:, 0]
    )
    moved = {"frames": frames.inverse().apply(run(frames.apply(given.contours)))}
    if given.closed:
        moved["starts"] = run([np.roll(c, rng.integers(n_points), axis=0) for c in given.contours])
    found = {kind: abs(score(landmarks).distance - base.distance) for kind, landmarks in moved.items()}
    return found | {"s.e.": base.distance_se}


def main():
    options = arguments(__doc__, repeats=1).parse_args()
    header, rows = ["method"], [[f"`{name}`"] for name in options.methods]
    for label, truth in models().items():
        keys = [sb.generate(truth, rng=seed)[1] for seed in range(options.repeats)]
        scorers = [scorer(key, options) for key in keys]
        for name, row in zip(options.methods, rows, strict=True):
            found = [
                changes(name, key, score, np.random.default_rng(key.seed))
                for key, score in zip(keys, scorers, strict=True)
            ]
            row += [f"{1e4 * max(each[kind] for each in found):.1f}" for kind in found[0]]
        header += [f"{label}: {kind}" if kind == "frames" else kind for kind in found[0]]
    print("In units of 0.0001; the largest over the repeats.\n")
    print_table(header, rows)


if __name__ == "__main__":
    main()
