"""The surface methods on every truth (docs/results.md). Usage: surface_results.py FOLDER

Cells are kept in FOLDER, and reused. Set SHAPEBENCH_DATA to include the real bones.
"""

import sys
from pathlib import Path

import numpy as np

import shapebench as sb
from results_table import cell
from surface_validity import surface_truths

BASELINE, METHODS = "closest-point", ["template", "particles"]


def gap_closed(study, method):
    """Of the baseline's: over all repeats, and the least in any one."""
    own, baseline, oracle = (
        np.array([score.distance for score in study.scores(name)]) for name in (method, BASELINE, "oracle")
    )
    gains, gaps = baseline - own, baseline - oracle
    return f"{gains.sum() / gaps.sum():.0%} ({min(gains / gaps):.0%})"


def row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(folder):
    studies, names = {}, [BASELINE, *METHODS]
    row(["truth", "spread", "oracle", *names, *(f"gap closed by {name}" for name in METHODS)])
    for label, truth in surface_truths().items():
        out = Path(folder, label.strip("`"))
        study = studies[label] = sb.run_study(
            {"it": truth}, names, repeats=5, rounds=0, rng=0, out=out, workers=1
        )
        standings = {standing.method: standing for standing in study.ranking().standings}
        spread = f"{1000 * np.mean([score.spread for score in study.scores('oracle')]):.0f}"
        cells = [cell(standings[name]) for name in ("oracle", *names)]
        row([label, spread, *cells, *(gap_closed(study, name) for name in METHODS)])

    print(
        "\nCorrespondence errors, with any turned shapes. The last two are of one challenge in any rotation."
    )
    for label, truth in surface_truths().items():
        options = {"n_shapes": 100, "max_rotation": 180, "n_samples": 20, "rounds": 0, "rng": 0}
        turned = [[sb.evaluate(name, truth, **options)] for name in METHODS]
        row([label, *map(errors, [*map(studies[label].scores, names), *turned])])


def errors(scores):
    error, turned = np.mean([s.correspondence_error for s in scores]), sum(len(s.turned) for s in scores)
    return f"{error:.1%}" + f" ({turned} turned)" * bool(turned)


if __name__ == "__main__":
    main(sys.argv[1])
