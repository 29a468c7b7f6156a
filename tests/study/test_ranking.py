import dataclasses
import json

import numpy as np
import pytest
from scipy import stats

from shapebench import InputError, Protocol, Score
from shapebench.study.ranking import rank


def scores(values, **changes):
    """Scores whose distance and excess are both `values`."""

    def score(repeat, value):
        protocol = Protocol(
            truth_hash="t",
            n_samples=9,
            rounds=1,
            seed=repeat,
            resolution=512,
            challenge_seed=repeat,
        )
        return Score(
            distance=value,
            spread=0.1,
            delta_b_rounds=(0.1 + value,),
            floor_rounds=(0.1,),
            model_floor_rounds=(0.2,),
            mean_shape_distance=0,
            nearest_truth=0,
            nearest_model=0,
            model_hash="m",
            protocol=dataclasses.replace(protocol, **changes),
        )

    return [score(repeat, value) for repeat, value in enumerate(values)]


def places(ranking):
    return {standing.method: standing.ranks for standing in ranking.standings}


def test_intervals_are_scipys_paired_ones_at_the_corrected_level():
    values = dict(zip("abcd", np.random.default_rng(0).normal(0.02, 0.003, (4, 6)), strict=True))
    ranking = rank({name: scores(row) for name, row in values.items()}, by="excess")
    assert len(ranking.differences) == 6
    for first, second in ["ab", "ba", "da"]:
        expected = stats.ttest_rel(values[first], values[second]).confidence_interval(1 - 0.05 / 6)
        assert ranking.difference(first, second).interval == pytest.approx(tuple(expected))
    for standing in ranking.standings:
        expected = stats.ttest_1samp(values[standing.method], 0).confidence_interval(0.95)
        assert standing.interval == pytest.approx(tuple(expected))


def test_distances_are_compared_by_scipys_paired_interval_on_their_logarithms():
    a, b = np.random.default_rng(0).lognormal([[-3], [-4]], 0.2, (2, 6))
    ranking = rank({"a": scores(a), "b": scores(b)})
    for first, second, x, y in (("a", "b", a, b), ("b", "a", b, a)):
        found = ranking.difference(first, second)
        expected = stats.ttest_rel(np.log(x), np.log(y)).confidence_interval(0.95)
        assert found.ratio_interval == pytest.approx(np.exp(expected))
        assert found.ratio == pytest.approx(stats.gmean(x / y))
        assert found.mean == pytest.approx(stats.gmean(x) - stats.gmean(y))
        assert np.sign(found.interval).tolist() == np.sign(expected).tolist()


@pytest.mark.parametrize("by", ["distance", "excess"])
@pytest.mark.parametrize(
    ("factors", "finding"),
    [
        ([1.01, 0.99, 1, 1.005], "equivalent"),
        ([1.2, 0.8, 1, 1.1], "undecided"),
        ([1.2, 1.21, 1.2, 1.19], "different"),
    ],
)
def test_only_a_narrow_interval_shows_equivalence(by, factors, finding):
    ranking = rank({"a": scores([0.02] * 4), "b": scores(0.02 * np.array(factors))}, by=by)
    assert ranking.difference("a", "b").finding == finding
    assert bool(ranking.standings[0].equivalent_to) == (finding == "equivalent")


STEADY = {
    "oracle": [0.0050, 0.0054, 0.0047, 0.0052, 0.0049],
    "good": [0.0100, 0.0104, 0.0098, 0.0101, 0.0099],
    "fair": [0.0200, 0.0207, 0.0195, 0.0203, 0.0198],
    "awful": [0.700, 0.702, 0.698, 0.701, 0.699],
}


@pytest.mark.parametrize("wild", [[0.05, 0.6, 0.1, 0.45, 0.3], [0.009, 0.009, 0.5, 0.009, 0.009]])
def test_an_erratic_method_is_not_unbeaten_and_blurs_no_rank(wild):
    ranking = rank({name: scores(row) for name, row in (STEADY | {"wild": wild}).items()})
    assert places(ranking) == {
        "oracle": None,
        "good": (1, 1),
        "fair": (2, 2),
        "wild": (3, 3),
        "awful": (4, 4),
    }
    assert [s.method for s in ranking.standings if s.erratic] == ["wild"]
    assert [s.method for s in ranking.standings if s.worse_than_mean] == ["wild", "awful"]
    assert not any(s.tied_with for s in ranking.standings)


def test_protocol_1_is_ranked_by_excess_with_no_rule_for_the_erratic():
    rows = {"good": STEADY["good"], "wild": [0.009, 0.009, 0.5, 0.009, 0.009]}
    ranking = rank({name: scores(row, version=1) for name, row in rows.items()})
    assert (ranking.by, places(ranking)) == ("excess", {"good": (1, 2), "wild": (1, 2)})


def test_a_method_that_scatters_as_the_oracle_does_is_not_erratic():
    oracle = np.array([0.0005, 0.003, 0.001, 0.002, 0.0008])
    ranking = rank({"oracle": scores(oracle), "close": scores(oracle + 0.0002)})
    assert not any(standing.erratic for standing in ranking.standings)


def test_distances_of_zero_and_wild_intervals_stay_finite():
    ranking = rank({"a": scores([0.0, 0.0]), "b": scores([0.0, 0.9])}, confidence=0.9999)
    assert json.dumps(ranking.to_dict(), allow_nan=False)
    assert ranking.difference("a", "b").finding == "undecided"


@pytest.mark.parametrize(
    ("by", "changes", "message"),
    [
        ("speed", {}, "one of distance, excess"),
        ("excess", {"rounds": 0}, "needs the paper's rounds"),
        ("correspondence_error", {}, "no correspondence_error"),
    ],
)
def test_a_measure_that_the_scores_lack_is_refused(by, changes, message):
    with pytest.raises(InputError, match=message):
        rank({"a": scores([0.1, 0.2], **changes)}, by=by)


def test_pairing_finds_a_small_steady_difference_under_large_shared_noise():
    shared = np.array([0.01, 0.05, 0.03, 0.09])
    for by, worse in (("excess", shared + np.array([10, 11, 9, 10]) * 1e-4), ("distance", shared * 1.02)):
        ranking = rank({"worse": scores(worse), "better": scores(shared)}, by=by)
        assert places(ranking) == {"better": (1, 1), "worse": (2, 2)}


def test_ties_need_not_be_transitive():
    wobble = np.array([1, -1, 1, -1, 0]) * 0.004
    ranking = rank({"a": scores([0.010] * 5), "b": scores(0.011 + wobble), "c": scores(0.012 + wobble / 100)})
    assert places(ranking) == {"a": (1, 2), "b": (1, 3), "c": (2, 3)}
    assert [standing.tied_with for standing in ranking.standings] == [("b",), ("a", "c"), ("b",)]


def test_identical_methods_tie():
    assert places(rank({"a": scores([0.01, 0.02]), "b": scores([0.01, 0.02])})) == {"a": (1, 2), "b": (1, 2)}


def test_the_oracle_is_compared_but_takes_no_place():
    ranking = rank({"a": scores([0.050, 0.051, 0.052]), "oracle": scores([0.001, 0.001, 0.002])})
    assert places(ranking) == {"oracle": None, "a": (1, 1)}
    assert ranking.difference("a", "oracle").significant


def test_one_repeat_claims_nothing():
    ranking = rank({"a": scores([0.0]), "b": scores([0.9])})
    assert places(ranking) == {"a": None, "b": None}
    assert ranking.differences[0].interval is None
    assert not ranking.differences[0].significant


def test_among_many_equal_methods_any_claim_at_all_is_rare():
    studies = np.random.default_rng(1).normal(0.02, 0.002, (500, 5, 4))
    rankings = [rank({str(i): scores(row) for i, row in enumerate(rows)}) for rows in studies]
    share = np.mean([any(d.significant for d in ranking.differences) for ranking in rankings])
    assert 0.01 < share < 0.07  # it would be about 0.3 without the correction


@pytest.mark.parametrize(
    "change",
    [{"truth_hash": "u"}, {"n_samples": 8}, {"inputs": "control-points"}, {"version": 0}, {"seed": 7}],
    ids=lambda change: next(iter(change)),
)
def test_different_protocols_are_never_ranked_together(change):
    with pytest.raises(InputError, match=f"different protocols.*{next(iter(change))}="):
        rank({"a": scores([0.1, 0.2]), "b": scores([0.1, 0.2], **change)})


def test_repeats_must_be_alike_complete_and_independent():
    mixed = [scores([0.1])[0], scores([0.1, 0.2], n_shapes=5)[1]]
    with pytest.raises(InputError, match="n_shapes=5"):
        rank({"a": mixed, "b": mixed})
    with pytest.raises(InputError, match="one score for each repeat"):
        rank({"a": scores([0.1, 0.2]), "b": scores([0.1])})
    with pytest.raises(InputError, match="same seed"):
        rank({"a": scores([0.1]) * 2, "b": scores([0.2]) * 2})


def test_the_documented_difference_is_found_four_times_in_five():
    noise = np.random.default_rng(2).normal(0, 0.05, (600, 5))
    steady = {"a": scores([0.02] * 5), "oracle": scores([0.005] * 5)}
    rankings = [rank(steady | {"b": scores(0.02 * np.exp(2.29 * 0.05 + row))}) for row in noise]
    assert np.mean([r.difference("b", "a").significant for r in rankings]) == pytest.approx(0.8, abs=0.05)
