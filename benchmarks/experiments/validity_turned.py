"""What re-posing the turned shapes changes. The real cells need SHAPEBENCH_DATA."""

import os

import numpy as np

import shapebench as sb
from shapebench.benchmark.calling import run_method
from validity_common import real_data


def answers(key):
    one_wrong = key.landmarks.copy()
    one_wrong[0] = np.roll(one_wrong[0], len(one_wrong[0]) // 2, axis=0)
    no_search = key.challenge.contours[:, :: key.challenge.contours.shape[1] // key.challenge.n_landmarks]
    return key.landmarks, one_wrong, no_search, run_method("arc-length", key)


def main():
    truths = {"real cells": real_data.cells()} if os.environ.get("SHAPEBENCH_DATA") else {}
    truths |= {name: sb.load_model(name) for name in ("starfish", "vertebra", "callosum")}
    print("| truth | oracle | one wrong start | no search for a start | `arc-length` | spread |")
    for name, truth in truths.items():
        _, key = sb.generate(truth, rng=0)
        cells = []
        for landmarks in answers(key):
            undone = sb.PointDistributionModel.fit(key.transforms.inverse().apply(landmarks), closed=True)
            literal, score = sb.compare(truth, undone, rounds=0, rng=0), sb.score(landmarks, key, rounds=0)
            cells.append(f"{1000 * literal.distance:.0f} → {1000 * score.distance:.0f} ({len(score.turned)})")
        print(f"| {name} | {' | '.join(cells)} | {1000 * score.spread:.0f} |")


if __name__ == "__main__":
    main()
