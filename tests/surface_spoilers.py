"""Ways to make a model of surfaces, or the oracle's landmarks, wrong by a known amount."""

import numpy as np

import shapebench as sb
from shapebench.surfaces import geometry
from shapebench.surfaces.geometry import Locator


def rescaled(truth, factor, n_modes=None):
    moments = {"modes": truth.modes[:n_modes], "variances": truth.variances[:n_modes] * factor**2}
    return sb.PointDistributionModel.from_moments(moments | {"mean": truth.mean}, truth.kind)


def _put_back(key, moves):
    """The oracle's landmarks, moved by shares of their rms radius and then onto the true surfaces."""
    sides = zip(key.points, key.landmarks, moves, strict=True)
    return np.array(
        [
            Locator(sb.Mesh(v, key.truth.faces)).nearest(x + geometry.rms_radius(x) * move)
            for v, x, move in sides
        ]
    )


def jittered(key, amount):
    return _put_back(key, amount / 3**0.5 * np.random.default_rng(0).standard_normal(key.landmarks.shape))


def slid(key, amount):
    """By a smooth field of each shape's own, of `amount` rms before it is put back."""
    rng, (n, _, _) = np.random.default_rng(0), key.landmarks.shape
    places = key.landmarks[0] / geometry.rms_radius(key.landmarks[0])
    waves = np.sin(places @ rng.normal(0, 1.2, (n, 3, 8)) + rng.uniform(0, 2 * np.pi, (n, 1, 8)))
    return _put_back(key, amount / 12**0.5 * waves @ rng.standard_normal((n, 8, 3)))


def ladders(key, **options):
    """Each way's distances, from the unspoilt to the severe."""
    truth, options = key.truth, options | {"rounds": 0, "rng": 0}
    rank = len(truth.modes)
    models = {
        "narrowed": [rescaled(truth, factor) for factor in (0.85, 0.7, 0.5)],
        "widened": [rescaled(truth, factor) for factor in (1.15, 1.3, 1.6)],
        "modes dropped": [rescaled(truth, 1, k) for k in (12, 5, 1, 0) if k < rank],
    }
    landmarks = {
        "jittered": [jittered(key, amount) for amount in (0.02, 0.04, 0.08)],
        "slid": [slid(key, amount) for amount in (0.04, 0.08, 0.16)],
    }
    itself, oracle = (
        sb.compare(truth, truth, **options).distance,
        sb.score(key.landmarks, key, **options).distance,
    )
    found = {
        way: [itself, *(sb.compare(truth, m, **options).distance for m in ms)] for way, ms in models.items()
    }
    return found | {
        way: [oracle, *(sb.score(x, key, **options).distance for x in xs)] for way, xs in landmarks.items()
    }
