"""Eq. 4 on meshes from other libraries: Embree's rays into bits, NumKong's Hamming distances, and lapjv."""

import functools
import multiprocessing

import numpy as np
from embreex import mesh_construction, rtcore, rtcore_scene

import peers

SIDE = 48

_shared = {}  # what forked workers inherit


@functools.cache
def _device():
    return rtcore.EmbreeDevice()


def _bits(vertices, faces):
    """Of a mesh in the cube from 0 to SIDE. A ray goes on from each hit, and each hit toggles the inside."""
    scene = rtcore_scene.EmbreeScene(_device())
    mesh_construction.TriangleMesh(scene, vertices, faces)
    rays, origins = np.arange(SIDE * SIDE), _shared["origins"].copy()
    toggles = np.zeros((SIDE * SIDE, SIDE + 1), bool)
    while len(rays):
        travelled = scene.run(origins, _shared["directions"][: len(rays)], query="DISTANCE")
        hit = travelled < 2 * SIDE
        rays, origins = rays[hit], origins[hit]
        origins[:, 2] += travelled[hit] + 1e-3
        toggles[rays, np.rint(origins[:, 2]).clip(0, SIDE).astype(int)] ^= True
    return np.packbits(np.logical_xor.accumulate(toggles[:, :SIDE], axis=1))


def _some_bits(rows):
    low, scale, axes, meshes = (_shared[name] for name in ("low", "scale", "axes", "meshes"))
    placed = (((meshes[i].vertices - low) * scale)[:, axes] for i in rows)
    return np.array(
        [
            _bits(np.ascontiguousarray(v, np.float32), meshes[i].faces)
            for v, i in zip(placed, rows, strict=True)
        ]
    )


def voxel_matching_distance(a, b, cores=2):
    """The box round all the meshes is stretched over the cube, and rays run along its thinnest side."""
    meshes = [*a, *b]
    columns = [np.ascontiguousarray(mesh.vertices.T) for mesh in meshes]
    low, high = np.min([c.min(axis=1) for c in columns], 0), np.max([c.max(axis=1) for c in columns], 0)
    across = np.indices((SIDE, SIDE)).reshape(2, -1).T + 0.5
    _shared.update(
        meshes=meshes,
        low=low,
        scale=SIDE / (high - low),
        axes=np.argsort(low - high),
        origins=np.column_stack([across, np.full(len(across), -1)]).astype(np.float32),
        directions=np.tile(np.float32([0, 0, 1]), (len(across), 1)),
    )
    with multiprocessing.get_context("fork").Pool(cores) as pool:  # embreex keeps the GIL
        bits = np.concatenate(pool.map(_some_bits, np.array_split(np.arange(len(meshes)), 16 * cores)))
    return peers.bit_matching_distance(bits, len(a))
