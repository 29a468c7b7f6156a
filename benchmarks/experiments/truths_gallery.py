"""Draw the built-in truths: python benchmarks/experiments/truths_gallery.py docs/images/truths.png"""

import sys

import numpy as np
from matplotlib.figure import Figure

import shapebench as sb
from shapebench.curves import splines

COLUMNS = ("mean and landmarks", "mode 1, ±2.5 SD", "mode 2", "mode 3", "12 samples")


def draw(axes, shapes, closed, **style):
    for curve in splines.catmull_rom(np.array(shapes), closed=closed, steps=6):
        axes.plot(*(np.vstack([curve, curve[:1]]) if closed else curve).T, **style)


def main(output):
    names = sb.truths.SUITES["standard"]
    models = [sb.load_model(name) for name in names]
    heights = [min(np.ptp(m.mean[:, 1]) / np.ptp(m.mean[:, 0]) + 0.2, 1.1) for m in models]
    figure = Figure(figsize=(10, 1.8 * sum(heights)), layout="tight")
    grid = figure.subplots(len(names), len(COLUMNS), height_ratios=heights, sharex="row", sharey="row")
    for row, name, model in zip(grid, names, models, strict=True):
        draw(row[0], [model.mean], model.closed, color="0.6", lw=0.8)
        row[0].plot(*model.mean.T, ".", color="0.1", ms=3)
        row[0].plot(*model.mean[0], "o", color="C3", ms=4)
        for axes, mode, variance in zip(row[1:4], model.modes, model.variances, strict=False):
            for step, colour in [(-2.5, "C0"), (2.5, "C1")] if variance else []:
                draw(axes, [model.mean + step * np.sqrt(variance) * mode], model.closed, color=colour, lw=1)
        draw(row[4], model.sample(12, rng=0), model.closed, color="0.2", lw=0.5, alpha=0.6)
        for axes in row:
            axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(name, size=11)
    for axes, title in zip(grid[0], COLUMNS, strict=True):
        axes.set_title(title, size=10)
    figure.savefig(output, dpi=80)


if __name__ == "__main__":
    main(sys.argv[1])
