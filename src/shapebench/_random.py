"""One seed, and the independent streams derived from it."""

import enum
import numbers

import numpy as np

from ._types import RngLike
from .errors import InputError


class Stream(enum.IntEnum):
    """What a stream is for. The values are part of the protocol: changing one changes every score."""

    SHAPES = 0
    TRANSFORMS = 1
    STARTS = 2
    NOISE = 3
    TRUTH_SAMPLES = 5
    MODEL_SAMPLES = 6
    REPEAT = 7
    COUPLED_SAMPLES = 8
    COUPLING_PILOT = 9
    SPLITS = 10


def generator(rng: RngLike) -> np.random.Generator:
    """`numpy.random.default_rng`, with an error that names the argument."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(f"rng must be a non-negative seed, a Generator or None, got {rng!r}") from error


def seed_from(rng: RngLike) -> int:
    """The seed to record: an integer as it is, otherwise one drawn from `rng`."""
    source = generator(rng)
    if isinstance(rng, numbers.Integral):
        return int(rng)
    return int(source.integers(2**53))  # survives programs that read JSON numbers as doubles


def stream(seed: int, purpose: Stream, *indices: int) -> np.random.Generator:
    """The generator for one purpose, side and round."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose), *indices)))
