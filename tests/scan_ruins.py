"""Raw scans of a truth, and ways to ruin one of them."""

import manifold3d
import numpy as np

import shapebench as sb
import solids


def scans(truth, n, seed):
    """Each has its own mesh, size and pose."""
    return list(sb.generate(truth, n_shapes=n, max_rotation=180, rng=seed, split="train")[0].surfaces)


def blades(n, seed):
    """A synthetic population that is symmetric, though each blade has a hand: it twists either way."""
    rng, ball = np.random.default_rng(seed), solids.mesh_of(manifold3d.Manifold.sphere(1, 40))
    x, y, z = ball.vertices.T[:, None] * (rng.lognormal(0, 0.05, (n, 3)) * [2, 1, 0.4]).T[..., None]
    across = (y + 1j * z) * np.exp(1j * rng.normal(0, 0.3, (n, 1)) * x)
    return [sb.Mesh(vertices, ball.faces) for vertices in np.stack([x, across.real, across.imag], axis=2)]


def mirrored(mesh):
    return sb.Mesh(mesh.vertices * [1, -1, 1], mesh.faces[:, ::-1])


def cut(mesh, share):
    """Without that share of its length, across its longest axis."""
    axis = np.linalg.eigh(np.cov(mesh.vertices.T))[1][:, -1]
    along = mesh.vertices @ axis
    return solids.mesh_of(solids.manifold(mesh).trim_by_plane(axis, along.min() + share * np.ptp(along)))


def halved(mesh):
    return cut(mesh, 0.5)


def another_structure(mesh):
    return solids.mesh_of(manifold3d.Manifold.cylinder(2, 1, 0.2, 40))


def with_a_speck(mesh):
    size = np.ptp(mesh.vertices)
    speck = solids.mesh_of(manifold3d.Manifold.sphere(size / 100, 8))
    return solids.joined(mesh, solids.moved(speck, shift=mesh.vertices.max(axis=0) + size))
