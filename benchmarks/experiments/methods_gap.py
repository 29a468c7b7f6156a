"""How much of the gap in distance between arc length and the oracle each method closes (docs/methods.md).

The real hands' columns need SHAPEBENCH_DATA.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

import shapebench as sb
from shapebench.benchmark.calling import run_method

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import real_data

METHODS = ["sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "determinant", "mdl"]


def arguments(description, repeats):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--threads", type=int)
    return parser.parse_args()


def models():
    real = {"real hands": real_data.model("hand")} if os.environ.get("SHAPEBENCH_DATA") else {}
    return real | {"`bump`": sb.load_model("bump")}


def scorer(key, options):
    """Scores landmarks on one challenge, all against the same samples of the truth."""
    return lambda landmarks: sb.score(landmarks, key, rounds=0, threads=options.threads)


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")


def main():
    options = arguments(__doc__, repeats=3)
    names = ["arc-length", *METHODS, "oracle"]
    header, rows = ["method"], [[f"`{name}`"] for name in names]
    for label, truth in models().items():
        distance = np.empty((len(names), options.repeats))
        for seed in range(options.repeats):
            _, key = sb.generate(truth, rng=seed)
            score = scorer(key, options)
            distance[:, seed] = [score(run_method(name, key)).distance for name in names]
        closed = (distance[0] - distance) / (distance[0] - distance[-1])
        header += [f"{label}: distance", "gap closed"]
        for row, values, shares in zip(rows, distance, closed, strict=True):
            spread = "" if np.ptp(shares) == 0 else f" ({shares.min():z.0%} to {shares.max():z.0%})"
            row += [f"{values.mean():.4f}", f"{shares.mean():z.0%}{spread}"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
