"""Adding up the progress of a job's parts, which may report from any thread."""

import threading

from ._types import Progress


class Meter:
    """Tells `progress` the share of `total` that its parts have done. That share never falls."""

    def __init__(self, total: float, progress: Progress | None) -> None:
        self.total, self.progress, self.done, self.lock = total, progress, 0.0, threading.Lock()

    def part(self, weight: float = 1) -> Progress:
        """The callback for a part that makes up so much of the total."""
        reached = 0.0

        def report(share: float) -> None:
            nonlocal reached
            with self.lock:
                self.done, reached = self.done + weight * max(share - reached, 0), max(share, reached)
                if self.progress:
                    self.progress(min(round(self.done / self.total, 9), 1.0))

        return report


def in_two_stages(progress: Progress | None) -> tuple[Progress | None, Progress | None]:
    """Callbacks for a stage that may report nothing, and the next. The first gets half, if it reports."""
    if progress is None:
        return None, None
    whole, reached = Meter(1, progress).part(), 0.0

    def first(share: float) -> None:
        nonlocal reached
        whole(reached := max(reached, min(share, 1) / 2))

    return first, lambda share: whole(reached + (1 - reached) * share)
