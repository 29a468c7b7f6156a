"""Each built-in truth's modes, self-crossings, floor and spread, and two distances on it."""

import numpy as np
import shapely

import shapebench as sb
from shapebench.curves import splines

REPEATS = 6
ROUNDS = 12


def main():
    print("| truth | contour | modes for 95% | self-crossing | floor | spread | oracle | arc-length |")
    print("|---" * 8 + "|")
    for name in sb.truths.SUITES["standard"]:
        truth = sb.load_model(name)
        curves = splines.catmull_rom(truth.sample(5000, rng=0), closed=truth.closed, steps=8)
        crossing = 1 - shapely.is_simple(shapely.linearrings(curves)).mean()
        floor = np.mean(sb.measure_floor(truth, rounds=ROUNDS, rng=0).rounds)
        cells = []
        for method in ("oracle", "arc-length"):
            scores = [sb.evaluate(method, truth, rounds=0, rng=seed) for seed in range(REPEATS)]
            distances = [score.distance for score in scores]
            cells.append(f"{np.mean(distances):.4f} ± {np.std(distances, ddof=1) / np.sqrt(REPEATS):.4f}")
        print(
            f"| `{name}` | {'closed' if truth.closed else 'open'} | {truth.n_modes(0.95)} | {crossing:.1%} "
            f"| {floor:.4f} | {np.mean([score.spread for score in scores]):.3f} | {' | '.join(cells)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
