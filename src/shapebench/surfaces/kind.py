"""The benchmark's questions, answered for surfaces. What a call does not need is imported on first use."""

import functools
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._blas import single_threaded_blas
from .._threads import parallel_map
from .._types import Floats, Indices, Progress
from ..alignment import Similarities
from ..benchmark.challenge import Key
from ..errors import InputError
from ..findings import Finding, Screened, Spelling, Suspects
from ..io.shapes import Shapes
from ..kind import Correspondence, Kind
from ..model import PointDistributionModel, principal_axes
from . import files, geometry, presentation, rotations, warp
from .closure import Closure, applied, closed
from .mesh import MAX_FACES, Faces, Mesh, Volume, checked_faces, is_mesh, meshed
from .mesh_sets import DrawnMeshes, ListedMeshes, solid
from .truths import DESCRIPTIONS, SUITES

_MARKED = 128
_OVERHANG_PROBES = 8192
_EXPORTED_MODES = 10
_NOT_XML = str.maketrans('<>&"', "‹›＆”")  # VTK writes an array's name without escaping it

_drawn: "weakref.WeakKeyDictionary[PointDistributionModel, DrawnMeshes]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Surface(Kind):
    """A triangle mesh with these `faces`. If it is open, fans close its region.

    A truth's landmarks are its vertices. A method's are a few points with no faces, which carry a `template`
    mesh along: its vertices, plus any `offsets`, move as the landmarks do from the `anchors`. See `warp`.
    """

    faces: Faces | None = None
    template: Floats | None = None
    anchors: Floats | None = None
    offsets: Floats | None = None

    noun, dimension, max_landmarks, max_points = "surface", 3, 8192, MAX_FACES // 2
    defaults: ClassVar = {
        "n_shapes": 200,
        "n_landmarks": 512,
        "inputs": "meshes",
        "max_rotation": 30.0,
        "rounds": 3,
        "resolution": 1,
    }
    input_modes = ("meshes", "point-clouds", "volumes")
    devices = ("cpu", "cuda")
    resolutions = (1, 1)  # a mesh is its own region
    error_unit = "the mean shape's rms radius"
    opaque, challenge_version = True, files.FORMAT_VERSION
    to_arrays, from_arrays = staticmethod(files.to_arrays), staticmethod(files.from_arrays)
    read_challenge = staticmethod(files.read_project)
    files: ClassVar = {"swproj": "project.swproj", "npz": "challenge.npz"}
    truths, suites = DESCRIPTIONS, SUITES
    methods: ClassVar = {
        "closest-point": "shapebench.surfaces.methods.closest_point:closest_point",
        "template": "shapebench.surfaces.methods.template:template",
        "particles": "shapebench.surfaces.methods.particles:particles",
    }
    adapters: ClassVar = {
        "trimesh-nricp": "shapebench.surfaces.methods.adapters.nricp:nricp",
        "pycpd-3d": "shapebench.surfaces.methods.adapters.drift:drift_3d",
    }
    best_method, usual_landmarks = "template", defaults["n_landmarks"]

    present = staticmethod(presentation.present)
    random_transforms = staticmethod(presentation.random_transforms)
    usual_rotation = staticmethod(rotations.usual_rotation)
    as_regions = staticmethod(ListedMeshes.of)

    def __post_init__(self) -> None:
        given = self.keywords
        if given.keys() - {"faces"} and not given.keys() >= {"faces", "template", "anchors"}:
            raise InputError("points with no faces need all of faces=, template= and anchors=")
        for name, value in given.items():
            array = (
                checked_faces(value, "the mesh")
                if name == "faces"
                else _checks.points(value, name, dimension=3)
            )
            object.__setattr__(self, name, _checks.frozen(array))

    def __str__(self) -> str:
        return "3D"

    def describe(self, n_landmarks: int) -> str:
        return f"a surface of {n_landmarks:,} {'vertices' if self.anchors is None else 'landmarks'}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Surface) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[tuple[str, bytes], ...]:
        return tuple((name, array.tobytes()) for name, array in self.keywords.items())

    def __getstate__(self) -> dict[str, Any]:
        """Without the weights, which are large and soon found again."""
        return self.keywords

    def conventions(self) -> dict[str, Any]:
        return {"warp": "thin-plate spline of the medoid's mesh", "fill_rule": "non-zero"}

    def check(self, mean: Floats) -> None:
        super().check(mean)
        if self.anchors is not None and mean.shape != self.anchors.shape:
            raise InputError(f"there are {len(self.anchors)} anchors for {len(mean)} landmarks")
        solid(closed(Mesh.of(self.mesh(mean), "the mean shape")), "the mean shape")

    @functools.cached_property
    def _weights(self) -> Floats:
        assert self.template is not None and self.anchors is not None  # noqa: PT018
        return warp.weights(self.template, self.anchors)

    def _moves(self, deviations: Floats) -> Floats:
        """How the vertices go with (..., m, 3) moves of the landmarks."""
        return deviations if self.anchors is None else applied(self._weights, deviations)

    def _vertices(self, landmarks: Floats) -> Floats:
        if self.template is None or self.anchors is None:
            return landmarks
        return self._moves(landmarks - self.anchors) + (
            self.template + (0 if self.offsets is None else self.offsets)
        )

    def mesh(self, landmarks: Floats) -> Mesh:
        """The surface that one shape's landmarks stand for."""
        if self.faces is None:
            raise InputError("surfaces need faces=")
        return Mesh(self._vertices(landmarks), self.faces)

    @single_threaded_blas()
    def as_truth(self, model: PointDistributionModel) -> PointDistributionModel:
        """The warp is linear, so a Gaussian over the landmarks is one over the template's vertices."""
        if self.anchors is None:
            return model
        mean, moves = self._vertices(model.mean), self._moves(model.deviations)
        sizes, axes = principal_axes(moves.reshape(len(moves), mean.size))
        moments = {"mean": mean, "modes": axes.reshape(len(axes), *mean.shape), "variances": sizes**2}
        return PointDistributionModel.from_moments(
            moments, Surface(self.faces), procrustes_aligned=model.procrustes_aligned, made_by=model.made_by
        )

    def oracle(self, truth: PointDistributionModel, points: Floats, n_landmarks: int) -> Floats:
        return applied(geometry.spread_evenly(self.mesh(truth.mean), n_landmarks), points)

    def reproject(self, landmarks: Floats, key: Key, threads: int) -> tuple[Floats, float]:
        from .reproject import put_back

        return put_back(landmarks, key, threads)

    def locate(self, landmarks: Floats, key: Key, threads: int) -> Correspondence:
        from .correspondence import correspondence_errors
        from .placement import place

        mean = self.mesh(key.truth.mean)
        return Correspondence(*correspondence_errors(place(landmarks, key, threads), mean, threads))

    def joining(self, landmarks: Floats, poses: Similarities, key: Key, threads: int) -> Self:
        return type(self)(
            self.faces, **warp.fit_to_key(landmarks, poses, key.points, key.truth.faces, threads)
        )

    def regions(self, landmarks: Floats, resolution: int) -> ListedMeshes:
        closure = Closure.of(Mesh.of(self.mesh(landmarks[0]), "the first shape"))
        return ListedMeshes(list(map(closure.mesh, self._vertices(landmarks))))

    def drawn_regions(self, model: PointDistributionModel, scores: Floats, resolution: int) -> DrawnMeshes:
        if (known := _drawn.get(model)) is None:
            closure = Closure.of(mean := self.mesh(model.mean))
            scale, vertices = geometry.rms_radius(mean.vertices), closure.extended(mean.vertices)
            moves = (closure.extended(self._moves(model.deviations)) / scale).reshape(-1, vertices.size)
            known = _drawn[model] = DrawnMeshes(
                vertices, moves.astype(np.float32), scale, closure.faces, scores[:0]
            )
        return replace(known, scores=scores)

    def round_bytes(self, model: PointDistributionModel) -> int:
        return 3 * model.variances.nbytes + 2 * DrawnMeshes.raster_bytes

    def boundary(self, mean: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        return self._vertices(mean), self._moves(deviations)

    def local_axes(self, boundary: Floats) -> tuple[Floats, Floats]:
        """No tangent corresponds between meshes, but the three axes' shadows on the tangent plane do."""
        assert self.faces is not None
        mesh = Closure.of(Mesh(boundary, self.faces)).mesh(boundary)
        normals, areas = (part[: len(boundary)] for part in geometry.vertex_normals(mesh))
        return np.concatenate([normals[:, None], np.eye(3) - normals[:, None] * normals[..., None]], 1), areas

    def nearest(self, points: Floats, others: Floats) -> Indices:
        from scipy.spatial import KDTree

        return np.asarray(KDTree(others).query(points)[1])

    def overlays(self, model: PointDistributionModel, truth: PointDistributionModel) -> Similarities:
        from .registration import overlays

        return overlays(self.mesh(model.mean), cast(Surface, truth.kind).mesh(truth.mean))

    @classmethod
    def recognises(cls, shapes: Any) -> bool:
        if is_mesh(shapes):
            return True
        first = _first(shapes)
        if is_mesh(first) or isinstance(first, Volume):
            return True
        point = _first(first)
        return _first(point) is not None and len(point) == 3

    @classmethod
    def generated(cls, shapes: Iterable[tuple[str, Any]]) -> list[Any]:
        meshes = ((name, meshed(shape)) for name, shape in shapes)
        return [solid(closed(Mesh.of(mesh, name)), name) for name, mesh in meshes]

    @classmethod
    def screen(cls, landmarks: Floats, *, aligned: bool) -> list[Finding]:
        from .screening import screen

        return screen(landmarks)

    def screened(
        self, shapes: Any, *, mirror: bool, suspects: Suspects, spell: Spelling, threads: int,
        progress: Progress | None = None,
    ) -> Screened:  # fmt: skip
        from .scans import screened

        return screened(
            shapes, mirror=mirror, suspects=suspects, spell=spell, threads=threads, progress=progress
        )

    def project(self, shapes: Any, points: Floats, threads: int) -> Floats:
        def nearest(i: int) -> Floats:
            return geometry.Locator(closed(shapes[i])).nearest(points[i])

        return np.array(parallel_map(nearest, range(len(points)), threads))

    def joined(self, aligned: Floats, poses: Similarities, shapes: Any, threads: int) -> Self:
        from .carrying import joining

        return type(self)(**joining(aligned, poses, shapes, threads))

    def moved(self, shape: Any, matrix: Floats, shift: Floats) -> Mesh:
        return Mesh(shape.vertices @ matrix + shift, shape.faces)

    def overhang(self, shape: Any, landmarks: Floats) -> float:
        probes = shape.vertices[:: len(shape.vertices) // _OVERHANG_PROBES + 1]
        return float(geometry.Locator(self.mesh(landmarks)).distances(np.ascontiguousarray(probes)).max())

    @classmethod
    def read(cls, path: Path, **options: Any) -> Shapes:
        from .readers.landmarks import read_landmarks_3d

        return read_landmarks_3d(path, **options)

    def write(
        self, path: Path, shapes: Any, ids: Sequence[str], n_landmarks: int, *, overwrite: bool
    ) -> list[Path]:
        return files.write_surfaces(path, shapes, ids, n_landmarks, overwrite)

    def exchange(self, folder: Path, format: str) -> tuple[Path, Path]:
        if format == "swproj":  # the folder of meshes; and a file or a folder, as the program likes
            return folder, folder.with_name("landmarks")
        return super().exchange(folder, format)

    def pictured(self, key: Key) -> Floats:
        """The true meshes, since clouds and volumes are hard to read."""
        return key.points

    def view(self, mean: Floats) -> Floats:
        from .drawing import view

        return view(self._vertices(mean))

    def draw(
        self, axes: Any, shape: Any, place: Callable[[Floats], Floats], *, filled: bool, **pen: Any
    ) -> None:
        from . import drawing

        if not filled:
            drawing.outline(axes, self._placed(shape, place), **pen)
            return
        towards = self._placed(pen["towards"], place) if "towards" in pen else None
        drawing.shade(axes, self._placed(shape, place), pen["color"], towards)

    def _placed(self, shape: Floats | Mesh, place: Callable[[Floats], Floats]) -> Mesh:
        mesh = shape if isinstance(shape, Mesh) else self.mesh(shape)
        return Mesh(place(mesh.vertices), mesh.faces)

    def marked(self, landmarks: Floats) -> Indices:
        """Hundreds would hide the surface. Indices have no order in space, so colours run along x."""
        chosen = np.unique(geometry.farthest(landmarks, _MARKED))
        return np.asarray(chosen[landmarks[chosen, 0].argsort()])

    def hidden(self, shape: Any, points: Floats, place: Callable[[Floats], Floats]) -> NDArray[np.bool_]:
        from .drawing import in_sight

        return ~in_sight(self._placed(shape, place), place(points))

    def paint(self, axes: Any, mean: Floats, values: Floats, colours: Any) -> None:
        from . import drawing

        drawing.paint(axes, self.mesh(mean), colours.to_rgba(values))

    def exported(self, model: PointDistributionModel, values: Mapping[str, Floats]) -> dict[str, bytes]:
        from .writers import encode_mesh

        modes = {
            f"mode {k}": move for k, move in enumerate(self._moves(model.deviations[:_EXPORTED_MODES]), 1)
        }
        named = {name.translate(_NOT_XML): array for name, array in values.items()}
        return {".vtp": encode_mesh(self.mesh(model.mean), ".vtp", named | modes)}


def _first(value: Any) -> Any:
    """The first member of a sequence, an array or a tensor; None if it is empty, or anything else."""
    value = _checks.untensored(value)
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return value[0] if (value.ndim if isinstance(value, np.ndarray) else is_sequence) and len(value) else None
