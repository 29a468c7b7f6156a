"""The cheapest way to lay a template's nodes along a contour, by dynamic programming.

The template has a node for every `STRIDE` samples of a contour. A path gives each node an *offset*, in
samples, from where equal arc length would put it. It costs the squared differences between the features of
the nodes and of their samples, plus a charge for each step that is not `STRIDE` samples long.
"""

import numpy as np

from ..._types import Floats, Indices, Singles
from ...overlap.kernels.compilation import kernel

STRIDE = 4
LONGEST = 12  # a step covers up to this many samples


def cheapest(template: Floats, features: Floats, charges: Floats, *, pinned: bool) -> tuple[Indices, Floats]:
    """Each contour's best path: its (n, nodes) offsets, and what each node and the step to it cost.

    Args:
        template: (features, nodes).
        features: (n, features, samples), where the samples reach equally far beyond the first and last nodes.
            That reach is the largest offset.
        charges: for steps of 0 to `LONGEST` samples.
        pinned: whether the first and last offsets must be 0.
    """
    nodes = template.shape[1]
    width = features.shape[2] - STRIDE * (nodes - 1)
    totals = np.full((nodes, width + LONGEST), np.inf, np.float32)
    offsets, costs = np.empty((len(features), nodes), np.int64), np.empty((len(features), nodes))
    singles = (np.ascontiguousarray(a, np.float32) for a in (template, features))
    _search(*singles, tuple(charges.astype(np.float32)), pinned, totals, offsets, costs)
    return offsets - width // 2, np.diff(costs, axis=1, prepend=0)


@kernel
def _search(
    template: Singles,
    features: Singles,
    charges: tuple[np.float32, ...],
    pinned: bool,
    totals: Singles,
    offsets: Indices,
    costs: Floats,
) -> None:
    """`totals[j]` has the least cost up to node j by offset, between margins that stay infinite.

    The inner loops run over slices from 0, since the compiler vectorises those.
    """
    nodes, width, margin = len(totals), totals.shape[1] - LONGEST, LONGEST - STRIDE
    for i in range(len(features)):
        for j in range(nodes):
            row = totals[j, margin:]
            if j == 0:
                for k in range(width):
                    row[k] = np.inf if pinned and k != width // 2 else 0
            else:
                before = totals[j - 1]
                for k in range(width):
                    lowest = before[k] + charges[LONGEST]
                    for shorter in range(1, LONGEST + 1):
                        total = before[k + shorter] + charges[LONGEST - shorter]
                        lowest = total if total < lowest else lowest
                    row[k] = lowest
            for f in range(len(template)):
                samples, wanted = features[i, f, STRIDE * j :], template[f, j]
                for k in range(width):
                    row[k] += (samples[k] - wanted) * (samples[k] - wanted)

        at = width // 2
        for k in range(0 if pinned else width):
            if totals[nodes - 1, margin + k] < totals[nodes - 1, margin + at]:
                at = k
        for j in range(nodes - 1, -1, -1):
            offsets[i, j], costs[i, j] = at, totals[j, margin + at]
            best, least = STRIDE, np.inf
            for step in range(LONGEST + 1 if j else 0):
                total = totals[j - 1, at + LONGEST - step] + charges[step]
                if total < least:
                    best, least = step, total
            at += STRIDE - best
