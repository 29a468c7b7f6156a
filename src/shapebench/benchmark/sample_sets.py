"""Comparing two sets of shapes, for generators that have no model to couple with the truth."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _checks, _threads, kinds
from .._random import Stream, seed_from, stream
from .._types import Floats, Indices, Progress, RngLike
from .._version import __version__
from ..assignment import linear_sum_assignment
from ..distances import jaccard_distance_matrix
from ..errors import InputError

FORMAT_VERSION = 1
LEAST_SHAPES = 8  # a quarter of a set is the least that is matched

_Matrix: TypeAlias = np.typing.NDArray[np.float32]

_MEASURES = ("delta_b", "floor", "model_floor", "nn_accuracy", "coverage")
_MOST_TIMES_THE_SMALLER = 4  # more of the larger set would cost much, and add little
_MATRIX_SHARE = 0.4  # of the work, roughly

# Each half is measured this often, so that little of the luck of one split passes for a standard error.
_SPLITS_OF_A_HALF = 4


@dataclass(frozen=True, kw_only=True, repr=False)
class SampleComparison:
    """How far generated shapes are from reference ones. Each `*_se` covers the draw of both sets.

    Attributes:
        excess: `delta_b` less the lower floor. It is about 0 for a perfect generator; lower is better.
        delta_b: the paper's Δb between a half of each set.
        floor, model_floor: Δb between two halves of the reference, and of the generated shapes.
        nn_accuracy: how often a shape's nearest neighbour is from its own set. It is 0.5 for a perfect
            generator, higher for a poor one, and lower for one that copies the reference.
        coverage: the share of reference shapes that are the nearest to some generated shape.
        n_reference, n_generated: how many shapes of each set were used.
        n_matched: the size of the halves. Figures for different sizes cannot be compared.
    """

    excess: float
    excess_se: float
    delta_b: float
    delta_b_se: float
    floor: float
    floor_se: float
    model_floor: float
    model_floor_se: float
    nn_accuracy: float
    nn_accuracy_se: float
    coverage: float
    coverage_se: float
    n_reference: int
    n_generated: int
    n_matched: int
    rounds: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        versions = {"format_version": FORMAT_VERSION, "shapebench_version": __version__}
        return versions | dataclasses.asdict(self)

    def __repr__(self) -> str:
        names = ("excess", "nn_accuracy", "coverage")
        parts = (f"{name}={getattr(self, name):.4f} ± {getattr(self, f'{name}_se'):.4f}" for name in names)
        return f"SampleComparison({', '.join(parts)})"


def compare_samples(
    reference: Any,
    generated: Any,
    *,
    rounds: int = 20,
    max_shapes: int = 4000,
    rng: RngLike = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> SampleComparison:
    """Measure how well `generated` shapes follow the distribution of `reference` ones, where they lie.

    A shape is a (v, 2) polygon, a Shapely Polygon or MultiPolygon, or a binary mask. In a mask, x is the
    column and y the row. In 3D, a shape is a mesh or a `Volume`. The sets may differ in size and in form, and
    each needs at least 8 shapes.

    Args:
        rounds: how often the sets are split at random; at least 4.
        max_shapes: a larger set is cut down at random to this many shapes, or to four times the smaller one.
        rng: a seed or generator; by default a fresh seed, which the result records.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
        device: "cuda" measures meshes on an NVIDIA GPU, to the same accuracy.
        progress: called with the share that is done.
    """
    rounds = _checks.count(rounds, "rounds", least=_SPLITS_OF_A_HALF, most=10**4)
    max_shapes = _checks.count(max_shapes, "max_shapes", least=LEAST_SHAPES)
    seed, threads = seed_from(rng), _threads.resolve(threads)
    report = progress or (lambda share: None)
    a, b = _chosen({"reference": reference, "generated": generated}, max_shapes, stream(seed, Stream.SPLITS))
    _checks.require_memory(8 * (len(a) + len(b)) ** 2, f"comparing {len(a):,} shapes with {len(b):,}")
    matrices = []
    for first, second in ((a, b), (a, a), (b, b)):
        matrices.append(
            jaccard_distance_matrix(first, second, threads=threads, device=device).astype(np.float32)
        )
        report(_MATRIX_SHARE * len(matrices) / 3)
    distances = _Distances(*matrices)

    def one_round(index: int) -> tuple[Floats, Floats]:
        """The measures on the whole sets, and the gap between those on two halves that share no shape."""
        source = stream(seed, Stream.SPLITS, index)
        rows, columns = source.permutation(len(a)), source.permutation(len(b))
        whole = distances.measure(rows, columns, source)
        first, second = (
            np.mean([distances.measure(r, c, source) for _ in range(_SPLITS_OF_A_HALF)], axis=0)
            for r, c in zip(_halves(rows), _halves(columns), strict=True)
        )
        return whole, first - second

    results = []
    for start in range(0, rounds, threads):
        results += _threads.parallel_map(one_round, range(start, min(start + threads, rounds)), threads)
        report(_MATRIX_SHARE + (1 - _MATRIX_SHARE) * len(results) / rounds)
    whole, between_halves = np.array(results).transpose(1, 2, 0)

    # Splitting the same shapes again says nothing of how other shapes would score. But two halves are
    # independent sets, so their difference has twice a half's variance, or four times the whole's.
    gaps = dict(zip(_MEASURES, between_halves, strict=True))
    values = dict(zip(_MEASURES, whole.mean(axis=1).tolist(), strict=True))
    lower = min("floor", "model_floor", key=values.__getitem__)
    values["excess"], gaps["excess"] = values["delta_b"] - values[lower], gaps["delta_b"] - gaps[lower]
    errors = {f"{name}_se": float(np.sqrt(np.mean(gap**2)) / 2) for name, gap in gaps.items()}
    return SampleComparison(
        **values,
        **errors,
        n_reference=len(a),
        n_generated=len(b),
        n_matched=min(len(a), len(b)) // 2,
        rounds=rounds,
        seed=seed,
    )


def _chosen(sets: dict[str, Any], max_shapes: int, rng: np.random.Generator) -> tuple[list[Any], list[Any]]:
    """The shapes of each of the two sets that will be used."""
    shapes = {name: _checks.listed(given, name) for name, given in sets.items()}
    for name, members in shapes.items():
        if len(members) < LEAST_SHAPES:
            raise InputError(f"{name} must hold at least {LEAST_SHAPES} shapes, got {len(members)}")
    most = min(max_shapes, _MOST_TIMES_THE_SMALLER * min(map(len, shapes.values())))
    first, second = (
        [(f"{name}[{i}]", members[i]) for i in np.sort(rng.permutation(len(members))[:most])]
        for name, members in shapes.items()
    )
    both = kinds.of_shapes(shapes["reference"]).generated(first + second)
    return both[: len(first)], both[len(first) :]


def _halves(indices: Indices) -> tuple[Indices, Indices]:
    half = len(indices) // 2
    return indices[:half], indices[half : 2 * half]


class _Distances(NamedTuple):
    """Between the reference and the generated shapes, within the reference, and within the generated."""

    across: _Matrix
    reference: _Matrix
    generated: _Matrix

    def measure(self, rows: Indices, columns: Indices, rng: np.random.Generator) -> Floats:
        """The `_MEASURES`, on equally many of these reference and generated shapes, split at random."""
        n = min(len(rows), len(columns))
        rows, columns = rng.permutation(rows)[:n], rng.permutation(columns)[:n]
        across = _block(self.across, rows, columns)
        own = _block(self.reference, rows, rows), _block(self.generated, columns, columns)
        first, second = slice(n // 2), slice(n // 2, n // 2 * 2)
        delta_b = (_matched(across[first, first]) + _matched(across[second, second])) / 2
        floors = [_matched(matrix[first, second]) for matrix in own]

        # A shape is taken for a member of its nearest neighbour's set. A tie is half right.
        leads, nearest_reference = [], across.min(axis=0)
        for matrix, nearest_other in zip(own, (across.min(axis=1), nearest_reference), strict=True):
            np.fill_diagonal(matrix, np.inf)
            leads.append(np.sign(nearest_other - matrix.min(axis=1)))
        # A shape that overlaps no reference shape covers none.
        covered = (across == np.where(nearest_reference < 1, nearest_reference, -1)).any(axis=1)
        return np.array([delta_b, *floors, (1 + np.mean(leads, dtype=float)) / 2, covered.mean()])


def _block(matrix: _Matrix, rows: Indices, columns: Indices) -> _Matrix:
    """`matrix[np.ix_(rows, columns)]`, a few rows at a time, which keeps them in the cache."""
    block = np.empty((len(rows), len(columns)), matrix.dtype)
    for start in range(0, len(rows), 32):
        matrix[rows[start : start + 32]].take(columns, axis=1, out=block[start : start + 32], mode="clip")
    return block


def _matched(distances: _Matrix) -> float:
    return float(distances[linear_sum_assignment(distances, threads=1)].mean(dtype=float))
