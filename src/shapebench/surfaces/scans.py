"""Screening a user's surfaces that are not in correspondence, before a method places landmarks on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import hands
from .._blas import single_threaded_blas
from .._progress import Meter
from .._threads import parallel_map
from .._types import Floats, Indices, Progress, Singles
from ..errors import InputError
from ..findings import Finding, Screened, Spelling, Suspects, allowance, labels_of, survivors
from . import oriented, pose_search, screening, truncation
from .closure import Closure
from .mesh import Mesh, Surfaces, meshed, named
from .mesh_sets import solid
from .methods import posing
from .registration import standardised
from .topology import kept_faces, parts

_SPECK = 0.01  # a part with less of a scan's area is always left off
_FRAGMENT = 0.1  # and one with less than this, if most scans have no such part
_FEW = 16  # scans that give the mean
_PROBES = 8  # every eighth point of the mean measures a scan's offset
_TILT = 0.1  # in rms radii: the offset that counts as much as a difference of 1 in the normal
_RIDGE = 0.1  # of `hands.unexplained`
_HANDFUL = 4  # scans: the most whose distances alone can show a plain hand
_PLAIN = 0.05  # in rms radii, over the number of scans: the least that each must gain in its own hand

# A scan is unlike the others if it misses by this share more than is usual. One that misses by the lesser
# share is tested for being cut short.
_FAR, _DOUBTFUL = 0.9, 0.2
_UNLIKE = "some shapes are unlike the others in any pose: they are another structure, cut short, or damaged"


@single_threaded_blas()
def screened(
    surfaces: Any, *, mirror: bool, suspects: Suspects, spell: Spelling, threads: int,
    progress: Progress | None = None,
) -> Screened:  # fmt: skip
    """Meshes of one hand and of one structure, without their specks and cavities.

    Raises:
        ScreeningError: for mirror images, and for scans that are unlike the others in any pose.
    """
    given = named(surfaces, "surfaces")
    if len(given) < 2:
        raise InputError(f"a model needs at least 2 surfaces, got {len(given)}")
    meshes, remarks = _without_fragments(parallel_map(lambda pair: _welded(*pair), given, threads))
    labels, findings = labels_of(surfaces, len(meshes)), list[Finding]()
    flipped = np.zeros(len(meshes), bool)
    if mirror or suspects != "keep":
        others, unlike = _odd_ones(meshes, mirror, threads, progress)
        if mirror:
            flipped[others] = True
            remarks.append(Finding(others, screening.MIRRORED))
        else:
            findings.append(Finding(others, screening.MIRROR_IMAGES, screening.mirror_remedy(spell)))
        findings.append(Finding(unlike, _UNLIKE))
    findings = [finding for finding in findings if len(finding.indices) and suspects != "keep"]
    used = survivors(findings, labels, suspects, spell)
    kept = [_reflected(meshes[i]) if flipped[i] else meshes[i] for i in used]
    ids = [labels[i] if isinstance(labels[i], str) else str(i + 1) for i in used]
    remarks = [finding.left_out() for finding in findings] + [r for r in remarks if len(r.indices)]
    return Screened(Surfaces(kept, map(str, ids)), used, flipped[used], remarks)


def _welded(name: str, shape: Any) -> Mesh:
    mesh = Mesh.of(meshed(shape), name)
    closure = Closure.of(mesh)
    solid(closure.mesh(mesh.vertices), name)
    return closure.uncapped(mesh.vertices)


def _reflected(mesh: Mesh) -> Mesh:
    return Mesh(mesh.vertices * oriented.REFLECTION[:3], np.ascontiguousarray(mesh.faces[:, ::-1]))


def _without_fragments(meshes: list[Mesh]) -> tuple[list[Mesh], list[Finding]]:
    """Segmentation leaves stray voxels and cavities, which correspond to nothing on other scans."""
    found = list(map(parts, meshes))
    usual = sorted((shares >= _SPECK).sum() for _, shares in found)[(len(found) - 1) // 2]
    counts = [max((shares[:usual] >= _SPECK).sum(), (shares >= _FRAGMENT).sum(), 1) for _, shares in found]
    cleaned = [
        kept_faces(mesh, part < count) for mesh, (part, _), count in zip(meshes, found, counts, strict=True)
    ]
    changed = np.flatnonzero([len(shares) > count for (_, shares), count in zip(found, counts, strict=True)])
    return cleaned, [Finding(changed, "small separate parts and cavities were ignored")]


def _mean(samples: list[Singles], threads: int) -> Singles:
    """Of a few scans, brought to one pose and one hand. A single scan's quirks would blur the tests."""
    reference = samples[pose_search.typical(samples, threads)]

    def laid(points: Singles) -> Singles:
        hands = [
            (hand, pose_search.search(reference, hand)) for hand in (points, points * oriented.REFLECTION)
        ]
        hand, found = min(hands, key=lambda pair: pair[1].miss)
        return oriented.moved(hand, found.transform.inverse())

    few, mean = np.concatenate(parallel_map(laid, samples[:: len(samples) // _FEW + 1], threads)), reference
    for _ in range(2):
        mean = oriented.mean(oriented.partners(few, np.tile(mean, (len(few), 1, 1)), pose_search.REACH))
    mean[:, :3] = standardised(mean[:, :3].astype(float))
    return mean


def _laid(samples: list[Singles], threads: int, progress: Progress | None) -> tuple[Floats, Floats]:
    """How far each scan, and its mirror image, miss the mean in their best poses; and their offsets from it.

    These are (2, n) and (2, n, d). An offset has each probe's step along the normal, and its tilt.
    """
    mean, meter = _mean(samples, threads), Meter(len(samples), progress)
    probes = mean[None, _PROBES // 2 :: _PROBES]

    def laid(points: Singles) -> tuple[float, Singles]:
        pose = pose_search.search(mean, points)
        found = oriented.partners(oriented.moved(points, pose.transform.inverse()), probes, pose_search.REACH)
        steps = found - probes
        heights = np.vecdot(steps[..., :3], found[..., 3:] + probes[..., 3:]) / 2
        meter.part(0.5)(1)
        return pose.miss, np.append(heights, _TILT * steps[..., 3:]) / heights.size**0.5

    both = parallel_map(lambda points: (laid(points), laid(points * oriented.REFLECTION)), samples, threads)
    misses, offsets = (np.array([[pair[hand][k] for pair in both] for hand in (0, 1)], float) for k in (0, 1))
    return misses, offsets


def _beyond(values: Floats, share: float) -> NDArray[np.bool_]:
    return np.asarray(values > np.median(values) * (1 + allowance(len(values)) * share))


def _odd_ones(
    meshes: list[Mesh], expected: bool, threads: int, progress: Progress | None
) -> tuple[Indices, Indices]:
    """The mirror images, and the scans that are unlike the others in either hand."""
    distances, offsets = _laid(posing.sampled(meshes, threads)[1], threads, progress)
    least = distances.min(axis=0)

    def beyond(share: float) -> tuple[NDArray[np.bool_], Floats]:
        """The end of a long mode is far from the mean too, but the nearer scans' variation explains it."""
        far = _beyond(least, share)
        misses = hands.unexplained(offsets, np.flatnonzero(~far), ridge=_RIDGE, search=True)
        return far & _beyond(misses.min(axis=0), share), misses

    (unlike, misses), (doubtful, _) = beyond(_FAR), beyond(_DOUBTFUL)
    doubts = np.flatnonzero(doubtful & ~unlike)
    unlike[doubts] = truncation.cut_short([meshes[i] for i in doubts], meshes[least.argmin()], threads)
    alike = np.flatnonzero(~unlike)
    return alike[_other_hand(misses[:, alike], distances[:, alike], expected)], np.flatnonzero(unlike)


def _other_hand(misses: Floats, distances: Floats, expected: bool) -> NDArray[np.bool_]:
    """The minority, by what the others' variation leaves unexplained. A few scans teach little of that.

    So their distances from the mean are tried too. Each is part of the mean, which flatters one of its hands.
    """
    n = misses.shape[1]
    for measure, share in (misses, 1 / n), (distances, 2 / n if n <= _HANDFUL else np.inf):
        other = hands.minority(measure, screening.GAPS, expected=expected)
        if other is None or not other.any():
            other = hands.plain_minority(measure, share, _PLAIN / n)
        if other.any():
            break
    return np.asarray(other)
