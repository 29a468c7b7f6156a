"""Ways to make a model wrong by a known amount. The validity experiments use them too."""

import numpy as np

import shapebench as sb
from shapebench.curves import splines


def rescaled(model, factors):
    """The deviations times `factors`: one number, or one for each mode."""
    modes = model.modes.reshape(len(model.modes), -1)
    covariance = modes.T * (model.variances * np.square(factors)) @ modes
    return sb.PointDistributionModel(model.mean, covariance, closed=model.closed)


def truncated(model, n_modes):
    return rescaled(model, np.arange(len(model.variances)) < n_modes)


def jittered(model, amount):
    """Independent noise on each coordinate, with a deviation of `amount` mean gaps between landmarks."""
    gap = np.linalg.norm(np.diff(model.mean, axis=0), axis=1).mean()
    noise = (amount * gap) ** 2 * np.eye(model.mean.size)
    return sb.PointDistributionModel(model.mean, model.covariance + noise, closed=model.closed)


def slide(shapes, amount, *, closed, rng):
    """Move each shape's landmarks along its spline, by its own smooth warp of `amount` gaps rms."""
    n, m, _ = shapes.shape
    index, orders = np.arange(m), np.arange(1, 4)[:, None]
    if closed:
        waves = np.concatenate([wave(2 * np.pi * orders * index / m) / orders for wave in (np.sin, np.cos)])
    else:  # the ends stay
        waves = np.sin(np.pi * orders * index / (m - 1)) / orders
    waves *= amount / np.sqrt(np.square(waves).sum() / m)
    weights = rng.standard_normal((n // 2, len(waves)))
    parameters = index + np.concatenate([weights, -weights]) @ waves
    return splines.evaluate(shapes, parameters % m if closed else parameters.clip(0, m - 1), closed=closed)


def slid(model, amount, n_shapes=10_000):
    """The model of a method that finds every contour exactly, but not the true landmarks on it."""
    rng = np.random.default_rng(0)
    shapes = slide(model.sample(n_shapes, rng=rng), amount, closed=model.closed, rng=rng)
    return sb.PointDistributionModel.fit(shapes, closed=model.closed)


# name: (the spoiler, its amounts from mild to severe)
LADDERS = {
    "narrowed": (rescaled, (0.85, 0.7, 0.5)),
    "widened": (rescaled, (1.15, 1.3, 1.6)),
    "modes dropped": (truncated, (12, 5, 0)),
    "jittered": (jittered, (0.05, 0.1, 0.2)),
    "slid": (slid, (0.5, 1.0, 2.0)),
}


def ladder(truth, name):
    """(amount, model) from mild to severe, less any step that would leave `truth` as it is."""
    spoil, amounts = LADDERS[name]
    rank = np.count_nonzero(truth.variances)
    return [(amount, spoil(truth, amount)) for amount in amounts if spoil is not truncated or amount < rank]
