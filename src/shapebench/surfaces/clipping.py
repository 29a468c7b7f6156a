"""Meshes cut to a grid's box, so that one that reaches far beyond the others can share their raster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._types import Floats, Indices
from . import _native
from .mesh import Mesh
from .mesh_sets import MeshSet


@dataclass(frozen=True, eq=False)
class ClippedMeshes(MeshSet):
    """The parts of `whole` that lie in a (2, 3) `box` of a `frame`. They are cut when they are needed."""

    whole: MeshSet
    frame: Floats
    box: Floats

    def __len__(self) -> int:
        return len(self.whole)

    @property
    def at_once(self) -> int:
        return self.whole.at_once

    def __iter__(self) -> Iterator[Mesh]:
        origin, axes, shift = self.frame[0], self.frame[1:4].T, self.frame[4]
        normals, offsets = np.vstack([axes, -axes]), np.append(shift - self.box[0], self.box[1] - shift)
        sides = np.column_stack([np.tile(origin, (6, 1)), normals, offsets])
        for mesh in self.whole:
            corners = _native.clipped(mesh.vertices, mesh.faces, sides)
            if corners is None:
                yield mesh
            else:
                yield Mesh(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3))

    def take(self, indices: Indices | slice) -> Self:
        return replace(self, whole=self.whole.take(indices))
