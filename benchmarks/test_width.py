"""Every feature, from Python and from the command line, on a small and a large input. It prints a table."""

import itertools

import pytest

from width_cases import IMPORTS, cases, in_process
from width_inputs import inputs
from workloads import seconds

HEADINGS = ["small", "large", "yardstick", "command: small", "large"]


def least_time(function, paths, *, warm_up):
    """Of up to five runs, for as long as they are brief. A first run may have imports to make."""
    times = []
    while len(times) < 1 + warm_up or (len(times) < 5 and sum(times) < 0.5):
        times.append(seconds(lambda: function(next(paths)), 1)[0])
    return min(times)


def shown(time, yardstick=None):
    figure = f"{time:.1f} s" if time >= 1 else f"{1e3 * time:.{int(time < 0.01)}f} ms"
    return figure + (f" ({time / yardstick:.{int(time < 10 * yardstick)}f}×)" if yardstick else "")


def measure(case, given, paths, imports):
    """The case's cell for Python, and the one for its command."""
    warm_up = given.is_small and not case.cold
    ours = least_time(case.call, paths, warm_up=warm_up)
    bare = case.bare and least_time(case.bare, paths, warm_up=warm_up) / case.count
    if not case.command:
        return shown(ours / case.count, bare), ""
    words = ["-m", "shapebench", *case.command.format(out=next(paths)).split()]
    typed, _ = seconds(lambda: in_process(words, next(paths) if case.cold else None), 1)
    program = ours if case.cold else ours + imports
    return shown(ours / case.count, bare), shown(typed / case.count, program / case.count)


@pytest.mark.parametrize("kind", ["contours", "surfaces"])
def test_every_feature(kind, tmp_path, note):
    paths, sizes = (tmp_path / f"out{i}" for i in itertools.count()), inputs(tmp_path, kind)
    imports, _ = seconds(lambda: in_process(["-c", IMPORTS]), 5)
    rows = {}
    for column, given in enumerate(sizes, 1):
        for case in cases(given):
            row = rows.setdefault(case.name, [case.name, "", "", case.yardstick or "", "", ""])
            row[column], row[column + 3] = measure(case, given, paths, imports)
    table = ["| " + " | ".join(row) + " |" for row in ([kind, *HEADINGS], *rows.values())]
    table.insert(1, "|---" * (1 + len(HEADINGS)) + "|")
    legend = (
        f"Small is {sizes[0]}; large is {sizes[1]}.\n"
        f"A call's ratio is to its yardstick. A command's is to the call plus `{IMPORTS}` ({shown(imports)})."
    )
    note("\n".join(["", "", legend, "", *table, ""]))
