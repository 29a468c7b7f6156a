"""How often screening refuses sound shapes, and how often ruined ones. Real sets need SHAPEBENCH_DATA.

python benchmarks/experiments/screening.py [sound] [ruined] [starts]
"""

import os
import sys
from collections import Counter

import numpy as np

import shapebench as sb
from shapebench._blas import single_threaded_blas
from shapebench.curves.screening import sets
from shapebench.findings import keyword
from validity_common import real_data

# isort: split
import ruins

TRIALS = 100
SUBSETS = (3, 5, 10, 20)
SAMPLES = {3: TRIALS, 5: TRIALS, 10: TRIALS, 20: TRIALS, 100: TRIALS // 10, 3000: 2}


def sources():
    """For each set: its kind, a function that draws n shapes, how many there are, and the fit's options."""
    for name in sb.truths.SUITES["standard"]:
        truth = sb.load_model(name)
        for resample in (True, False):
            options = {"closed": truth.closed, "resample": resample}
            yield "built-in truths", name, lambda n, rng, t=truth: list(t.sample(n, rng=rng)), None, options
    for name, (_, options) in real_data.SOUND.items() if os.environ.get("SHAPEBENCH_DATA") else ():
        shapes = real_data.sound(name)
        kind = "real landmarks" if name in real_data.CONFIGURATIONS else "real outlines"

        def draw(n, rng, shapes=shapes):
            return [shapes[i] for i in rng.choice(len(shapes), n, replace=False)]

        yield kind, name, draw, len(shapes), options


def measure_quality(shapes, **_):
    sb.quality.determinant(shapes)


def refusal(shapes, options, call=sb.model_from_outlines):
    try:
        call(shapes, **options)
    except sb.ScreeningError as error:
        return error
    return None


def false_alarms():
    sizes = [*SAMPLES, "whole"]
    refused, tried, causes = Counter(), Counter(), Counter()
    for kind, name, draw, total, options in sources():
        rng = np.random.default_rng(0)
        plan = SAMPLES if total is None else {n: TRIALS for n in SUBSETS if n < total} | {"whole": 1}
        for size, trials in plan.items():
            for _ in range(trials):
                shapes, calls = draw(total if size == "whole" else size, rng), {kind: sb.model_from_outlines}
                if not options.get("resample", True):
                    calls["landmarks of all these, in `quality`"] = measure_quality
                for row, call in calls.items():
                    tried[row, size] += 1
                    if error := refusal(shapes, options, call):
                        refused[row, size] += 1
                        causes[row, name, size, str(error)[:60]] += 1
    print("| sound sets refused |", " | ".join(f"n = {n:,}" for n in SAMPLES), "| whole |")
    for kind in sorted({kind for kind, _ in tried}, key=lambda kind: ("quality" in kind, kind)):
        cells = [f"{refused[kind, n]} of {tried[kind, n]:,}" if tried[kind, n] else "" for n in sizes]
        print(f"| {kind} | {' | '.join(cells)} |")
    print(*(f"{count} × {cause}" for cause, count in causes.items()), sep="\n", file=sys.stderr)


def variance(shapes, options):
    return sb.model_from_outlines(shapes, **options).variances.sum()


def detections(n=20):
    """A ruin is caught if it is refused, and every shape that was ruined is named (any, if all were)."""
    caught, tried, growths = Counter(), Counter(), {ruin: [] for ruin in ruins.RUINS}
    for kind, name, draw, total, options in sources():
        rng = np.random.default_rng(1)
        for ruin in [*ruins.RUINS] * (TRIALS // 10):
            shapes = draw(min(n, total or n), rng)
            if (case := ruins.ruined(shapes, ruin, options, rng)) is None:
                continue
            group = "nearly symmetric" if name in ruins.SYMMETRIC and "mirror" in ruin else kind
            tried[ruin, group] += 1
            if error := refusal(case.shapes, case.options):
                caught[ruin, group] += case.whole_set or set(case.indices) <= set(error.indices)
            else:
                sound = variance(shapes, options | {"suspects": "keep"})
                growths[ruin].append(variance(case.shapes, case.options) / sound)
    groups = ("built-in truths", "real outlines", "real landmarks", "nearly symmetric")
    print("\n| ruin caught |", " | ".join(groups), "| variance if accepted: median, most |")
    for ruin, growth in growths.items():
        cells = [f"{caught[ruin, g] / tried[ruin, g]:.0%}" if tried[ruin, g] else "" for g in groups]
        harm = f"× {np.median(growth):.1f}, × {max(growth):.1f}" if growth else ""
        print(f"| {ruin} | {' | '.join(cells)} | {harm} |")


def screen_for_a_method(shapes):
    sets.for_a_method(shapes, True, False, "refuse", keyword)


def any_starts(n=20):
    """Closed outlines that start anywhere, as `correspond` takes them: the share of sets judged rightly."""
    # name: (outlines in a set, how many are mirrored, and which way those are traced)
    cases = {"5 sound": (5, 0, 1), "20 sound": (n, 0, 1), "one mirrored": (n, 1, 1), "half": (n, n // 2, 1)}
    cases |= {"one, traced backwards": (n, 1, -1), "half, traced backwards": (n, n // 2, -1)}
    cases |= {
        "10 sound": (10, 0, 1),
        "one of 10, backwards": (10, 1, -1),
        "five of 10, backwards": (10, 5, -1),
    }
    print("\n| outlines |", " | ".join(cases), "|")
    for kind, name, draw, _, options in sources():
        if ("callosum" not in name and name not in ("bump", "starfish", "cells")) or not options.get(
            "resample", True
        ):
            continue
        rng, right = np.random.default_rng(2), Counter()
        for case, (size, k, step) in [*cases.items()] * TRIALS:
            shapes = [ruins.rolled(shape, rng) for shape in draw(size, rng)]
            shapes[size - k :] = [shape[::step] * [-1, 1] for shape in shapes[size - k :]]
            error = refusal(shapes, {}, screen_for_a_method)
            right[case] += (error.indices if error else ()) == tuple(range(size - k, size))
        label = f"real {name}" if "real" in kind else f"`{name}`"
        print(f"| {label} | {' | '.join(f'{right[case] / TRIALS:.0%}' for case in cases)} |")


if __name__ == "__main__":
    with single_threaded_blas():  # once, and not for each of the many small fits
        for table in sys.argv[1:] or ("sound", "ruined", "starts"):
            {"sound": false_alarms, "ruined": detections, "starts": any_starts}[table]()
