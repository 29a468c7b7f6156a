"""Raw scans of a truth, and ways to ruin one of them."""

import manifold3d
import numpy as np

import shapebench as sb
import solids


def scans(truth, n, seed):
    """Each has its own mesh, size and pose."""
    return list(sb.generate(truth, n_shapes=n, max_rotation=180, rng=seed, split="train")[0].surfaces)


def mirrored(mesh):
    return sb.Mesh(mesh.vertices * [1, -1, 1], mesh.faces[:, ::-1])


def halved(mesh):
    """Cut across its longest axis."""
    axis = np.linalg.eigh(np.cov(mesh.vertices.T))[1][:, -1]
    return solids.mesh_of(solids.manifold(mesh).trim_by_plane(axis, mesh.vertices.mean(axis=0) @ axis))


def another_structure(mesh):
    return solids.mesh_of(manifold3d.Manifold.cylinder(2, 1, 0.2, 40))


def with_a_speck(mesh):
    size = np.ptp(mesh.vertices)
    speck = solids.mesh_of(manifold3d.Manifold.sphere(size / 100, 8))
    return solids.joined(mesh, solids.moved(speck, shift=mesh.vertices.max(axis=0) + size))
