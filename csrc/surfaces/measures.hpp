// Sums over a mesh's faces.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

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
// *reach*, about the greatest distance from the first corner to another.
inline std::array<double, 2> volume_and_reach(const Mesh& mesh) {
    const Vector origin = mesh.corners(0)[0];
    double volume = 0, square = 0;
    for (std::size_t k = 0; k < mesh.n_faces; ++k) {
        const auto [a, b, c] = mesh.corners(k);
        volume += dot(cross(b - a, c - a), a - origin);
        if (k < 256 || k % 16 == 0) square = greater(square, dot(a - origin, a - origin));
    }
    return {volume / 6, std::sqrt(square)};
}

}  // namespace shapebench
