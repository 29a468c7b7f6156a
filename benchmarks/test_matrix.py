"""The matrix whose entries are proved, against masks packed into bits."""

import pytest

import peers
import shapebench as sb
from workloads import ANATOMIES, model, polygons, seconds


@pytest.mark.parametrize("name", ANATOMIES)
def test_the_proved_matrix_against_masks(name, benchmark, note):
    a, b = (polygons(model(name, "built-in"), seed) for seed in (0, 1))
    ours = benchmark.pedantic(sb.jaccard_distance_matrix, (a, b), rounds=5, warmup_rounds=1)
    peer, theirs = seconds(lambda: peers.mask_distances(a, b, 512), 1)
    mine = benchmark.stats["median"]
    note(f"{1e3 * mine:.0f} ms against {peer:.2f} s, {peer / mine:.0f}×")
    assert abs(ours - theirs).max() < 0.02
