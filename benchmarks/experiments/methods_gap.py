"""How near guided-mdl comes to the oracle, beside the other methods on the same challenges (docs/results.md).

A method's *gap* is its mean distance less the oracle's. Each truth is a study of its own in FOLDER, whose
cells are reused. The real truths need SHAPEBENCH_DATA. Of those, guided-mdl was designed on the hands alone.
"""

import argparse
import functools
import os
import sys
from pathlib import Path

import numpy as np

import shapebench as sb

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import real_data

OURS = "guided-mdl"
METHODS = [OURS, "sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "determinant", "mdl"]
REAL = {
    "real hands": functools.partial(real_data.model, "hand"),
    **{f"real {name}": functools.partial(real_data.model, name) for name in ("kidney", "callosum", "femur")},
    "segmented callosum": lambda: sb.model_from_outlines(real_data.sound("segmented callosum"), closed=True),
    "cells": real_data.cells,
}
WITH_FEATURES = ["bump", "hand", "vertebra", "starfish", "real hands"]  # their landmarks follow features


def arguments(description, repeats):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--threads", type=int)
    return parser


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def scores_on(truth, options):
    """Each method's scores, by repeat."""
    names = list(dict.fromkeys([OURS, "arc-length", *options.methods]))
    study = sb.run_study(
        {truth: REAL[truth]() if truth in REAL else truth},
        names,
        out=options.folder / truth.replace(" ", "-"),
        repeats=options.repeats,
        rng=options.seed,
        rounds=0,
        threads=options.threads,
        isolate=False,
    )
    if study.failures:
        sys.exit(f"some cells failed:\n{study}")
    return {name: study.scores(name) for name in [*names, "oracle"]}


def with_range(of_means, by_repeat):
    return f"{of_means:.2f} ({by_repeat.min():.2f} to {by_repeat.max():.2f})"


def print_comparison(scores, distances):
    rows, shares = [], {}
    for truth, found in distances.items():
        ours, oracle = found[OURS], found["oracle"]
        rivals = sorted(set(found) - {OURS, "oracle"}, key=lambda name: found[name].mean())
        optimiser = next((name for name in rivals if name != "arc-length"), rivals[0])
        gaps = np.array([ours - oracle, found[rivals[0]] - oracle])
        shares[truth] = np.divide(*gaps.mean(axis=1))
        turned = sum(len(score.turned) for score in scores[truth][OURS])
        rows.append(
            [
                truth,
                f"`{rivals[0]}`",
                with_range(shares[truth], np.divide(*gaps)),
                f"`{optimiser}`",
                with_range(ours.mean() / found[optimiser].mean(), ours / found[optimiser]),
                str(turned),
            ]
        )
    print(
        f"`{OURS}` against the best of the others: the ratio of the means, and its range over the repeats.\n"
    )
    print_table(
        ["truth", "best method", "ratio of gaps", "best optimiser", "ratio of distances", "turned"], rows
    )
    if set(WITH_FEATURES) <= set(shares):
        mean = np.exp(np.log([shares[truth] for truth in WITH_FEATURES]).mean())
        print(f"The geometric mean of the ratio of gaps on {', '.join(WITH_FEATURES)}: {mean:.2f}")


def main():
    truths = [*sb.truths.SUITES["standard"], *(REAL if os.environ.get("SHAPEBENCH_DATA") else ())]
    parser = arguments(__doc__, repeats=5)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--truths", nargs="+", default=truths, choices=truths)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    scores = {truth: scores_on(truth, options) for truth in options.truths}
    distances = {
        truth: {name: np.array([score.distance for score in row]) for name, row in found.items()}
        for truth, found in scores.items()
    }
    print("The mean distance × 1,000.\n")
    print_table(
        ["method", *distances],
        [
            [f"`{name}`", *(f"{1000 * found[name].mean():.1f}" for found in distances.values())]
            for name in distances[options.truths[0]]
        ],
    )
    print_comparison(scores, distances)


if __name__ == "__main__":
    main()
