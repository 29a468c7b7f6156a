"""The distance as each truth is spoiled more and more. The exit status is 1 if it ever fails to rise.

Usage: validity_spoiling.py [TRUTH...]
"""

import itertools
import sys

import shapebench as sb
from validity_common import models, spoilers

OPTIONS = {"rounds": 3, "rng": 0}


def main(names):
    heads = [f"{name}: {', '.join(map(str, amounts))}" for name, (_, amounts) in spoilers.LADDERS.items()]
    print(f"| truth | {' | '.join(heads)} |")
    print("|---" * (len(heads) + 1) + "|")
    rises, excess_rises, fooled, unspoiled = [], [], [], []
    for name in names or models():
        truth = models()[name]
        floor = sb.measure_floor(truth, **OPTIONS)
        own = sb.compare(truth, truth, floor=floor, **OPTIONS)
        unspoiled.append(own.distance)
        cells = []
        for spoiler in spoilers.LADDERS:
            scores = [
                sb.compare(truth, m, floor=floor, **OPTIONS) for _, m in spoilers.ladder(truth, spoiler)
            ]
            rises += [b.distance > a.distance for a, b in itertools.pairwise([own, *scores])]
            excess_rises += [b.excess > a.excess for a, b in itertools.pairwise([own, *scores])]
            fooled += [score.delta_b < own.delta_b for score in scores]
            marks = ["**" * (score.delta_b < own.delta_b) for score in scores]
            cells.append(
                ", ".join(f"{m}{1000 * s.distance:.1f}{m}" for m, s in zip(marks, scores, strict=True))
            )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nAn unspoiled truth was at most {max(unspoiled):.1e} from itself.")
    print(f"The distance rose at {sum(rises)} of {len(rises)} steps, and excess at {sum(excess_rises)}.")
    print(f"Δb preferred {sum(fooled)} spoiled models.")
    return not all(rises)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
