"""A study's means and ranks as a Markdown table. Usage: results_table.py FOLDER [MEASURE]"""

import sys

import shapebench as sb


def cell(standing):
    if standing is None:
        return "failed"
    ranks = standing.ranks and "–".join(map(str, sorted(set(standing.ranks))))
    return (
        f"{1000 * standing.mean:.1f}"
        + "†" * standing.worse_than_mean
        + "‡" * standing.erratic
        + "\\*" * standing.made_truth
        + (f" ({ranks})" if ranks else "")
    )


def main(folder, by=None):
    study = sb.load_study(folder)
    truths = [condition.truth for condition in study.conditions]
    columns = [{s.method: s for s in study.ranking(truth, by=by).standings} for truth in truths]
    print("| method |", " | ".join(truths), "|")
    print("|---" * (len(truths) + 1) + "|")
    for method in study.plan.methods:
        print(f"| `{method}` |", " | ".join(cell(column.get(method)) for column in columns), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
