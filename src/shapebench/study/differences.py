"""What the repeats of two methods show about the difference between them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..benchmark.result import standard_error

Interval: TypeAlias = tuple[float, float]

EQUIVALENCE = 0.05  # two methods are equivalent if their interval rules out a difference of this share

_LEAST_DISTANCE = 1e-5  # smaller ones are round-off, and their ratios would mean nothing


@dataclass(frozen=True)
class Difference:
    """`first` minus `second`, paired by repeat. One repeat gives no interval.

    Attributes:
        ratio, ratio_interval: for distances, `first` over `second`, as a geometric mean over repeats. Then
            `mean` is the difference of their geometric means, and `interval` is `ratio_interval` restated in
            those units, so it includes zero exactly when that includes 1.
        narrow: whether the interval rules out a difference of 5% either way.
    """

    first: str
    second: str
    mean: float
    interval: Interval | None
    narrow: bool = False
    ratio: float | None = None
    ratio_interval: Interval | None = None

    @property
    def significant(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def finding(self) -> Literal["different", "equivalent", "undecided"]:
        """An interval that includes zero shows equivalence only if it is narrow."""
        return "different" if self.significant else "equivalent" if self.narrow else "undecided"

    def reversed(self) -> "Difference":
        return Difference(
            self.second,
            self.first,
            -self.mean,
            self.interval and (-self.interval[1], -self.interval[0]),
            self.narrow,
            self.ratio and 1 / self.ratio,
            self.ratio_interval and (1 / self.ratio_interval[1], 1 / self.ratio_interval[0]),
        )


def mean_interval(values: Sequence[float], *, risk: float) -> Interval | None:
    """The two-sided t interval that misses the true mean with probability `risk`."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    mean = statistics.fmean(values)
    reach = float(stdtrit(len(values) - 1, 1 - risk / 2)) * standard_error(values)
    return mean - reach, mean + reach


def by_subtraction(
    first: str, second: str, a: Sequence[float], b: Sequence[float], risk: float
) -> Difference:
    gaps = [x - y for x, y in zip(a, b, strict=True)]
    interval = mean_interval(gaps, risk=risk)
    margin = EQUIVALENCE * min(abs(statistics.fmean(a)), abs(statistics.fmean(b)))
    narrow = interval is not None and max(map(abs, interval)) <= margin
    return Difference(first, second, statistics.fmean(gaps), interval, narrow)


def by_ratio(first: str, second: str, a: Sequence[float], b: Sequence[float], risk: float) -> Difference:
    """A poor method's distance scatters in proportion to its size, which logarithms take out."""
    logs_a, logs_b = ([math.log(max(value, _LEAST_DISTANCE)) for value in values] for values in (a, b))
    logs = [x - y for x, y in zip(logs_a, logs_b, strict=True)]
    centre, level = statistics.fmean(logs), statistics.fmean(logs_a + logs_b)

    def as_difference(log_ratio: float) -> float:
        return math.exp(level + log_ratio / 2) - math.exp(level - log_ratio / 2)

    if (interval := mean_interval(logs, risk=risk)) is None:
        return Difference(first, second, as_difference(centre), None, ratio=math.exp(centre))
    low, high = (min(max(end, -700), 700) for end in interval)  # two repeats can pass a float's range
    return Difference(
        first,
        second,
        as_difference(centre),
        (as_difference(low), as_difference(high)),
        max(-low, high) <= math.log1p(EQUIVALENCE),
        math.exp(centre),
        (math.exp(low), math.exp(high)),
    )
