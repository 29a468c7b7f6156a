import itertools

import numpy as np
import pytest

from methods.method_cases import lumps
from shapebench import alignment, quality
from shapebench.curves import polylines
from shapebench.curves.methods.contour_set import ContourSet
from shapebench.curves.methods.t_mdl import Search, node_positions, t_mdl


def bisected(shares, left, right, first, last):
    """The slow twin: the nodes from `first` up to `last`, by recursion."""
    if last - first == 1:
        return [left]
    node = (first + last) // 2
    middle = left + shares[node] * (right - left)
    return bisected(shares, left, middle, first, node) + bisected(shares, middle, right, node, last)


def test_nodes_are_placed_by_recursive_bisection():
    shares = np.random.default_rng(0).random((3, 16))
    expected = [[*bisected(row, row[0] - 0.5, row[0] + 0.5, 0, 16), row[0] + 0.5] for row in shares]
    assert node_positions(shares) == pytest.approx(np.array(expected))


def literal_cost(shapes, shares, slack):
    offsets = (shapes - shapes.mean(axis=0)).view(float)
    ratios = np.linalg.eigvalsh(offsets @ offsets.T) / len(shapes) / 0.003**2
    modes = np.sum(1 + np.log(ratios[ratios >= 1])) + np.sum(ratios[ratios < 1])
    return modes + np.sum((shares.mean(axis=0) - 0.5) ** 2) / slack**2


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("slack", [0.05, 0.005])
def test_no_sweep_raises_the_literal_cost(closed, slack):
    contours = ContourSet.of(lumps(20, closed), closed=closed)
    search = Search(contours, nodes=8, n_points=32, cutoff=0.003, slack=slack, min_gap=0.1)
    history = [literal_cost(search.shapes, search.shares, slack)]
    for step in (0.2, 0.03, 0.01, 0.003, 0.001, 0.0001):
        for node in range(0 if closed else 1, 8):
            search.sweep(node, step, 5)
            history.append(literal_cost(search.shapes, search.shares, slack))
    assert np.diff(history).max() <= 1e-10
    assert history[-1] < history[0]


def literal_search(contours, passes):
    """The slow twin: one shape at a time, with the whole cost found anew for each trial step."""
    nodes, even = np.linspace(0, 1, 9), np.linspace(0, 1, 32)

    def points(i, shares):
        positions = np.interp(even, nodes, [*bisected(shares, 0, 1, 0, 8), 1])
        return polylines.points_at(contours[i], positions, closed=False)

    def cost():
        return literal_cost(polylines.as_complex(alignment.align(landmarks)), shares, 0.05)

    shares, steps = np.full((len(contours), 8), 0.5), dict.fromkeys([4, 2, 6, 1, 3, 5, 7], 0.01)
    landmarks = np.array([points(i, row) for i, row in enumerate(shares)])
    best = cost()
    for _, node, _ in itertools.product(range(passes), steps, range(5)):
        moved = 0
        for i in range(len(contours) if steps[node] >= 1e-4 else 0):
            kept = shares[i, node], landmarks[i].copy()
            for move in (steps[node], -steps[node]):
                shares[i, node] += move
                landmarks[i] = points(i, shares[i])
                if (value := cost()) < best:
                    best, moved = value, moved + 1
                    break
                shares[i, node], landmarks[i] = kept
        steps[node] /= 2 if moved < 0.2 * len(contours) else 1
    return landmarks


def test_searching_all_shapes_at_once_gains_about_as_much_as_the_literal_search():
    contours = lumps(12, False)
    start, fast = (t_mdl(contours, closed=False, n_landmarks=32, passes=passes) for passes in (0, 40))
    start, fast, literal = map(quality.thodberg_length, (start, fast, literal_search(contours, 40)))
    assert start - fast > 0.85 * (start - literal) > 1
