"""The ground-truth correspondence error on surfaces.

The truth says which place on its mean shape each point of each shape is. A landmark that corresponds is at
the same place on every shape, and its *miss* between two shapes is the straight distance between its places.
"""

import numpy as np

from .._threads import parallel_map
from .._types import Floats
from . import geometry
from .mesh import Mesh

_MOST_PARTNERS = 256  # shapes are independent draws, so the first few stand for them all


def correspondence_errors(places: Floats, mean: Mesh, threads: int) -> tuple[Floats, Floats]:
    """The mean miss when a true vertex is carried from one shape to another by its nearest landmark.

    `places` are (n, m, 3), on the `mean`. Misses are shares of its rms radius. A landmark speaks only for the
    vertices within about twice the spacing of even ones. A vertex that is further off misses by the rest of
    the way as well, so landmarks gain nothing by leaving a part bare.

    Returns:
        The mean for each of the n shapes, and at each of the v vertices.
    """
    from scipy.spatial import KDTree

    (n, m, _), vertices = places.shape, mean.vertices
    partners = np.ascontiguousarray(places[:_MOST_PARTNERS].transpose(2, 0, 1))
    n_partners, radius = partners.shape[1], geometry.rms_radius(vertices)
    even = geometry.spread_evenly(mean, m) @ vertices
    reach = 2 * max(np.sqrt(geometry.area(mean) / m), KDTree(even).query(vertices)[0].max())

    def by_vertex(i: int) -> Floats:
        misses = np.sqrt(np.square(partners - places[i].T[:, None]).sum(axis=0)).sum(axis=0)
        gaps, nearest = KDTree(places[i]).query(vertices)
        return np.asarray(
            (misses[nearest] / (n_partners - (i < n_partners)) + (gaps - reach).clip(0)) / radius
        )

    errors = np.array(parallel_map(by_vertex, range(n), threads))
    return errors.mean(axis=1), errors.mean(axis=0)
