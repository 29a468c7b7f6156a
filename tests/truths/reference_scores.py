"""The oracle's score on each built-in truth, at N = 2,000 and seed 0, computed without shapebench.

This follows docs/protocol.md with NumPy, SciPy and Shapely alone. It takes about a minute for each truth, so
its results are kept in reference_scores.json.

Usage: PYTHONPATH=tests python tests/truths/reference_scores.py FOLDER, where FOLDER holds the truths' files.
"""

import json
import sys
from pathlib import Path

import numpy as np
import scipy.optimize
import shapely

import twins

N_SHAPES, N_SAMPLES, PIXELS = 800, 2000, 384
SHAPES, TRUTH_SAMPLES, MODEL_SAMPLES, COUPLED_SAMPLES, COUPLING_PILOT = 0, 5, 6, 8, 9


def stream(*key):
    return np.random.default_rng(np.random.SeedSequence(0, spawn_key=key))


class Gaussian:
    def __init__(self, mean, covariance, closed):
        variances, vectors = np.linalg.eigh(covariance)
        kept = variances > 1e-13 * variances.max()
        self.mean, self.closed, self.axes = mean, closed, vectors[:, kept]
        self.steps = (self.axes * np.sqrt(variances[kept])).T.reshape(-1, *mean.shape)

    def scores(self, n, rng):
        return rng.standard_normal((n, self.mean.size)) @ self.axes

    def landmarks(self, scores):
        return self.mean + np.tensordot(scores, self.steps, 1)

    def polygons(self, scores, vertices=1024):
        steps = -(-vertices // len(self.mean))
        basis = twins.catmull_rom(np.eye(len(self.mean)), self.closed, steps)
        return basis @ self.landmarks(scores)

    def draw(self, *key):
        return self.polygons(self.scores(N_SAMPLES, stream(*key)))

    def boundaries(self, scores):
        """As complex numbers, with an open contour's chord."""
        z = self.polygons(scores, 256) @ [1, 1j]
        chord = z[:, -1:] + np.linspace(0, 1, 26)[1:-1] * (z[:, :1] - z[:, -1:])
        return z if self.closed else np.hstack([z, chord])


def exact(a, b):
    first, second = (np.array([twins.region(polygon) for polygon in side]) for side in (a, b))
    both = shapely.area(shapely.intersection(first, second))
    return 1 - both / (shapely.area(first) + shapely.area(second) - both)


def mask(polygon):
    """The pixels whose centres have a non-zero winding number."""
    (x, y), (to_x, to_y) = polygon.T, np.roll(polygon, -1, axis=0).T
    lines = np.arange(PIXELS)[:, None]
    row, edge = np.nonzero((y <= lines) != (to_y <= lines))
    crossings = x[edge] + (row - y[edge]) * (to_x - x)[edge] / (to_y - y)[edge]
    changes = np.zeros((PIXELS, PIXELS + 1), int)
    np.add.at(changes, (row, np.ceil(crossings).astype(int)), np.sign(to_y - y)[edge].astype(int))
    return changes.cumsum(axis=1).ravel() != 0


def matched(a, b):
    """Eq. 4. Masks propose matchings, and Shapely measures their pairs, until the best one stands."""
    both = np.concatenate([a, b]) @ [[0.8, 0.6], [-0.6, 0.8]]  # no drawn edge lies along the pixels
    low, high = both.min(axis=(0, 1)), both.max(axis=(0, 1))
    masks = np.array([mask((polygon - low) / (high - low) * (PIXELS - 1)) for polygon in both])
    always = masks.all(axis=0)
    varying = masks[:, masks.any(axis=0) & ~always].astype(np.float32)
    shared, areas = (varying[: len(a)] @ varying[len(a) :].T).astype(float) + always.sum(), masks.sum(axis=1)
    cost = 1 - shared / (areas[: len(a), None] + areas[len(a) :] - shared)
    measured, totals = np.zeros(cost.shape, bool), [np.inf]
    while True:
        rows, columns = scipy.optimize.linear_sum_assignment(cost)
        new = ~measured[rows, columns]
        if new.any():
            cost[rows[new], columns[new]] = exact(a[rows[new]], b[columns[new]])
        measured[rows, columns] = True
        totals.append(cost[rows, columns].mean())
        if abs(totals[-2] - totals[-1]) < 2e-6:
            return min(totals)


def agreement(a, z, b, w):
    """Between the modes of a and of b, on their shapes at the scores z and w."""
    sides = []
    for model, scores in ((a, z), (b, w)):
        points, centre = model.boundaries(np.array([scores, 0 * scores]))
        moves = model.boundaries(np.eye(len(scores))) - centre
        tangents = (np.roll(points, -1) - np.roll(points, 1)) / 2
        normals = -1j * np.sign((points.conj() * np.roll(points, -1)).imag.sum()) * tangents / abs(tangents)
        sides.append((points, normals, abs(tangents), moves / normals))
    (p, p_normals, lengths, p_moves), (q, q_normals, _, q_moves) = sides
    reach = 0.06 * abs(p - p.mean()).max()
    nearest = (abs(p[:, None] - q) ** 2 + abs(reach * (p_normals[:, None] - q_normals)) ** 2).argmin(axis=1)
    p_moves, q_moves = p_moves * lengths, q_moves[:, nearest]
    return p_moves.real @ q_moves.real.T + 1e-3 * p_moves.imag @ q_moves.imag.T


def coupled(a, b, agreements, n, rng):
    u, s, vt = np.linalg.svd(agreements, full_matrices=False)
    share = s / np.hypot(s, 1e-10 * s.max())
    z, own = a.scores(n, rng), b.scores(n, rng)
    return z, z @ (u * share) @ vt + own - own @ vt.T * (1 - np.sqrt(1 - share**2)) @ vt


def coupled_polygons(a, b):
    on_means = agreement(a, np.zeros(len(a.steps)), b, np.zeros(len(b.steps)))
    pilots = zip(*coupled(a, b, on_means, 8, stream(COUPLING_PILOT, 0)), strict=True)
    on_pairs = sum(agreement(a, sign * z, b, sign * w) for z, w in pilots for sign in (1, -1))

    def draw(agreements, n, rng):
        z, w = coupled(a, b, agreements, n, rng)
        return a.polygons(z), b.polygons(w)

    best = min(on_means, on_pairs, key=lambda m: exact(*draw(m, 128, stream(COUPLING_PILOT, 1))).mean())
    return draw(best, N_SAMPLES, stream(COUPLED_SAMPLES))


def oracle_score(path):
    with np.load(path) as file:
        truth = Gaussian(file["mean"], file["covariance"], bool(file["closed"]))
    shapes = truth.landmarks(truth.scores(N_SHAPES, stream(SHAPES)))
    model = Gaussian(shapes.mean(axis=0), np.cov(shapes.reshape(N_SHAPES, -1).T), truth.closed)
    true, recovered = coupled_polygons(truth, model)
    first, second = truth.draw(TRUTH_SAMPLES, 0, 0), model.draw(MODEL_SAMPLES, 0, 0)
    means = [side.polygons(np.zeros((1, len(side.steps)))) for side in (truth, model)]
    return {
        "distance": matched(true, recovered),
        "spread": exact(true, means[0]).mean(),
        "delta_b": matched(first, second),
        "floor": matched(first, truth.draw(TRUTH_SAMPLES, 0, 1)),
        "model_floor": matched(model.draw(MODEL_SAMPLES, 0, 1), second),
        "mean_shape_distance": exact(*means)[0],
    }


if __name__ == "__main__":
    scores = {
        path.stem: {name: round(float(value), 6) for name, value in oracle_score(path).items()}
        for path in sorted(Path(sys.argv[1]).glob("*.npz"))
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(scores, indent=2) + "\n")
