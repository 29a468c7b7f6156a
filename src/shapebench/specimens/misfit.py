"""How badly each specimen fits the model.

A model bends towards its own specimens, and an odd one gets a mode to itself. So each specimen is rebuilt by
a model that was fitted without it.
"""

import numpy as np

from .._types import Floats

SHARE = 0.95  # of the variance, in the modes that rebuild a specimen
FOLDS = 20  # the specimens are dealt into so many groups, and each group is left out in turn

_NO_VARIANCE = 1e-12  # as a share of the whole set's


def unexplained(scores: Floats, n_modes: int) -> Floats:
    """The part of each specimen's (n, r) `scores` that the mean and the first modes of the others miss.

    The scores are lengths along all of the model's unit modes, so distances between them are those between
    the aligned landmarks.
    """
    misses, folds = np.zeros_like(scores), np.arange(len(scores)) % FOLDS
    least = _NO_VARIANCE * np.square(scores).sum()
    for fold in np.unique(folds):
        others = scores[folds != fold]
        own, others = scores[folds == fold] - others.mean(axis=0), others - others.mean(axis=0)
        sizes, axes = np.linalg.eigh(others.T @ others)
        axes = axes.T[sizes > least][::-1][:n_modes]
        misses[folds == fold] = own - own @ axes.T @ axes
    return misses
