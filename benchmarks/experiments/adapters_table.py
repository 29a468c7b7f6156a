"""The adapters beside built-in methods, on every built-in truth. Usage: adapters_table.py FOLDER [METHOD...]

The adapters are slow, so the challenges are small. Each method has a study of its own in FOLDER, on the same
challenges, so one can be added or run again without the others. With no METHOD, all that are lacking are run.
"""

import sys
from dataclasses import replace
from pathlib import Path

import shapebench as sb
from results_table import cell

REPEATS = 3

# Each suite's shapes in a challenge, and its methods.
SUITES = {
    "standard": (30, ["arc-length", "t-mdl", "mdl", "guided-mdl", "fdasrsf", "ktch", "pycpd"]),
    "surfaces": (15, ["closest-point", "template", "particles", "trimesh-nricp", "pycpd-3d"]),
}


def is_finished(folder):
    return (folder / "results.json").exists()


def print_table(studies, by):
    first = next(iter(studies.values()))
    columns = []
    for truth in first.plan.truths:
        scores = {name: study.scores(name, truth) for name, study in studies.items()}
        complete = {name: row for name, row in scores.items() if len(row) == REPEATS}
        ranking = sb.rank(complete | {"oracle": first.scores("oracle", truth)}, by=by)
        # So few repeats decide almost no pair, so the ranks are left out.
        columns.append({standing.method: replace(standing, ranks=None) for standing in ranking.standings})
    print(f"\n{by} × 1,000: n = {first.plan.n_shapes[0]}, {REPEATS} repeats\n")
    print("| method |", " | ".join(first.plan.truths), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in (*studies, "oracle"):
        print(f"| `{name}` |", " | ".join(cell(column.get(name)) for column in columns), "|")


def main(folder, *named):
    if unknown := set(named).difference(*(names for _, names in SUITES.values())):
        sys.exit(f"not in the tables: {', '.join(sorted(unknown))}")
    for suite, (n_shapes, names) in SUITES.items():
        places = {name: Path(folder, name) for name in names}
        for name, out in places.items():
            if name in named or not (named or is_finished(out)):
                options = {"n_shapes": n_shapes, "repeats": REPEATS, "rounds": 0, "rng": 0, "threads": 1}
                sb.run_study(sb.truths.SUITES[suite], name, out=out, **options)
        if studies := {name: sb.load_study(out) for name, out in places.items() if is_finished(out)}:
            for by in ("distance", "correspondence_error"):
                print_table(studies, by)


if __name__ == "__main__":
    main(*sys.argv[1:])
