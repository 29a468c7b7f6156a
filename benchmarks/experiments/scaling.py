"""Time and memory of a comparison against N. Usage: python benchmarks/experiments/scaling.py FIGURE"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from workloads import in_new_process

SIZES = {
    "kidney": (500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000),
    "hand": (500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000),
}


def main(path):
    figure = Figure(figsize=(8, 3), layout="constrained")
    panels = figure.subplots(1, 2)
    for name, sizes in SIZES.items():
        runs = [
            in_new_process(f"sb.compare({name!r}, {name!r}, n_samples={n}, rounds=1, rng=0)") for n in sizes
        ]
        print(
            name,
            *(
                f"{n}: {seconds:.2f} s, {peak / 1e6:.0f} MB;"
                for n, (seconds, peak) in zip(sizes, runs, strict=True)
            ),
        )
        panels[0].loglog(sizes, [seconds for seconds, _ in runs], "o-", label=name)
        panels[1].semilogx(sizes, [peak / 1e6 for _, peak in runs], "o-")
    for panel, label in zip(
        panels, ("seconds: distance and one round", "the process's peak memory, MB"), strict=True
    ):
        panel.set(xlabel="N", ylabel=label)
    panels[0].legend(frameon=False)
    panels[1].set_ylim(bottom=0)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
