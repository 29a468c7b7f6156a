"""Surfaces as users give and get them: triangle meshes, binary volumes, and named sequences of either."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _checks
from .._types import Floats
from ..errors import InputError

Faces: TypeAlias = NDArray[np.int32]

MAX_FACES = 2_000_000
MAX_VERTICES = 3 * MAX_FACES  # as in a mesh whose faces share none


def checked_faces(value: Any, name: str, n_vertices: int = MAX_VERTICES) -> Faces:
    """An (f, 3) array of indices, copied only if need be."""
    try:
        faces = np.asarray(_checks.untensored(value))
    except ValueError:
        raise InputError(f"{name}: every face must have three corners; cut others into triangles") from None
    if faces.ndim != 2 or faces.shape[1] != 3 or not len(faces):
        raise InputError(f"{name}: faces must have shape (triangles, 3), and not be empty; got {faces.shape}")
    if len(faces) > MAX_FACES:
        raise InputError(f"{name} has {len(faces):,} faces, and the limit is {MAX_FACES:,}; decimate it")
    if faces.dtype.kind not in "iuf" or (faces.dtype.kind == "f" and (faces != np.floor(faces)).any()):
        raise InputError(f"{name}: faces must hold whole numbers, the indices of vertices")
    if (low := faces.min()) < 0 or (high := faces.max()) >= n_vertices:
        row = np.argmax(((faces < 0) | (faces >= n_vertices)).any(axis=1))
        hint = "; indices count from 0, not 1" if low == 1 and high == n_vertices else ""
        raise InputError(
            f"{name}: face {row} has the indices {faces[row].tolist()}, but they must be from 0 to "
            f"{n_vertices - 1}{hint}"
        )
    return np.ascontiguousarray(faces, np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A triangle mesh. Any object that has these two attributes serves as well, such as a `trimesh.Trimesh`.

    They are checked where the mesh is used, so that an error can name the shape.

    Attributes:
        vertices: (v, 3). `numpy.asarray(mesh)` gives them too.
        faces: (f, 3) indices of vertices, from 0.
    """

    vertices: Floats
    faces: Faces

    @classmethod
    def of(cls, shape: Any, name: str) -> Self:
        """A user's mesh, checked, and copied only if need be. Errors call it `name`."""
        if not is_mesh(shape):
            raise InputError(
                f"{name} must be a mesh, with vertices and faces, got {type(shape).__name__}; "
                "make one with Mesh(vertices, faces)"
            )
        vertices = _checks.points(shape.vertices, name, least=3, dimension=3)
        _checks.count(len(vertices), f"the number of vertices of {name}", most=MAX_VERTICES)
        return cls(vertices, checked_faces(shape.faces, name, len(vertices)))

    def copy(self) -> Self:
        return type(self)(np.array(self.vertices), np.array(self.faces))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.vertices, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.vertices):,} vertices, {len(self.faces):,} faces>"


def is_mesh(shape: object) -> bool:
    return hasattr(shape, "vertices") and hasattr(shape, "faces")


@dataclass(frozen=True, eq=False, repr=False)
class Volume:
    """A binary image of cubic voxels. The centre of `mask[i, j, k]` is `origin + spacing * (i, j, k)`."""

    mask: NDArray[np.bool_]
    origin: Floats
    spacing: float

    def mesh(self) -> Mesh:
        """The surface half-way between the voxels that are inside and those that are not."""
        from .marching import boundary_of

        found = boundary_of(self.mask)
        return Mesh(self.origin + self.spacing * found.vertices, found.faces)

    def copy(self) -> Self:
        return type(self)(np.array(self.mask), np.array(self.origin), self.spacing)

    def __repr__(self) -> str:
        return f"<Volume: {' × '.join(map(str, self.mask.shape))} voxels of {self.spacing:.3g}>"


def meshed(shape: Any) -> Any:
    """A volume's surface. Any other shape stays as it is."""
    return shape.mesh() if isinstance(shape, Volume) else shape


Member = TypeVar("Member", Mesh, Volume)


class Surfaces(Sequence[Member], Generic[Member]):
    """A sequence of meshes, or of volumes, each with a unique text id. By default those count from "1"."""

    def __init__(self, members: Iterable[Member], ids: Iterable[str] | None = None) -> None:
        self._members: tuple[Member, ...] = tuple(members)
        self.ids = tuple(map(str, range(1, len(self._members) + 1) if ids is None else ids))
        if len(self.ids) != len(self._members):
            raise InputError(f"there are {len(self.ids)} ids for {len(self._members)} shapes")
        if repeated := [name for name, times in Counter(self.ids).items() if times > 1]:
            raise InputError(f"more than one shape has the id {repeated[0]!r}")

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return type(self)(self._members[index], self.ids[index])
        return self._members[index]

    def copy(self) -> Self:
        """With copies of the members too."""
        return type(self)((member.copy() for member in self._members), self.ids)

    def frozen(self) -> Self:
        """Make the members' own arrays read-only."""
        for member in self._members:
            for value in vars(member).values():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False
        return self

    def __repr__(self) -> str:
        return f"<Surfaces: {len(self)}{f', the first {self[0]!r}' if self else ''}>"


def named(shapes: Any, name: str) -> list[tuple[str, Any]]:
    """Each of a user's shapes, after what an error would call it."""
    if is_mesh(shapes):
        raise InputError(f"{name} must be a sequence of meshes; put a single mesh in a list")
    ids, members = getattr(shapes, "ids", None), _checks.listed(shapes, name, 3)
    return [(f"{name}[{i}]" + (f" ({ids[i]})" if ids else ""), shape) for i, shape in enumerate(members)]
