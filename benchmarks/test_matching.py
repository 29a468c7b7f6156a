"""Polygons in, Eq. 4 out, against masks packed into bits, NumKong and lapjv."""

import statistics

import pytest

import peers
import shapebench as sb
from workloads import ANATOMIES, SOURCES, model, polygons, seconds


@pytest.mark.parametrize("source", SOURCES)
def test_matching_against_masks(source, note):
    ratios = []
    for name in ANATOMIES:
        truth = model(name, source)
        sets = [(polygons(truth, 2 * k), polygons(truth, 2 * k + 1)) for k in range(5)]
        ours, theirs = [], []
        peers.mask_matching_distance(*sets[0], 128)  # the first call starts its workers
        for a, b in sets:
            ours.append(seconds(lambda a=a, b=b: sb.matching_distance(a, b).distance, 21))
            theirs.append(seconds(lambda a=a, b=b: peers.mask_matching_distance(a, b, 128), 1))
            # The masks fill by the even-odd rule, which differs where a sample crosses itself.
            assert ours[-1][1] == pytest.approx(theirs[-1][1], abs=2e-3)
        mine, peer = (statistics.median(time for time, _ in side) for side in (ours, theirs))
        # Each ratio is of neighbours in time, so that a machine that drifts in speed favours no side.
        ratios.append(statistics.median(slow[0] / quick[0] for quick, slow in zip(ours, theirs, strict=True)))
        note(f"{name}: {1e3 * mine:.1f} ms against {peer:.2f} s, {ratios[-1]:.0f}× (target 100×)")
    note(f"geometric mean {statistics.geometric_mean(ratios):.0f}× (target 150×)")
    assert min(ratios) >= 100
    assert statistics.geometric_mean(ratios) >= 150
