"""Giving a set of curves one direction and, if they are closed, a common start."""

import numpy as np
from numpy.typing import NDArray

from .._types import Complexes, Floats
from . import polylines, preshapes

_PROBE_POINTS = 256  # closed curves are compared at this many points of equal arc length
_REFERENCE_TRIALS = 8
_MAX_PASSES = 20


def backwards(curves: list[Floats], *, closed: bool) -> NDArray[np.bool_]:
    """Which curves are traced against the majority (the clockwise ones on a tie)."""
    areas = np.array([polylines.signed_area(curve) for curve in curves])
    against = areas < 0 if np.sign(areas).sum() >= 0 else areas > 0
    if not closed and against.any():
        # A wavy open curve's area can have either sign, so its shape must clearly agree as well.
        z = preshapes.resampled(curves, 64, closed=closed)
        mean = preshapes.mean(z[~against]).conj()
        against &= 1 - np.abs(z[:, ::-1] @ mean) < (1 - np.abs(z @ mean)) / 2
    return against


def turned_round(curves: list[Floats], which: NDArray[np.bool_], *, closed: bool) -> list[Floats]:
    """The curves, with some traced the other way."""
    return [
        polylines.reverse(curve, closed=closed) if turn else curve
        for curve, turn in zip(curves, which, strict=True)
    ]


def _best_shifts(z: Complexes, reference: Complexes) -> tuple[Floats, Floats]:
    """Each curve's start that fits `reference` best after rotation, and how well it fits (at most 1)."""
    fits = np.abs(preshapes.overlaps_by_start(z, reference))
    rows, peak = np.arange(len(fits)), fits.argmax(axis=1)
    before, at, after = (fits[rows, (peak + step) % _PROBE_POINTS] for step in (-1, 0, 1))
    between = (after - before) / np.maximum(2 * (2 * at - before - after), 1e-12)  # a parabola's top
    return (peak + between) / _PROBE_POINTS, at


def common_starts(curves: list[Floats]) -> Floats:
    """For closed curves of one direction: the position on each where they all correspond best.

    Curves are matched to a typical one, then to their mean until nothing moves. The start is put where the
    mean lies furthest from its centre, so it does not depend on where any curve happened to begin.
    """
    z = preshapes.resampled(curves, _PROBE_POINTS, closed=True)
    reference = max(z[:_REFERENCE_TRIALS], key=lambda r: _best_shifts(z[:64], r)[1].sum())
    spectra, starts = np.fft.fft(z), np.zeros(len(curves))
    for _ in range(_MAX_PASSES):
        previous, starts = starts, _best_shifts(z, reference)[0]
        # On the spectra, a start can be moved by a fraction of a point.
        shifted = spectra * _powers(np.exp(2j * np.pi * starts))
        spectrum = (shifted @ np.fft.fft(reference).conj()).conj() @ shifted
        reference = np.fft.ifft(spectrum)
        reference /= np.linalg.norm(reference)
        if np.abs((starts - previous + 0.5) % 1 - 0.5).max() < 0.05 / _PROBE_POINTS:
            break
    fine = np.zeros(16 * _PROBE_POINTS, complex)  # padding a spectrum with zeros interpolates its curve
    fine[np.fft.fftfreq(_PROBE_POINTS, 1 / _PROBE_POINTS).astype(int)] = spectrum
    tip: float = np.abs(np.fft.ifft(fine)).argmax() / len(fine)
    return (starts + tip) % 1


def _powers(bases: Complexes) -> Complexes:
    """Bases on the unit circle, raised to each of the FFT's frequencies by products alone."""
    half = _PROBE_POINTS // 2
    rising = np.vander(bases, half + 1, increasing=True)
    return np.concatenate([rising[:, :half], rising[:, :0:-1].conj()], axis=1)
