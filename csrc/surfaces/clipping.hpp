// The part of a closed mesh that lies within some planes. Winding numbers there do not change.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "vector.hpp"

namespace shapebench {

using Triangle = std::array<Vector, 3>;

// The side of a plane on which `depth` is not negative.
struct HalfSpace {
    Vector origin, normal;
    double offset;

    double depth(Vector point) const { return dot(point - origin, normal) + offset; }
};

// Each face keeps its part within, and a fan of triangles in the plane closes the cut. Neighbours share no
// vertices, but the ends of their common edge are the same to the bit, which is all that rays need.
inline std::vector<Triangle> clip(const std::vector<Triangle>& faces, const HalfSpace& side) {
    std::vector<Triangle> kept;
    std::optional<Vector> hub;
    for (Triangle face : faces) {
        const auto within = [&](Vector corner) { return side.depth(corner) >= 0; };
        const auto count = std::count_if(face.begin(), face.end(), within);
        if (count == 3) kept.push_back(face);
        if (count == 3 || count == 0) continue;
        while (!within(face[0]) || within(face[2])) face = {face[1], face[2], face[0]};
        const auto cut = [&](Vector inner, Vector outer) {
            return inner + side.depth(inner) / (side.depth(inner) - side.depth(outer)) * (outer - inner);
        };
        const Vector leaves = cut(face[count - 1], face[count]), enters = cut(face[0], face[2]);
        if (count == 2) kept.push_back({face[0], face[1], leaves});
        kept.push_back({face[0], leaves, enters});
        if (hub) kept.push_back({enters, leaves, *hub});
        hub = hub.value_or(enters);
    }
    return kept;
}

// None if the mesh lies wholly within. If nothing is left, a face with no area stands for it.
inline std::optional<std::vector<Triangle>> clip(const Mesh& mesh, const std::vector<HalfSpace>& sides) {
    std::optional<std::vector<Triangle>> faces;
    for (const HalfSpace& side : sides) {
        const auto within = [&](Vector vertex) { return side.depth(vertex) >= 0; };
        if (std::all_of(mesh.vertices, mesh.vertices + mesh.n_vertices, within)) continue;
        if (!faces) {
            faces.emplace();
            for (std::size_t k = 0; k < mesh.n_faces; ++k) faces->push_back(mesh.corners(k));
        }
        faces = clip(*faces, side);
    }
    if (faces && faces->empty()) faces->push_back({sides[0].origin, sides[0].origin, sides[0].origin});
    return faces;
}

}  // namespace shapebench
