"""A default-sized score on every built-in truth, against figures that other libraries computed."""

import json
from pathlib import Path

import pytest

import shapebench as sb

REFERENCES = json.loads(Path(__file__).with_name("reference_scores.json").read_text())


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_the_oracles_score_is_the_references_within_the_stated_accuracy(name):
    score = sb.evaluate("oracle", name, n_shapes=800, n_samples=2000, rounds=1, rng=0)
    found = {measure: getattr(score, measure) for measure in REFERENCES[name]}
    assert found == pytest.approx(REFERENCES[name], abs=1e-4)
