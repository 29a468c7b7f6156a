"""Sliding landmarks along their contours to lower the thin-plate bending energy from a template."""

import numpy as np

from ..._threads import checkpoint
from ..._types import Complexes, Floats, Indices
from .contour_set import ContourSet, gaps

_BLOCK = 64  # shapes slide independently, so they go in blocks whose matrices stay in the cache
_MAX_SLIDE = 0.5  # of the even gap, in one iteration
_MAX_CLOSING = 0.9  # the share of its room that a gap may lose in one iteration
_LEAST_ROOM = 1e-7  # of the floor; keeps the springs finite
_HALVINGS = 6
_FAN = 4  # spokes that stand for the area between a contour and one side of its polygon
_STIFFNESS = 1e-4  # of the springs between landmarks at the even gap, against the matrix's mean diagonal
_RIDGE = 1e-6  # an ellipse's points can slide round it with no bending at all


def bending_matrix(template: Complexes) -> Floats:
    """B, such that a thin-plate spline from `template` to the points z has the energy zᴴBz.

    This is the top left of [[K, P], [Pᵀ, 0]]⁻¹, in a form that also holds for collinear or coincident points.
    """
    distances = np.abs(template[:, None] - template)
    kernel = distances**2 * np.log(distances, out=np.zeros_like(distances), where=distances > 0)
    left, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(template)), template.real, template.imag]))
    bends = left[:, np.count_nonzero(sizes > 1e-9 * sizes[0]) :]
    matrix: Floats = bends @ np.linalg.pinv(bends.T @ kernel @ bends, rcond=1e-10, hermitian=True) @ bends.T
    return matrix


def side_errors(contours: ContourSet, starts: Floats, lengths: Floats, rows: Indices | None = None) -> Floats:
    """The area between each stretch of a contour and its chord, as a share of the area that it encloses."""
    corner = contours.trace(starts, rows)[0]
    spokes = [contours.trace(starts + lengths * k / _FAN, rows)[0] - corner for k in range(1, _FAN + 1)]
    errors = sum(np.abs((spokes[k - 1].conj() * spokes[k]).imag) for k in range(1, _FAN)) / 2
    shares: Floats = errors / contours.areas[slice(None) if rows is None else rows, None]
    return shares


def shape_errors(contours: ContourSet, positions: Floats, rows: Indices | None = None) -> Floats:
    """Each shape's representation error α: the sum of `side_errors` over its landmarks' polygon."""
    lengths = gaps(positions, contours.closed)
    errors: Floats = side_errors(contours, positions[:, : lengths.shape[1]], lengths, rows).sum(axis=1)
    return errors


def slide(
    contours: ContourSet,
    positions: Floats,
    bending: Floats,
    *,
    floor: float,
    ceiling: float,
    iterations: int,
    tolerance: float,
) -> Floats:
    """`positions` after sliding. No shape's energy rises.

    Gaps that start above `floor` stay there, and no step raises a shape's error to above `ceiling`.
    """
    positions = positions.copy()
    for first in range(0, len(positions), _BLOCK):
        rows = np.arange(first, min(first + _BLOCK, len(positions)))
        for _ in range(iterations):
            checkpoint()
            positions[rows], gains = _step(contours, rows, positions[rows], bending, floor, ceiling)
            if not len(rows := rows[gains > tolerance]):
                break
    return positions


def _energies(points: Complexes, bending: Floats) -> tuple[Floats, Complexes]:
    forces = points.real @ bending + 1j * (points.imag @ bending)
    return np.vecdot(points, forces).real, forces


def _step(
    contours: ContourSet, rows: Indices, positions: Floats, bending: Floats, floor: float, ceiling: float
) -> tuple[Floats, Floats]:
    """Slide once along the tangents: the new positions, and the share of each energy that was removed."""
    points, tangents = contours.trace(positions, rows)
    energies, forces = _energies(points, bending)
    room = np.maximum(gaps(positions, contours.closed) - floor, _LEAST_ROOM * floor)
    moves = _moves(tangents, forces, bending, room, contours.closed)
    closing = -(np.diff(moves, append=moves[:, :1]) if contours.closed else np.diff(moves))
    excess = np.maximum(
        np.abs(moves).max(axis=1) * room.shape[1] / _MAX_SLIDE, (closing / room).max(axis=1) / _MAX_CLOSING
    )
    moves /= np.maximum(excess, 1)[:, None]

    gains, pending = np.zeros(len(rows)), np.flatnonzero(energies > 0)
    allowed = np.maximum(shape_errors(contours, positions, rows), ceiling)
    for _ in range(_HALVINGS):
        trials = positions[pending] + moves[pending]
        lowered = energies[pending] - _energies(contours.trace(trials, rows[pending])[0], bending)[0]
        lowered *= shape_errors(contours, trials, rows[pending]) <= allowed[pending]
        done = pending[lowered > 0]
        positions[done], gains[done] = trials[lowered > 0], lowered[lowered > 0] / energies[done]
        if not len(pending := pending[lowered <= 0]):
            break
        moves /= 2
    return positions, gains


def _moves(tangents: Complexes, forces: Complexes, bending: Floats, room: Floats, closed: bool) -> Floats:
    """The moves r that minimise rᵀHr + 2gᵀr, the energy after sliding along the tangents.

    The order constraints enter as in an interior-point method: as a spring across each gap, which stiffens
    without limit as the gap's room runs out.
    """
    directions = tangents[..., None].view(np.float64)
    matrices = directions @ directions.transpose(0, 2, 1).copy()
    matrices *= bending
    each = np.arange(len(bending))
    scale = matrices[:, each, each].mean(axis=1, keepdims=True)
    springs = _STIFFNESS * scale / (room * room.shape[1]) ** 2
    left = each[: room.shape[1]]
    right = (left + 1) % len(each)
    matrices[:, each, each] += _RIDGE * scale
    for a, b, sign in ((left, left, 1), (right, right, 1), (left, right, -1), (right, left, -1)):
        matrices[:, a, b] += sign * springs
    free = slice(None) if closed else slice(1, -1)
    slopes = (tangents.conj() * forces).real
    moves = np.zeros(slopes.shape)
    moves[:, free] = -np.linalg.solve(matrices[:, free, free], slopes[:, free, None])[..., 0]
    return moves
