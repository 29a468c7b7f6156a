"""Screening a user's surfaces that are not in correspondence, before a method places landmarks on them."""

from typing import Any

import numpy as np

from .._blas import single_threaded_blas
from .._progress import Meter
from .._threads import parallel_map
from .._types import Floats, Indices, Progress, Singles
from ..errors import InputError
from ..findings import Finding, Screened, Spelling, Suspects, allowance, labels_of, survivors
from . import oriented, pose_search, screening
from .closure import Closure
from .mesh import Mesh, Surfaces, meshed, named
from .mesh_sets import solid
from .methods import posing
from .registration import standardised
from .topology import kept_faces, parts

_SPECK = 0.01  # a part with less of a scan's area is always left off
_FRAGMENT = 0.1  # and one with less than this, if most scans have no such part
_FAR = 0.75, 7.0  # usual misses, and deviations, beyond the usual miss: such a scan is unlike the others
_FEW = 16  # scans that give the mean
_UNLIKE = "some shapes are unlike the others in any pose: they are another structure, cut short, or damaged"
_REFLECTION = np.array([-1, 1, 1, -1, 1, 1], np.float32)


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
        misses = _misses(posing.sampled(meshes, threads)[1], threads, progress)
        unlike = _unlike(misses.min(axis=1))
        alike = np.delete(np.arange(len(meshes)), unlike)
        others = alike[screening.other_hand(*misses[alike].T, expected=mirror)]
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
    return Mesh(mesh.vertices * _REFLECTION[:3], np.ascontiguousarray(mesh.faces[:, ::-1]))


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
        hands = [(hand, pose_search.search(reference, hand)) for hand in (points, points * _REFLECTION)]
        hand, found = min(hands, key=lambda pair: pair[1].miss)
        return oriented.moved(hand, found.transform.inverse())

    few, mean = np.concatenate(parallel_map(laid, samples[:: len(samples) // _FEW + 1], threads)), reference
    for _ in range(2):
        mean = oriented.mean(oriented.partners(few, np.tile(mean, (len(few), 1, 1)), pose_search.REACH))
    mean[:, :3] = standardised(mean[:, :3].astype(float))
    return mean


def _misses(samples: list[Singles], threads: int, progress: Progress | None) -> Floats:
    """(n, 2): how far the mean, and its mirror image, miss each scan in their best poses."""
    mean, meter = _mean(samples, threads), Meter(len(samples), progress)

    def misses(points: Singles) -> list[float]:
        found = [pose_search.search(hand, points).miss for hand in (mean, mean * _REFLECTION)]
        meter.part()(1)
        return found

    return np.array(parallel_map(misses, samples, threads))


def _unlike(misses: Floats) -> Indices:
    usual = np.median(misses)
    deviation = 1.48 * np.median(np.abs(misses - usual))
    return np.flatnonzero(misses > usual + allowance(len(misses)) * max(_FAR[0] * usual, _FAR[1] * deviation))
