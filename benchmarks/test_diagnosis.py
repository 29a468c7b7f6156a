"""What the report works out about a method, its worst pairs included, against scoring that method."""

import numpy as np
import pytest

import shapebench as sb
from shapebench.report.diagnosis import diagnose
from shapebench.study.kept import KeptLandmarks
from workloads import seconds

ANSWERS = {
    "true": lambda landmarks: landmarks.copy(),
    "slipped": lambda landmarks: np.array(
        [np.roll(shape, i % 5, axis=0) for i, shape in enumerate(landmarks)]
    ),
}


@pytest.mark.parametrize("answer", ANSWERS)
def test_the_worst_pairs(answer, note):
    _, key = sb.generate("callosum", rng=0)
    landmarks = ANSWERS[answer](key.landmarks)
    scoring, score = seconds(lambda: sb.score(landmarks, key, rounds=0), 5)
    kept = KeptLandmarks.of(landmarks, key, np.array(score.shape_errors), key.truth.kind)
    time, found = seconds(lambda: diagnose(kept, score, key.truth, None), 5)
    note(f"{1e3 * time:.0f} ms, {time / scoring:.1f}× a score without rounds (target at most 10×)")
    assert found.pairs.distances.min() > score.distance
    assert time <= 10 * scoring
