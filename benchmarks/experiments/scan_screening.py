"""How well raw scans are screened: the share of sets in which just the ruined scans are named.

Usage: scan_screening.py [SETS]. Set SHAPEBENCH_DATA to include the real bones.
"""

import sys

import shapebench as sb
from shapebench.findings import keyword
from shapebench.surfaces.scans import screened
from surface_validity import surface_truths

import scan_ruins  # isort: skip

# name: (scans in a set, how many are ruined, the ruin)
CASES = {
    "4 sound": (4, 0, None),
    "all sound": (16, 0, None),
    "one mirrored": (16, 1, scan_ruins.mirrored),
    "half mirrored": (16, 8, scan_ruins.mirrored),
    "one cut in half": (16, 1, scan_ruins.halved),
    "one of another structure": (16, 1, scan_ruins.another_structure),
}


def named(meshes):
    try:
        screened(meshes, mirror=False, suspects="refuse", spell=keyword, threads=2)
    except sb.ScreeningError as error:
        return error.indices
    return ()


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 5)
    print(f"| truth | {' | '.join(CASES)} |\n{'|---' * (len(CASES) + 1)}|")
    for name, truth in surface_truths().items():
        sets, cells = [scan_ruins.scans(truth, 16, seed) for seed in seeds], []
        for n, k, ruin in CASES.values():
            right = [
                named(s[: n - k] + [ruin(m) for m in s[n - k : n]]) == tuple(range(n - k, n)) for s in sets
            ]
            cells.append(str(sum(right)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
