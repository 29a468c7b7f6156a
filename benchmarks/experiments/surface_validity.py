"""On each surface truth: the distance at each spoiling step.

Set SHAPEBENCH_DATA to include the real bones.
"""

import os
import sys
from pathlib import Path

import numpy as np

import shapebench as sb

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


def surface_truths():
    """By their names in a table."""
    chosen = {f"`{name}`": sb.load_model(name) for name in sb.truths.SUITES["surfaces"]}
    if os.environ.get("SHAPEBENCH_DATA"):
        chosen |= {f"real {name}": real_data.bone(name) for name in real_data.BONES}
    return chosen


if __name__ == "__main__":
    spoiling(surface_truths())
