"""On each surface truth: the distance at each spoiling step, and the oracle against closest-point.

It takes about twenty minutes. Set SHAPEBENCH_DATA to include the real bones.
"""

import os
import sys
from pathlib import Path

import numpy as np

import shapebench as sb
from shapebench.study.summary import span

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import real_data
import surface_spoilers


def spoiling(truths):
    steps = []
    for name, truth in truths.items():
        _, key = sb.generate(
            truth, inputs="point-clouds", rng=0
        )  # the true points do not depend on the inputs
        ladders = surface_spoilers.ladders(key, n_samples=500)
        cells = (", ".join(f"{1000 * distance:.0f}" for distance in ladder) for ladder in ladders.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        steps += [step for ladder in ladders.values() for step in np.diff(ladder)]
    print(f"the distance rises at {sum(step > 0 for step in steps)} of {len(steps)} steps")


def baseline(truths):
    for name, truth in truths.items():
        study = sb.run_study({name: truth}, "closest-point", repeats=5, rounds=0, rng=0)
        oracle, found = study.scores("oracle"), study.scores("closest-point")
        means = [np.mean([score.distance for score in scores]) for scores in (oracle, found)]
        (difference,) = study.ranking().differences
        print(
            f"| {name} | {1000 * oracle[0].spread:.0f} | {1000 * means[0]:.1f} | {1000 * means[1]:.1f} | "
            f"{difference.first} over {difference.second}: {difference.ratio:.2f} {span(difference)} | "
            f"{np.mean([score.correspondence_error for score in found]):.1%} | "
            f"{sum(len(score.turned) for score in found)} |",
            flush=True,
        )


if __name__ == "__main__":
    chosen = {f"`{name}`": sb.load_model(name) for name in sb.truths.SUITES["surfaces"]}
    if os.environ.get("SHAPEBENCH_DATA"):
        chosen |= {f"real {name}": real_data.bone(name) for name in real_data.BONES}
    baseline(chosen)
    spoiling(chosen)
