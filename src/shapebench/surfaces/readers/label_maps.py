"""From an image of labels to the surface round some of them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...io.formats.base import Unreadable, listing, option, quote
from ..marching import boundary_of
from ..mesh import MAX_FACES, Mesh, Volume
from .images import Image

_MOST_LABELS = 64  # an image with more values is taken for a scan, unless the user names the labels
_ROUND_OFF = 1e-3  # NIfTI may store whole numbers through a scale factor, in single precision


def _labels(image: Image) -> tuple[NDArray[Any], NDArray[Any]]:
    """The layers as whole numbers, and the values other than 0 that occur in them."""
    layers = image.layers
    if layers.dtype.kind not in "iuf":
        raise Unreadable("it is an image of colours or complex numbers, and not a label map")
    if layers.dtype.kind == "f":
        layers = np.rint(layers)
        if not (abs(layers - image.layers) <= _ROUND_OFF).all():
            raise Unreadable(
                "it holds fractions or NaN, as a scan or a map of probabilities or distances does; threshold "
                "it, and save the label map"
            )
    flat = layers.ravel("K")
    return layers, np.unique(flat[flat != 0])


def _chosen(image: Image, layers: NDArray[Any], values: NDArray[Any], label: str) -> NDArray[np.bool_]:
    """The voxels of one segment's name, one value, or a range of values such as 2-9."""
    if segments := [segment for segment in image.segments if segment.name == label]:
        return np.asarray(np.any([layers[s.layer] == s.value for s in segments], axis=0))
    span = re.fullmatch(r"(-?\d{1,18})(?:-(\d{1,18}))?", label)
    if span and len(layers) > 1:
        raise Unreadable(f"its segments overlap and share values; {_choose(image, values)}")
    if span:
        inside: NDArray[np.bool_] = (layers[0] >= int(span[1])) & (layers[0] <= int(span[2] or span[1]))
        if inside.any():
            return inside
    raise Unreadable(f"it has no label {quote(label)}; {_choose(image, values)}")


def _choose(image: Image, values: NDArray[Any]) -> str:
    names = [segment.name for segment in image.segments] or [str(int(value)) for value in values]
    return f"set {option('label')} to some of {listing(names)}"


def mask_of(image: Image, labels: Sequence[str]) -> NDArray[np.bool_]:
    """The voxels of some labels, or without any, all that are not 0."""
    layers, values = _labels(image)
    if not len(values):
        raise Unreadable("the label map is empty: every voxel is 0")
    if not labels:
        if values[0] < 0 or (len(values) > _MOST_LABELS and not image.segments):
            raise Unreadable(
                f"it holds {len(values):,} values from {values[0]:g} to {values[-1]:g}, as a grey-level "
                f"image does; segment it. If these are labels, set {option('label')}, as '1,2' or '1-90'"
            )
        return np.asarray((layers != 0).any(axis=0))
    names = {segment.name for segment in image.segments}  # a name may hold a comma
    parts = [part.strip() for label in labels for part in ([label] if label in names else label.split(","))]
    mask = np.zeros_like(layers[0], bool)
    for part in parts:
        mask |= _chosen(image, layers, values, part)
    if not mask.any():
        raise Unreadable(f"the segment {quote(parts[0])} is empty")
    return mask


def surface_of(image: Image, labels: Sequence[str]) -> Mesh:
    """The closed mesh, facing outwards, half-way between the labels' voxels and the others."""
    if not np.isfinite([*image.steps, image.origin]).all() or not (turn := np.linalg.det(image.steps)):
        raise Unreadable("its header gives the voxels no size, or no place")
    mask = mask_of(image, labels)
    used = [np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    mask = mask[tuple(slice(along[0], along[-1] + 1) for along in used)]
    # A vertex lies wherever neighbours differ, and a closed mesh has about two faces for each vertex.
    changes = (np.diff(mask, axis=axis, prepend=False, append=False) for axis in range(3))
    if (n_faces := 2 * sum(map(np.count_nonzero, changes))) > MAX_FACES:
        raise Unreadable(
            f"its surface would have about {n_faces:,} faces, and the limit is {MAX_FACES:,}; resample it to "
            f"larger voxels, or set {option('label')} to fewer structures"
        )
    mesh = boundary_of(mask)
    vertices = image.origin + (mesh.vertices + [along[0] for along in used]) @ image.steps
    return Mesh(vertices, mesh.faces if turn > 0 else mesh.faces[:, ::-1])  # mirrored axes turn it inside out


def volume_of(image: Image) -> Volume:
    spacing = float(image.steps[0, 0])
    if not spacing > 0 or (image.steps != spacing * np.eye(3)).any() or not np.isfinite(image.origin).all():
        raise Unreadable("its voxels are not cubes along the axes of LPS; read it with read_surfaces")
    return Volume(np.ascontiguousarray((_labels(image)[0] != 0).any(axis=0)), image.origin, spacing)
