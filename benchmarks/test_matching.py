"""Polygons in, Eq. 4 out, against masks packed into bits, NumKong and lapjv."""

import statistics

import numpy as np
import pytest

import peers
import shapebench as sb
from workloads import ANATOMIES, NOT_MET, SOURCES, model, narrowed, polygons, require_mean, seconds

SIDES = 96, 128, 160, 192, 256, 320, 384


def smallest_side(sets):
    """At which the peer is within 1e-4 on all the sets, as we are.

    It is judged against its own result on far larger masks, since they fill by the even-odd rule.
    """
    limits = [peers.mask_matching_distance(a, b, 448) for a, b in sets]
    for side in SIDES:
        found = (peers.mask_matching_distance(a, b, side) for a, b in sets)
        if all(abs(own - limit) <= 1e-4 for own, limit in zip(found, limits, strict=True)):
            break
    return side


@NOT_MET
@pytest.mark.parametrize("spread", [1, 0.6], ids=["equal", "narrowed"])
@pytest.mark.parametrize("source", SOURCES)
def test_matching_against_masks(source, spread, note):
    ratios = []
    for name in ANATOMIES:
        truth = model(name, source)
        sets = [(polygons(truth, 2 * k), polygons(narrowed(truth, spread), 2 * k + 1)) for k in range(3)]
        side, times = smallest_side(sets[:2]), []
        for a, b in sets:
            ours, found = seconds(lambda a=a, b=b: sb.matching_distance(a, b).distance, 15)
            theirs, expected = seconds(lambda a=a, b=b, s=side: peers.mask_matching_distance(a, b, s), 2)
            assert found == pytest.approx(expected, abs=2e-3)
            times.append((ours, theirs))
        # Each ratio is of neighbours in time, so that a machine that drifts in speed favours no side.
        ratios.append(statistics.median(theirs / ours for ours, theirs in times))
        ours, theirs = 1e3 * np.median(times, axis=0)
        note(f"{name}: {ours:.1f} ms against {theirs:.0f} ms at {side}², {ratios[-1]:.1f}×")
    note(f"geometric mean {statistics.geometric_mean(ratios):.1f}× (target 80×)")
    require_mean(ratios, 80)
