"""The ground-truth correspondence error on surfaces.

The truth says which place on its mean shape each point of each shape is. A landmark that corresponds is at
the same place on every shape, and its *miss* between two shapes is the straight distance between its places.
"""

import numpy as np

from .._threads import parallel_map
from .._types import Floats
from .geometry import rms_radius

_MOST_PARTNERS = 256  # shapes are independent draws, so the first few stand for them all


def correspondence_errors(places: Floats, mean: Floats, threads: int) -> tuple[Floats, Floats]:
    """The mean miss when a true vertex is carried from one shape to another by its nearest landmark.

    `places` are (n, m, 3), on the (v, 3) `mean`. Misses are shares of its rms radius.

    Returns:
        The mean for each of the n shapes, and at each of the v vertices.
    """
    from scipy.spatial import KDTree

    partners = np.ascontiguousarray(places[:_MOST_PARTNERS].transpose(2, 0, 1))
    n_partners, radius = partners.shape[1], rms_radius(mean)

    def by_vertex(i: int) -> Floats:
        misses = np.sqrt(np.square(partners - places[i].T[:, None]).sum(axis=0)).sum(axis=0)
        return np.asarray(misses[KDTree(places[i]).query(mean)[1]] / (n_partners - (i < n_partners)) / radius)

    errors = np.array(parallel_map(by_vertex, range(len(places)), threads))
    return errors.mean(axis=1), errors.mean(axis=0)
