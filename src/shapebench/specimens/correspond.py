"""From a user's shapes to landmarks and a model: screening, a method, Procrustes alignment and Eq. 1."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np

from .. import _checks, _threads, alignment, kinds
from .._blas import single_threaded_blas
from .._progress import Meter
from .._types import Floats, Progress, RngLike
from ..errors import LandmarkError
from ..findings import Screened, Spelling, Suspects, keyword
from ..kind import Kind
from ..model import PointDistributionModel
from ..study.arguments import MethodLike
from .placing import chosen, place
from .result import Specimens

_SCREENING = 0.1  # about its share of the work


def correspond(
    shapes: Any,
    method: MethodLike | None = None,
    *,
    n_landmarks: int | None = None,
    mirror: bool = False,
    suspects: Suspects = "refuse",
    reproject: bool = False,
    rng: RngLike = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> Specimens:
    """Place corresponding landmarks on your own shapes, align them, and fit their model.

    Args:
        shapes: at least two outlines, meshes or volumes, in any poses, as from `read_shapes` or
            `read_surfaces`. Closed outlines may start anywhere. Without ids, they are numbered from "1".
        method: a name that `methods.get` knows, a function, or a `methods.Command`. By default it is
            "guided-mdl" for outlines and "template" for surfaces.
        n_landmarks: by default 64 on outlines and 512 on surfaces.
        mirror: whether to mirror the shapes that are mirror images of the majority.
        suspects: what to do about shapes that would ruin the model: "refuse", "leave-out" or "keep".
        reproject: whether to accept landmarks that are only near their shapes, and move them there.
        rng: for a method that draws random numbers. The default seed gives the same landmarks each time.
        threads: by default, all the CPUs that the process may use.
        progress: called with the share that is done.
        keywords: for outlines, `closed`: whether each one's last point joins its first.

    Raises:
        ScreeningError: for mirror images, stray points and the like.
        LandmarkError: if the method's landmarks are too many or too few, not finite, or not on their shapes.
    """
    shapes = list(shapes) if isinstance(shapes, Iterator) else shapes
    return put_in_correspondence(
        _kind_of(shapes, keywords), shapes, method, n_landmarks, mirror, suspects,
        reproject=reproject, rng=rng, threads=threads, progress=progress,
    )  # fmt: skip


def _kind_of(shapes: Any, keywords: dict[str, Any]) -> Kind:
    kind = kinds.of_shapes(shapes)
    if extra := [name for name, value in keywords.items() if name not in kind.told and value is not None]:
        raise TypeError(f"correspond() takes no {extra[0]}= for {kind.noun}s")
    if missing := [name for name in kind.told if name not in keywords]:
        _checks.listed(shapes, "shapes", kind.dimension)  # a path, say, is the graver fault
        raise TypeError(f"correspond() needs {missing[0]}= for {kind.noun}s")
    return kind(**{name: keywords[name] for name in kind.told})


def put_in_correspondence(
    kind: Kind,
    shapes: Any,
    method: MethodLike | None,
    n_landmarks: int | None,
    mirror: bool,
    suspects: Suspects,
    spell: Spelling = keyword,
    *,
    reproject: bool = False,
    rng: RngLike = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Specimens:
    """`correspond`, for a known kind, and with options named by `spell`."""
    chosen(kind, method, n_landmarks)  # a wrong one is refused before any work
    mirror, reproject = _checks.flag(mirror, "mirror"), _checks.flag(reproject, "reproject")
    _checks.choice(suspects, "suspects", get_args(Suspects))
    threads, meter = _threads.resolve(threads), Meter(1, progress)
    screening, placing = meter.part(_SCREENING), meter.part(1 - _SCREENING)

    screened = kind.screened(
        shapes, mirror=mirror, suspects=suspects, spell=spell, threads=threads, progress=screening
    )
    screening(1)
    given_ids = tuple(map(str, getattr(shapes, "ids", range(1, len(shapes) + 1))))
    landmarks, name = place(
        kind, screened.shapes, [given_ids[i] for i in screened.used], method, n_landmarks,
        reproject=reproject, rng=rng, threads=threads, progress=placing,
    )  # fmt: skip
    specimens = _fitted(kind, landmarks, name, screened, given_ids, threads)
    placing(1)
    return specimens


@single_threaded_blas()
def _fitted(
    kind: Kind, landmarks: Floats, method: str, screened: Screened, given_ids: tuple[str, ...], threads: int
) -> Specimens:
    aligned, matrices = alignment.superimposed(landmarks, _mean_shape(landmarks, screened.mirrored))
    poses = alignment.Similarities(matrices, -(landmarks.mean(axis=1, keepdims=True) @ matrices)[:, 0])
    joined = kind.joined(aligned, poses, screened.shapes, threads)
    model = PointDistributionModel.fit(aligned, kind=joined, procrustes_aligned=True, made_by=method)
    if model.n_landmarks < aligned.shape[1]:
        raise LandmarkError(f"the last landmark of {method} repeats its first on every {kind.noun}")
    landmarks[screened.mirrored, :, 0] *= -1
    return Specimens(_checks.frozen(landmarks), _checks.frozen(aligned), model, given_ids, screened, poses)


def _mean_shape(landmarks: Floats, mirrored: np.typing.NDArray[np.bool_]) -> Floats:
    """It lies as the shapes that were not mirrored do, since the others may now be upside down."""
    shapes = alignment.preshapes(landmarks)
    mean = alignment.mean_shape(shapes)
    if not mirrored.any() or mirrored.all():
        return mean
    return np.asarray(
        mean @ alignment.best_rotations(mean[None], alignment.mean_shape(shapes[~mirrored]))[0][0]
    )
