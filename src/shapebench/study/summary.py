"""A study's results as rows, and the wording that the terminal, the page and the tables share."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._text import number, plural
from ..benchmark.calling import ORACLE
from ..benchmark.display import inputs_in_words, remarks
from ..benchmark.result import Score, standard_error
from .differences import EQUIVALENCE, Difference
from .kept import KeptLandmarks
from .plan import Condition, Plan, Slot
from .ranking import Measure, Standing, mean_of

if TYPE_CHECKING:
    from .results import Study

MEASURES = (
    "distance",
    "distance_se",
    "spread",
    "excess",
    "delta_b",
    "floor",
    "model_floor",
    "mean_shape_distance",
    "nearest_truth",
    "nearest_model",
    "correspondence_error",
    "turned",
    "out_of_order",
)
MAKER_COLUMNS = ("truth_made_by", "made_truth")
CELL_COLUMNS = (
    *Condition._fields,
    "method",
    "repeat",
    "seed",
    *MEASURES,
    "seconds",
    "threads",
    "failure",
    *MAKER_COLUMNS,
)

_TIES = {"equivalent": f"equivalent (within {EQUIVALENCE:.0%}) to", "undecided": "undecided against"}
_WORDS = {"delta_b": "Δb", "model_floor": "model floor", "correspondence_error": "correspondence error"}


@dataclass(frozen=True)
class Row:
    """One method under one condition.

    Attributes:
        standing: None if a cell failed or is pending.
        behind: its difference from the method with the lowest mean; None for that method.
        seconds: the median of its run times.
        problem: why it is not ranked.
        turned: the ids of its turned shapes, by repeat, for the repeats that have any.
        made_truth: whether it is the method that made the truth.
    """

    method: str
    scores: list[Score]
    standing: Standing | None
    behind: Difference | None
    seconds: float | None
    problem: str
    sample: KeptLandmarks | None
    turned: dict[int, tuple[str, ...]]
    made_truth: bool

    def mean(self, measure: str) -> float | None:
        """Of one of the scores' numbers, over repeats."""
        return mean_of(self.scores, measure)

    def error(self, measure: Measure) -> float | None:
        """The standard error of that mean: over repeats or, if there is one, the score's own."""
        if len(self.scores) > 1:
            return standard_error([getattr(score, measure) for score in self.scores])
        return None if measure == "correspondence_error" else self.mean(f"{measure}_se")

    @property
    def n_turned(self) -> int:
        """Over all repeats."""
        return sum(map(len, self.turned.values()))

    @property
    def place(self) -> str:
        """Such as "1", or "2-4" if some comparisons are undecided."""
        if not self.standing or not self.standing.ranks:
            return "-"
        best, worst = self.standing.ranks
        return str(best) if best == worst else f"{best}-{worst}"

    def remarks(self, by: Measure) -> list[str]:
        found = remarks(self.scores, bool(self.standing and self.standing.worse_than_mean))
        if self.standing and self.standing.erratic:
            values = [getattr(score, by) for score in self.scores]
            found.insert(0, f"erratic, from {number(min(values))} to {number(max(values))} between repeats")
        return found


def rows(study: "Study", condition: Condition, by: Measure | None = None) -> list[Row]:
    """The ranked methods in order, then the others, then the oracle."""
    ranking = study.ranking(condition, by=by)
    standings = {standing.method: standing for standing in ranking.standings}
    leader = next((method for method in standings if method != ORACLE), None)
    made = []
    for method in sorted(dict.fromkeys([*standings, *study.plan.methods]), key=lambda name: name == ORACLE):
        cells, scores = study.row(method, condition), study.scores(method, condition)
        times = [cell.seconds for cell in cells if cell.seconds is not None and method != ORACLE]
        counts = {"failed in": len(cells) - len(scores), "not yet run in": study.plan.repeats - len(cells)}
        by_repeat = {r: study.cells.get(Slot(condition, method, r)) for r in range(study.plan.repeats)}
        made.append(
            Row(
                method,
                scores,
                standings.get(method),
                ranking.difference(method, leader)
                if leader and leader != method and method in standings
                else None,
                statistics.median(times) if times else None,
                ", ".join(
                    f"{what} {n} of {plural(study.plan.repeats, 'repeat')}" for what, n in counts.items() if n
                ),
                next((cell.sample for cell in cells if cell.sample), None),
                {r: c.score.turned for r, c in by_repeat.items() if c and c.score and c.score.turned},
                study.plan.made_truth(method, condition.truth),
            )
        )
    return made


def cells(study: "Study") -> Iterator[Sequence[Any]]:
    """Each finished cell's values, in the order of `CELL_COLUMNS`."""
    for (condition, method, repeat), cell in study.cells.items():
        values = [cell.score and cell.score.measured(measure) for measure in MEASURES]
        seed = study.plan.repeat_seed(repeat)
        maker = study.plan.made_by.get(condition.truth), study.plan.made_truth(method, condition.truth)
        yield *condition, method, repeat, seed, *values, cell.seconds, cell.threads, cell.reason, *maker


def words(measure: str) -> str:
    """A measure's name in a sentence."""
    return _WORDS.get(measure, measure)


def span(difference: Difference | None) -> str:
    """The interval that a finding rests on: of the ratio if there is one, and of the difference otherwise."""
    if difference is None or difference.interval is None:
        return "-"
    if difference.ratio_interval:
        return f"[{', '.join(map(factor, difference.ratio_interval))}]"
    return "[{:.4f}, {:.4f}]".format(*difference.interval)


def factor(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 100 else f"{ratio:.3g}"


def duration(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:.{2 if seconds < 10 else 0}f}"


def how_to_read(repeats: int, by: Measure) -> str:
    if repeats == 1:
        return "Lower is better. A single challenge gives no interval, so no method is ranked above another."
    kind, neutral = ("ratios", "1") if by == "distance" else ("differences", "zero")
    return (
        f"Lower is better. Means over {repeats} repeats, ranked by {words(by)}. Intervals of {kind} are "
        "paired by repeat, and hold together at 95% for all the pairs of one ranking. One that includes "
        f"{neutral} leaves the pair's order undecided, which gives a range of ranks."
    )


def protocol_sentence(plan: Plan) -> str:
    """The settings, as a paper would state them."""
    sizes = ", ".join(map(str, plan.n_shapes))
    counts = sorted({plan.landmarks_on(truth) for truth in plan.truths.values()})
    noise = f", boundary noise {', '.join(f'{level:g}' for level in plan.noise)}" if any(plan.noise) else ""
    noise += "" if plan.max_rotation is None else f", rotations up to {plan.max_rotation:g}°"
    moved = " Landmarks were reprojected onto their shapes." if plan.reproject else ""
    matchings = ["one coupled matching"] * (plan.protocol_version >= 2)
    matchings += [plural(plan.rounds, "round")] * (plan.rounds > 0)
    return (
        f"Scored with shapebench {plan.shapebench_version}, protocol {plan.protocol_version}: "
        f"{plural(plan.repeats, 'challenge')} of n = {sizes} shapes from each truth, with "
        f"{inputs_in_words(plan.inputs)}{noise} and m = {' or '.join(map(str, counts))} landmarks; "
        f"{' and '.join(matchings)} of N = {plan.n_samples} samples; seed {plan.seed}.{moved}"
    )


def maker_notes(plan: Plan) -> list[str]:
    """Which methods made the study's truths, in short sentences, if any did."""
    made: dict[str, list[str]] = {}
    for truth, maker in plan.made_by.items():
        made.setdefault(maker, []).append(truth)
    notes = [f"Made by {maker}: {', '.join(truths)}." for maker, truths in made.items()]
    return ["A truth flatters the method that made it.", *notes] if notes else []


def ties(standing: Standing, among: Sequence[str]) -> list[str]:
    """What is known of the rows, out of `among`, that `standing` is tied with."""
    tied = [other for other in standing.tied_with if other in among]
    groups = {
        _TIES["equivalent"]: [o for o in tied if o in standing.equivalent_to],
        _TIES["undecided"]: [o for o in tied if o not in standing.equivalent_to],
    }
    return [f"{phrase} {', '.join(names)}" for phrase, names in groups.items() if names]


def verdict(rows: list[Row], by: Measure) -> str:
    """What may be claimed about first place, in a few sentences."""
    ranked = [row.standing for row in rows if row.standing and row.standing.ranks]
    oracle = next(row for row in rows if row.method == ORACLE)
    if not ranked:
        return "No ranking: that needs methods with a score in each of at least two repeats."
    first, *others = ranked
    doubts = ["erratic"] * first.erratic + ties(first, [other.method for other in others])
    if not others:
        claim = f"{first.method} is the only ranked method."
    elif doubts or first.ranks != (1, 1):
        but = f", but is {' and '.join(doubts)}" if doubts else ""
        claim = f"{first.method} has the lowest mean {words(by)}{but}."
    elif wild := [
        row.method for row in rows if row.behind and not row.behind.significant and row is not oracle
    ]:
        claim = f"{first.method} is better than every other steady method"
        claim += f" (erratic, and placed by the worst repeat: {', '.join(wild)})."
    else:
        claim = f"{first.method} is better than every other ranked method."
    if first.worse_than_mean:
        claim += " It is worse than the mean shape alone."
    if first.made_truth:
        claim += " It made this truth."
    if not oracle.behind:
        return claim
    if not oracle.behind.significant:
        return f"{claim} It is {_TIES[oracle.behind.finding]} the oracle."
    lead = oracle.behind.reversed()
    if lead.ratio:
        return f"{claim} Its distance is {factor(lead.ratio)} times the oracle's."
    side = "above" if lead.mean > 0 else "below"
    return f"{claim} Its {words(by)} is {abs(lead.mean):.4f} {side} the oracle's."
