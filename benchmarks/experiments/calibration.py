"""How often a study claims a difference that is not there, and how large a real one must be to be found.

python benchmarks/experiments/calibration.py false-claims
python benchmarks/experiments/calibration.py power [STUDY_FOLDER]
"""

import collections
import functools
import itertools
import math
import sys

import numpy as np
from scipy import optimize, stats

from shapebench._blas import single_threaded_blas
from shapebench.study.ranking import rank
from shapebench.study.runner import DEFAULT_REPEATS, run_study
from shapebench.study.store import load_study

STUDIES = 400
TRUTHS = ("kidney", "callosum")
METHODS = ("arc-length", "euc")
SMALL = {"n_shapes": 20, "n_samples": 40, "rounds": 0}


def noisy(contours, *, closed, n_landmarks, rng, salt):
    """Even spacing on an open contour, with each landmark slid at random. `salt` only picks the noise."""
    rng = np.random.default_rng([salt, rng.integers(2**53)])
    n, v, _ = contours.shape
    places = np.linspace(0, v - 1, n_landmarks) + rng.normal(0, 0.5 * v / n_landmarks, (n, n_landmarks))
    return contours[np.arange(n)[:, None], np.sort(places.round().clip(0, v - 1)).astype(int)]


def unreliable(contours, *, closed, n_landmarks, rng, salt):
    """`noisy`, but in one run of four it returns two of the shapes backwards."""
    landmarks = noisy(contours, closed=closed, n_landmarks=n_landmarks, rng=rng, salt=salt)
    if np.random.default_rng([salt, rng.integers(2**53)]).random() < 0.25:
        landmarks[:2] = landmarks[:2, ::-1]
    return landmarks


def share(count, total):
    low, high = stats.binomtest(int(count), total).proportion_ci()
    return f"{count} of {total} studies, {count / total:.1%} ({low:.1%} to {high:.1%})"


@single_threaded_blas()  # once, and not for each of the many tiny cells
def false_claims():
    """Two methods that differ only in their random numbers, so every claim is false."""
    for method in (noisy, unreliable):
        twins = {name: functools.partial(method, salt=salt) for salt, name in enumerate("ab")}
        claims = collections.Counter()
        for seed in range(STUDIES):
            study = run_study("femur", twins, **SMALL, rng=seed, isolate=False, threads=1)
            own, alone = study.ranking(), rank({name: study.scores(name) for name in twins})
            claims["ranked by themselves (1 pair)"] += alone.difference("a", "b").significant
            claims["in the study's own ranking (3 pairs)"] += own.difference("a", "b").significant
            claims["given different places there"] += any(s.ranks == (1, 1) for s in own.standings)
        for way, count in claims.items():
            print(f"{method.__name__}, {way}: {share(count, STUDIES)}", flush=True)


def detectable(repeats, n_methods):
    """The difference, in deviations of one repeat's paired difference, that is found four times in five."""
    critical = stats.t.isf(0.025 / math.comb(n_methods + 1, 2), repeats - 1)
    shift = optimize.brentq(lambda s: stats.nct.sf(critical, repeats - 1, s) - 0.8, 0, 100)
    return shift / math.sqrt(repeats)


def power(folder=None):
    """From the spread of paired log ratios at the default settings, or in the study in `folder`."""
    print("repeats  factor for 2 methods  for 8 methods")
    for repeats in (3, 5, 10, 20):
        print(f"{repeats:7}  {detectable(repeats, 2):20.2f}  {detectable(repeats, 8):13.2f}")
    study = load_study(folder) if folder else run_study(TRUTHS, METHODS, repeats=6, rounds=0, rng=0)
    print("| truth | deviation of a log ratio, median over pairs of methods (range) | gap found | decided |")
    for condition in study.conditions:
        ranking = study.ranking(condition)
        methods = [standing.method for standing in ranking.standings if standing.method != "oracle"]
        rows = np.log([[score.distance for score in study.scores(name, condition)] for name in methods])
        deviations = np.array([(a - b).std(ddof=1) for a, b in itertools.combinations(rows, 2)])
        gap = np.expm1(detectable(DEFAULT_REPEATS, 2) * np.median(deviations))
        rankings = [ranking, *([study.ranking(condition, by="excess")] if study.plan.rounds else [])]
        decided = " and by excess ".join(str(sum(d.significant for d in r.differences)) for r in rankings)
        print(
            f"| `{study.plan.label(condition)}` | {np.median(deviations):.3f} ({deviations.min():.3f} to "
            f"{deviations.max():.3f}) | {gap:.1%} | {decided} of {len(ranking.differences)} |"
        )


if __name__ == "__main__":
    parts = {"false-claims": false_claims, "power": power}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
