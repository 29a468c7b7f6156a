"""The ground-truth correspondence error (after Ericsson and Karlsson), in arc length."""

import numpy as np

from .._types import Complexes, Floats

# Up to this many ordered pairs of shapes (n = 128), all are used. Beyond it, each shape gets equally many
# partners; shapes are independent draws, so that estimates the same mean.
_MAX_PAIRS = 128 * 127


def correspondence_errors(
    positions: Floats, true_positions: Floats, *, closed: bool
) -> tuple[Floats, Floats]:
    """The mean miss when a true landmark is carried from shape i to shape j by the method's landmarks.

    A point a share f of the way between two neighbouring landmarks on i goes to the same share between the
    same two on j. Both arguments are positions along the contours, (n, m) and (n, k).

    Returns:
        The mean for each of the n shapes, and at each of the k true landmarks.
    """
    n = len(positions)
    if not closed:  # the ends of open contours correspond
        positions = np.pad(positions, ((0, 0), (1, 1)), constant_values=((0, 0), (0, 1)))
    m = positions.shape[1]
    # For each true landmark: the method's landmarks `before` and `after` it, and its `share` of the way.
    order = np.argsort(positions, axis=1, kind="stable")
    rising = np.take_along_axis(positions, order, axis=1)
    rank = np.array(
        [np.searchsorted(r, t, side="right") for r, t in zip(rising, true_positions, strict=True)]
    )
    if not closed:
        rank = rank.clip(1, m - 1)
    before, after = (np.take_along_axis(order, (rank + step) % m, axis=1) for step in (-1, 0))
    low, high = (np.take_along_axis(positions, side, axis=1) for side in (before, after))
    gap, offset = high - low, true_positions - low
    if closed:
        gap, offset = gap + (rank % m == 0), offset % 1
    share = np.divide(offset, gap, out=np.zeros_like(gap), where=gap > 0)

    # Shape i is paired with shapes i − 1 to i − shifts.
    shifts = min(n - 1, max(_MAX_PAIRS // n, 4))
    by_shape, by_landmark = np.zeros(n), np.zeros(true_positions.shape[1])
    for shift in range(1, shifts + 1):
        partners = np.roll(np.arange(n), shift)
        low = positions.take(partners[:, None] * m + before)
        their_gap = positions.take(partners[:, None] * m + after) - low
        if closed:
            their_gap -= np.round(their_gap - gap)
        miss = low + share * their_gap - true_positions[partners]
        miss = np.abs(miss - np.round(miss) if closed else miss)
        by_pair = miss.mean(axis=1)
        by_shape += (by_pair + np.roll(by_pair, -shift)) / (2 * shifts)  # a pair counts for both its shapes
        by_landmark += miss.mean(axis=0) / shifts
    return _against_all(by_shape, shifts), by_landmark


def _against_all(errors: Floats, shifts: int) -> Floats:
    """Each shape's error against all others, from its error against the `shifts` shapes on either side.

    Otherwise the partners of one bad shape would look bad too. If each pair's error is the sum of a part for
    each of its shapes, then `errors` is those parts under a circular convolution, which can be undone.
    """
    n = len(errors)
    if shifts == n - 1:
        return errors

    def response(count: int) -> Complexes:
        kernel, steps = np.zeros(n), np.arange(1, count + 1)
        kernel[0] = 1
        kernel[steps] += 0.5 / count
        kernel[-steps] += 0.5 / count
        return np.fft.rfft(kernel)

    estimate: Floats = np.fft.irfft(np.fft.rfft(errors) * response(n - 1) / response(shifts), n).clip(0)
    return estimate
