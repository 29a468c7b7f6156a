"""How well raw scans are screened: the share of sets in which just the ruined scans are named.

Usage: scan_screening.py [SETS] [few]. Set SHAPEBENCH_DATA to include the real bones.
"""

import os
import sys

import numpy as np

import shapebench as sb
from shapebench.findings import keyword
from shapebench.surfaces.mesh import meshed
from shapebench.surfaces.scans import screened
from surface_validity import surface_truths

# isort: split
import real_data
import scan_ruins

# name: (scans in a set, how many are ruined, the ruin)
CASES = {
    "all sound": (16, 0, None),
    "one mirrored": (16, 1, scan_ruins.mirrored),
    "half mirrored": (16, 8, scan_ruins.mirrored),
    "one cut in half": (16, 1, scan_ruins.halved),
    "one a quarter short": (16, 1, lambda mesh: scan_ruins.cut(mesh, 0.25)),
    "one of another structure": (16, 1, scan_ruins.another_structure),
}

# The faintest hands, and two symmetric populations, are also tried in small sets.
FAINT = ("bump-3d", "hippocampus", "patella", "vertebra-3d", "blades")
FEW = (3, 4, 6, 8, 12)


def named(meshes):
    try:
        screened(meshes, mirror=False, suspects="refuse", spell=keyword, threads=2)
    except sb.ScreeningError as error:
        return error.indices
    return ()


def sources(seeds):
    """Each name with its sets of 16 scans. A truth's differ in size by up to four times."""
    for name, truth in surface_truths().items():
        yield name, [scan_ruins.scans(truth, 16, seed) for seed in seeds]
    yield "synthetic blades", [scan_ruins.blades(16, seed) for seed in seeds]
    for name in ("talus", "hippocampus") if os.environ.get("SHAPEBENCH_DATA") else ():
        given = sb.read_surfaces(real_data.path("surfaces", "raw", name))
        meshes = [
            scan_ruins.mirrored(m) if "_L_" in i else meshed(m) for m, i in zip(given, given.ids, strict=True)
        ]
        picks = [np.random.default_rng(seed).permutation(len(meshes))[:16] for seed in seeds]
        yield f"real {name} scans", [[meshes[i] for i in pick] for pick in picks]


def variance(meshes):
    return sb.correspond(meshes, suspects="keep").model.variances.sum()


def small_sets(seeds):
    """Each cell: the sound sets that are refused, and the sets whose one mirror image is named."""
    print(f"| truth | {' | '.join(f'n = {n}' for n in FEW)} |\n{'|---' * (len(FEW) + 1)}|")
    for name, sets in sources(seeds):
        if not any(word in name for word in FAINT):
            continue
        cells = []
        for n in FEW:
            refused = sum(bool(named(s[:n])) for s in sets)
            found = sum(named([*s[: n - 1], scan_ruins.mirrored(s[n - 1])]) == (n - 1,) for s in sets)
            cells.append(f"{refused}, {found}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def ruined_sets(seeds):
    print(f"| truth | {' | '.join(CASES)} |\n{'|---' * (len(CASES) + 1)}|")
    for name, sets in sources(seeds):
        cells = []
        for n, k, ruin in CASES.values():
            pairs = [(s[:n], s[: n - k] + [ruin(m) for m in s[n - k : n]]) for s in sets]
            wrong = [pair for pair in pairs if named(pair[1]) != tuple(range(n - k, n))]
            harm = f" (× {max(variance(b) / variance(a) for a, b in wrong):.2f})" if wrong and k else ""
            cells.append(f"{len(sets) - len(wrong)}{harm}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    (small_sets if "few" in sys.argv else ruined_sets)(range(int(sys.argv[1]) if sys.argv[1:] else 5))
