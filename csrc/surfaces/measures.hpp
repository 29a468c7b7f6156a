// Sums over a mesh's faces, or over its vertices.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "common/prefetch.hpp"
#include "vector.hpp"

namespace shapebench {

// Whether each edge is walked as often one way as the other.
//
// Each index is scrambled in two ways, f and g. An edge from a to b adds f(a) g(b) − f(b) g(a), which its
// reverse takes away again. So a closed mesh gives 0, and an open one does so about once in 2⁶⁰.
inline bool is_closed(const Face* faces, std::size_t n) {
    std::uint64_t total = 0;
    for (std::size_t k = 0; k < n; ++k) {
        std::uint64_t f[3], g[3];
        for (int c = 0; c < 3; ++c) {
            const std::uint64_t mixed = (static_cast<std::uint64_t>(faces[k][c]) + 1) * 0x9E3779B97F4A7C15u;
            const std::uint64_t twice = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u;
            f[c] = twice ^ twice >> 32;
            g[c] = twice ^ twice >> 21;
        }
        total += f[0] * (g[1] - g[2]) + f[1] * (g[2] - g[0]) + f[2] * (g[0] - g[1]);
    }
    return total == 0;
}

// The integral of the winding number, which is the volume of a simple mesh that faces outwards; and its
// *reach*, about the greatest distance from the first corner to another. The volume is not finite if any
// corner is not.
//
// The faces visit the vertices in no order, so those of the `next` mesh are fetched meanwhile.
inline std::array<double, 2> volume_and_reach(const Mesh& mesh, const Mesh& next) {
    const Vector origin = mesh.corners(0)[0];
    double volume = 0, square = 0;
    for (std::size_t start = 0; start < mesh.n_faces; start += 16) {
        if (start / 2 + 8 <= next.n_vertices) prefetch(next.vertices + start / 2, 8);
        double sum = 0;
        for (std::size_t k = start, stop = lesser(start + 16, mesh.n_faces); k < stop; ++k) {
            const auto [i, j, l] = mesh.faces[k];  // and the prism that stands under it
            const Vector &a = mesh.vertices[i], &b = mesh.vertices[j], &c = mesh.vertices[l];
            const double base = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
            sum += base * (a.z + b.z + (c.z - 3 * origin.z));
        }
        volume += sum;
    }
    for (std::size_t k = 0; k < mesh.n_faces; k += k < 256 ? 1 : 16) {
        const Vector offset = mesh.corners(k)[0] - origin;
        square = greater(square, dot(offset, offset));
    }
    return {volume / 6, std::sqrt(square)};
}

// The centre of some of the vertices of n meshes, and then the three rows of their scatter matrix.
inline std::array<Vector, 4> moments(const Mesh* meshes, std::size_t n) {
    constexpr std::size_t some = 256;  // of each mesh
    const Vector origin = meshes[0].vertices[0];
    Vector sum{}, x{}, y{}, z{};
    double count = 0;
    for (const Mesh* mesh = meshes; mesh < meshes + n; ++mesh)
        for (std::size_t k = 0; k < mesh->n_vertices; k += mesh->n_vertices / some + 1) {
            const Vector p = mesh->vertices[k] - origin;
            sum = sum + p, x = x + p.x * p, y = y + p.y * p, z = z + p.z * p, ++count;
        }
    const Vector mean = 1 / count * sum;
    return {origin + mean, x - mean.x * sum, y - mean.y * sum, z - mean.z * sum};
}

}  // namespace shapebench
