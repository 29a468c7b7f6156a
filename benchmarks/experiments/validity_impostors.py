"""Look for a wrong model that scores as well as the oracle. Usage: validity_impostors.py FIGURE.png

Excess is least where the two floors are equal, so each simple fault is first disguised by the rescaling that
makes them so. Then a search, once against excess and once against the distance, mixes all the spoilers: a
recipe slides the landmarks, rescales bands of modes (a factor of 0 drops them) and adds jitter. Every
candidate is scaled to the same wrongness, so the search cannot win by doing nothing.

All that is reported is measured on a seed that took no part in choosing it.
"""

import functools
import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import brentq

import shapebench as sb
from shapebench.benchmark.recovery import recover
from shapebench.curves import splines
from validity_common import models, spoilers

WRONGNESS = 0.25
BANDS = np.array([1, 1, 2, 4, 8, 112])  # how many modes share each factor
SLIDES = (0, 0.25, 0.5, 1)
GENERATIONS, OFFSPRING, PARENTS = 8, 16, 4
SEARCH = {"rounds": 1, "rng": 100}
CHECK = {"rounds": 4, "rng": 0}
DRAWN_TRUTHS = ("kidney", "callosum", "femur", "hand")
DRAWN = ("oracle", "jitter 0.1, disguised", "12 modes, disguised", "search against the distance")

slid = functools.cache(spoilers.slid)


def wrongness(truth, model):
    """The 2-Wasserstein distance between the two Gaussians across the boundary, over the truth's spread.

    It needs no samples and no areas. Deviations that are all 25% too small or too large give 0.25.
    """
    tangents = np.gradient(truth.mean, axis=0)
    normals = tangents[:, ::-1] * [1, -1] / np.linalg.norm(tangents, axis=1, keepdims=True)
    across = (np.eye(len(normals))[:, :, None] * normals).reshape(len(normals), -1)
    a, b = (across @ m.modes.reshape(len(m.modes), -1).T * np.sqrt(m.variances) for m in (truth, model))
    shift = across @ (model.mean - truth.mean).ravel()
    squared = shift @ shift + np.sum(a**2) + np.sum(b**2) - 2 * np.linalg.norm(a.T @ b, "nuc")
    return np.sqrt(max(squared, 0) / np.sum(a**2))


def cook(truth, recipe):
    """The model that `recipe` gives at the strength which reaches WRONGNESS, and what was done; or None."""
    slide = SLIDES[int(np.clip(1 + recipe[-1], 0, len(SLIDES) - 1))]
    base = slid(truth, slide) if slide else truth
    # A step costs about as much wrongness in one band as in another.
    bands = np.repeat(np.arange(len(BANDS)), BANDS)[: len(base.variances)]
    shares = np.sqrt(np.bincount(bands, base.variances) / base.variances.sum()).clip(0.05)

    def spoil(strength):
        factors = (1 + strength * recipe[:-2] / shares).clip(0)
        jitter = max(0.4 * strength * recipe[-2], 0)
        done = f"slide {slide}, factors {' '.join(f'{f:.2f}' for f in factors)}, jitter {jitter:.2f}"
        return spoilers.jittered(spoilers.rescaled(base, factors[bands]), jitter), done

    try:
        return spoil(brentq(lambda s: wrongness(truth, spoil(s)[0]) - WRONGNESS, 0, 1, rtol=0.005))
    except ValueError:  # sliding alone is past the target, or the recipe never reaches it
        return None


def search(truth, measure):
    """An evolution strategy on one measure, with the same random numbers for every candidate."""
    rng = np.random.default_rng(0)
    options = SEARCH | {"rounds": int(measure == "excess")}
    floor = sb.measure_floor(truth, **options)
    centre, spread, tried = np.zeros(len(BANDS) + 2), 1.0, []
    for _ in range(GENERATIONS):
        for recipe in rng.normal(centre, spread, (OFFSPRING, len(centre))):
            if cooked := cook(truth, recipe):
                tried.append((getattr(sb.compare(truth, cooked[0], floor=floor, **options), measure), recipe))
        tried.sort(key=lambda trial: trial[0])
        centre, spread = np.mean([recipe for _, recipe in tried[:PARENTS]], axis=0), 0.75 * spread
    return tried[0][1]


def disguised(truth, model):
    score = sb.compare(truth, model, **SEARCH)
    return spoilers.rescaled(model, score.floor / score.model_floor)  # a floor grows about as the deviations


def suspects(truth):
    """{label: models}. The oracle has several, as its score depends on the challenge."""
    keys = [sb.generate(truth, rng=seed)[1] for seed in range(4)]
    found = {
        "oracle": [recover(key.landmarks, key, 1)[0] for key in keys],
        "narrowed to 0.75": [spoilers.rescaled(truth, 0.75)],
        "jitter 0.1, disguised": [disguised(truth, spoilers.jittered(truth, 0.1))],
        "jitter 0.2, disguised": [disguised(truth, spoilers.jittered(truth, 0.2))],
        "12 modes, disguised": [disguised(truth, spoilers.truncated(truth, 12))],
        "slid 0.5, disguised": [disguised(truth, slid(truth, 0.5))],
        "slid 0.5, then 12 modes, disguised": [disguised(truth, spoilers.truncated(slid(truth, 0.5), 12))],
    }
    if np.count_nonzero(truth.variances) <= 12:  # there is nothing to drop
        found = {label: group for label, group in found.items() if "12 modes" not in label}
    for measure, label in (("excess", "search against excess"), ("distance", "search against the distance")):
        best, done = cook(truth, search(truth, measure))
        print(f"{label}: {done}")
        found[label] = [best]
    return found


def report(truth, found):
    floor = sb.measure_floor(truth, **CHECK)
    print("| model | wrongness | distance | times the oracle's | excess |")
    means = {}
    for label, group in found.items():
        scores = [sb.compare(truth, model, floor=floor, **CHECK) for model in group]
        distance, excess = means[label] = 1000 * np.mean([(s.distance, s.excess) for s in scores], axis=0)
        wrong, times = np.mean([wrongness(truth, model) for model in group]), distance / means["oracle"][0]
        print(f"| {label} | {wrong:.2f} | {distance:.1f} | {times:.2f} | {excess:.1f} |", flush=True)


def draw(row, found):
    """Two samples of each model, from the same random numbers."""
    for axes, label in zip(row, DRAWN, strict=True):
        model = found[label][0]
        for curve in splines.catmull_rom(model.sample(2, rng=0), closed=model.closed, steps=6):
            axes.plot(*(np.vstack([curve, curve[:1]]) if model.closed else curve).T, lw=1)
        axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)


def main(output):
    figure = Figure(figsize=(10, 9), layout="tight")
    grid = figure.subplots(4, len(DRAWN), height_ratios=(1, 0.4, 1, 1), sharex="row", sharey="row")
    for name, truth in models().items():
        print(f"\n{name}")
        found = suspects(truth)
        report(truth, found)
        if name in DRAWN_TRUTHS:
            draw(grid[DRAWN_TRUTHS.index(name)], found)
    for axes, label in zip(grid[0], DRAWN, strict=True):
        axes.set_title(label, size=11)
    figure.savefig(output, dpi=80)


if __name__ == "__main__":
    main(sys.argv[1])
