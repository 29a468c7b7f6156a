// Points in space, and the triangle meshes that they make.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "common/numbers.hpp"

namespace shapebench {

struct Vector {
    double x, y, z;
};

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(double k, Vector a) { return {k * a.x, k * a.y, k * a.z}; }
inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector cross(Vector a, Vector b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Vector lowest(Vector a, Vector b) { return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)}; }
inline Vector highest(Vector a, Vector b) {
    return {greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

using Face = std::array<std::int32_t, 3>;

// It does not own its arrays.
struct Mesh {
    const Vector* vertices;
    const Face* faces;
    std::size_t n_faces, n_vertices;

    std::array<Vector, 3> corners(std::size_t k) const {
        return {vertices[faces[k][0]], vertices[faces[k][1]], vertices[faces[k][2]]};
    }
};

}  // namespace shapebench
