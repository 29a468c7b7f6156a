"""Ranking methods, claiming only what the repeats support.

Every pair of rows gets a Student's t interval over repeats: for the logarithm of their ratio if the measure
is the distance, and for their difference otherwise. Each is widened by Bonferroni's rule, so all the
intervals of one ranking hold together at the stated confidence.
"""

import dataclasses
import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from .. import _checks
from ..benchmark.calling import ORACLE
from ..benchmark.result import PROTOCOL_VERSION, Score, exceeds_spread
from ..errors import InputError
from ..methods.registry import is_maker
from .differences import Difference, Interval, by_ratio, by_subtraction, mean_interval

Measure: TypeAlias = Literal["distance", "excess", "delta_b", "floor", "model_floor", "correspondence_error"]


@dataclass(frozen=True)
class Standing:
    """One row of a ranking.

    Attributes:
        mean: over repeats, of the measure that is ranked.
        interval: for that mean alone, unpaired and uncorrected. Compare rows by their `Difference` instead.
        distance, excess: their means, whichever measure is ranked. None if they were not measured.
        ranks: the best and the worst place that the paired intervals allow. None for the oracle, which is a
            reference and takes no place, and None when there is one repeat.
        tied_with: the rows that it is placed neither before nor behind. Most such pairs are merely undecided.
        equivalent_to: those of them that it is shown to be within 5% of.
        erratic: whether its worst repeat is far worse than its best. If so, that repeat decides its
            place against any steady method that the intervals leave undecided.
        worse_than_mean: whether its mean distance is above the truth's spread.
        made_truth: whether it is the method that made the truth, which flatters it.
    """

    method: str
    mean: float
    interval: Interval | None
    distance: float | None
    excess: float | None
    ranks: tuple[int, int] | None
    tied_with: tuple[str, ...]
    equivalent_to: tuple[str, ...]
    erratic: bool
    worse_than_mean: bool
    made_truth: bool


@dataclass(frozen=True)
class Ranking:
    """Rows in order of their mean of the measure `by`, and every pair's difference, the higher mean first.

    `truth_made_by` is the method that placed the truth's landmarks, if one did.
    """

    standings: tuple[Standing, ...]
    differences: tuple[Difference, ...]
    repeats: int
    confidence: float
    by: Measure
    truth_made_by: str | None

    def difference(self, first: str, second: str) -> Difference:
        """`first` minus `second`: negative if `first` is better."""
        for d in self.differences:
            if {d.first, d.second} == {first, second}:
                return d if d.first == first else d.reversed()
        ranked = ", ".join(standing.method for standing in self.standings)
        raise InputError(f"{first!r} and {second!r} are not two of the ranked methods: {ranked}")

    def to_dict(self) -> dict[str, Any]:
        def plain(row: Standing | Difference) -> dict[str, Any]:
            return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(row).items()}

        return {
            "by": self.by,
            "repeats": self.repeats,
            "confidence": self.confidence,
            "truth_made_by": self.truth_made_by,
            "standings": [plain(standing) for standing in self.standings],
            "differences": [
                plain(d) | {"significant": d.significant, "finding": d.finding} for d in self.differences
            ],
        }


def choose_measure(by: Measure | None, version: int, rounds: int) -> Measure:
    """`by`, if scores of this protocol version and so many rounds hold it, or else their default."""
    if by is None:
        return "distance" if version >= 2 else "excess"
    if by not in get_args(Measure):
        raise InputError(f"a ranking is by one of {', '.join(get_args(Measure))}; got {by!r}")
    if by == "distance" and version < 2:
        raise InputError("scores of protocol 1 have no distance; rank them by excess, or compute them again")
    if by not in ("distance", "correspondence_error") and not rounds:
        raise InputError(f"{by} needs the paper's rounds, and rounds=0 (--rounds 0) skips them")
    return by


def mean_of(scores: Sequence[Score], name: str) -> float | None:
    """The mean of one of the scores' numbers, or None if they lack it."""
    values = [value for score in scores if (value := score.measured(name)) is not None]
    return statistics.fmean(values) if values else None


def rank(
    scores: Mapping[str, Sequence[Score]], *, by: Measure | None = None, confidence: float = 0.95
) -> Ranking:
    """Rank methods from their scores, one for each repeat, in the same order for all.

    `by` is "distance", "excess", "delta_b", "floor", "model_floor" or "correspondence_error". By default it
    is the distance, or excess for scores of protocol 1.

    Raises:
        InputError: if the scores were not measured under one protocol, on the same challenges.
    """
    risk = 1 - _checks.number(confidence, "confidence", least=0.5, most=0.9999)
    repeats = _check_paired(scores)
    protocol = next((row[0].protocol for row in scores.values()), None)
    version, rounds = (protocol.version, protocol.rounds) if protocol else (PROTOCOL_VERSION, 1)
    by = choose_measure(by, version, rounds)
    values = {name: [getattr(score, by) for score in row] for name, row in scores.items()}
    if lacking := [name for name, row in values.items() if None in row]:
        raise InputError(f"{lacking[0]!r} has a score with no {by}; a comparison of two models has none")

    order = sorted(values, key=lambda name: statistics.fmean(values[name]))
    pairs = list(itertools.combinations(order, 2))
    contrast = by_ratio if by == "distance" else by_subtraction
    differences = [contrast(high, low, values[high], values[low], risk / len(pairs)) for low, high in pairs]
    erratic = _erratic(values) if version >= 2 else set()
    ahead = {pair for d in differences if (pair := _ahead(d, values, erratic))}
    equivalent = [{d.first, d.second} for d in differences if d.finding == "equivalent"]
    rivals = [name for name in order if name != ORACLE]
    maker = next((s.truth_made_by for row in scores.values() for s in row if s.truth_made_by), None)

    def standing(name: str) -> Standing:
        best = 1 + sum((rival, name) in ahead for rival in rivals)
        worst = len(rivals) - sum((name, rival) in ahead for rival in rivals)
        tied = [other for other in order if other != name and not {(other, name), (name, other)} & ahead]
        distance = mean_of(scores[name], "distance")
        return Standing(
            method=name,
            mean=statistics.fmean(values[name]),
            interval=mean_interval(values[name], risk=risk),
            distance=distance,
            excess=mean_of(scores[name], "excess"),
            ranks=(best, worst) if repeats > 1 and name != ORACLE else None,
            tied_with=tuple(tied),
            equivalent_to=tuple(other for other in tied if {name, other} in equivalent),
            erratic=name in erratic,
            worse_than_mean=exceeds_spread(distance, mean_of(scores[name], "spread")),
            made_truth=is_maker(maker, name) or any(score.made_truth for score in scores[name]),
        )

    return Ranking(tuple(map(standing, order)), tuple(differences), repeats, confidence, by, maker)


def _erratic(values: Mapping[str, Sequence[float]]) -> set[str]:
    """The methods whose worst repeat is over twice their best, by more than the challenges' draw explains.

    That draw sets the least value of each repeat, which is usually the oracle's. It can vary threefold by
    itself, so a method that keeps close to it is not erratic.
    """
    noise = max((abs(min(repeat)) for repeat in zip(*values.values(), strict=True)), default=0)
    return {
        name
        for name, row in values.items()
        if name != ORACLE and max(row) - min(row) > max(abs(min(row)), 2 * noise)
    }


def _ahead(d: Difference, values: Mapping[str, Sequence[float]], erratic: set[str]) -> tuple[str, str] | None:
    """The pair's better and worse method, if their order is settled.

    A few wild repeats make every interval of a method wide. Left undecided, it would pass for unbeaten and
    widen everyone's rank. So an erratic method and a steady one are ordered by their worst repeats.
    """
    if d.significant and d.mean > 0:
        return d.second, d.first
    if (d.first in erratic) == (d.second in erratic):
        return None
    return (d.second, d.first) if max(values[d.second]) <= max(values[d.first]) else (d.first, d.second)


def _check_paired(scores: Mapping[str, Sequence[Score]]) -> int:
    """The number of repeats, once they are known to be alike, independent and the same for all."""
    if not scores:
        return 0
    (first, reference), *_ = scores.items()
    for name, row in scores.items():
        if not row or len(row) != len(reference):
            raise InputError(
                f"every method needs one score for each repeat, but {first!r} has {len(reference)} "
                f"and {name!r} has {len(row)}"
            )
        for repeat, (score, partner) in enumerate(zip(row, reference, strict=True)):
            seeds = partner.protocol
            wanted = dataclasses.replace(
                reference[0].protocol, seed=seeds.seed, challenge_seed=seeds.challenge_seed
            )
            for setting, expected in wanted.to_dict().items():
                if (got := getattr(score.protocol, setting, None)) != expected:
                    raise InputError(
                        f"scores from different protocols cannot be ranked together: {name!r} has "
                        f"{setting}={got!r} in repeat {repeat}, where {first!r} has {expected!r}"
                    )
    protocols = [score.protocol for score in reference]
    if len({p.seed if p.challenge_seed is None else p.challenge_seed for p in protocols}) < len(protocols):
        raise InputError("every repeat needs a challenge of its own, but two have the same seed")
    return len(reference)
