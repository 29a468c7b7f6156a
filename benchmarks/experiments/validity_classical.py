"""Compactness against the ground truth: python benchmarks/experiments/validity_classical.py FIGURE.png"""

import sys

import numpy as np
from matplotlib.figure import Figure

import shapebench as sb
from shapebench import quality
from shapebench.benchmark.calling import run_method
from shapebench.benchmark.recovery import recover
from shapebench.curves import splines


def main(output):
    _, key = sb.generate("bump", rng=0)
    figure = Figure(figsize=(10, 3), layout="tight")
    print("| landmarks | compactness | generalisation | specificity | distance | correspondence error |")
    print("|---" * 6 + "|")
    for row, method in zip(
        figure.subplots(2, 4, sharex=True, sharey=True), ("oracle", "arc-length"), strict=True
    ):
        landmarks = run_method(method, key, threads=1)
        score = sb.score(landmarks, key, rounds=0, threads=1)
        curves = [quality.compactness(landmarks), quality.generalisation(landmarks)]
        curves.append(quality.specificity(landmarks, rng=0))
        cells = [f"{curve.values[-1]:.4f} ± {curve.standard_errors[-1]:.4f}" for curve in curves]
        cells += [f"{score.distance:.4f} ± {score.distance_se:.4f}", f"{score.correspondence_error:.4f}"]
        print(f"| `{method}` | {' | '.join(cells)} |")

        model = recover(landmarks, key, 1)[0]
        for axes, shape in zip(row, [model.mean, *model.sample(3, rng=1)], strict=True):
            curve = splines.catmull_rom(shape, closed=True, steps=8)
            axes.plot(*np.vstack([curve, curve[:1]]).T, color="0.2", lw=1)
            axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(method)
    for axes, title in zip(figure.axes, ("mean", "sample 1", "sample 2", "sample 3"), strict=False):
        axes.set_title(title, size=10)
    figure.savefig(output, dpi=80)


if __name__ == "__main__":
    main(sys.argv[1])
