"""What is done before a package registers surfaces, and after."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...._progress import Meter
from ...._threads import parallel_map
from ...._types import Floats, Progress
from ....errors import MethodError
from ....methods.quiet import quietly
from ...mesh import named
from ...registration import Target
from ..posing import Posed, posed

_POSING = 0.02  # of the work


def on_each_surface(
    surfaces: Any,
    prepare: Callable[[Posed], Callable[[Target], Floats]],
    threads: int,
    progress: Progress | None,
) -> Floats:
    """Landmarks from a package that registers one template to one surface at a time.

    `prepare` is given the surfaces in one frame. It returns the function that moves its landmarks towards one
    of them. They are then put on that surface, in its own frame.
    """
    meter = Meter(1, progress)
    with quietly():
        together = posed(surfaces, threads, meter.part(_POSING))
        register, n = prepare(together), len(together.shapes)

        def landmarks(i: int) -> Floats:
            with quietly():  # which holds for one thread
                points = register(target := together.target(i))
            if not np.isfinite(points).all():
                raise MethodError(f"the package found no registration to {named(surfaces, 'surfaces')[i][0]}")
            meter.part((1 - _POSING) / n)(1)
            return target.locator.nearest(points)

        return together.poses.apply(np.array(parallel_map(landmarks, range(n), threads)))
