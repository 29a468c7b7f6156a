// Points on cubic splines, as weighted sums of each segment's four control points.
#pragma once

#include <cstddef>
#include <cstdint>

#include "point.hpp"
#include "scans.hpp"

namespace shapebench {

inline std::size_t spline_size(std::size_t m, std::size_t steps, bool closed) {
    return closed ? m * steps : (m - 1) * steps + 1;
}

// `weights` is steps × 4. An open curve has reflected phantom points, and ends on its last control point.
inline void spline(const Point* control, std::size_t m, const double* weights, std::size_t steps, bool closed,
                   Point* out) {
    const auto beyond = [](Point end, Point inner) {
        return Point{2 * end.x - inner.x, 2 * end.y - inner.y};
    };
    const bool inner =
        with_scans([&](auto scans) { return scans.inner_segments(control, m, weights, steps, out); });
    for (std::size_t k = 0; k < (closed ? m : m - 1); k = inner && k == 0 ? m - 2 : k + 1) {
        const Point b = control[k], c = control[k + 1 < m ? k + 1 : 0];
        const Point a = k > 0 ? control[k - 1] : closed ? control[m - 1] : beyond(b, c);
        const Point d = k + 2 < m ? control[k + 2] : closed ? control[k + 2 - m] : beyond(c, b);
        Point* to = out + k * steps;
        for (const double* w = weights; w < weights + 4 * steps; w += 4)
            *to++ = {w[0] * a.x + w[1] * b.x + w[2] * c.x + w[3] * d.x,
                     w[0] * a.y + w[1] * b.y + w[2] * c.y + w[3] * d.y};
    }
    if (!closed) out[(m - 1) * steps] = control[m - 1];
}

// The same for the rasteriser, which calls it by address, with 64-bit arguments. Returns the size.
inline std::int64_t spline_for_kernel(const Point* control, std::int64_t m, const double* weights,
                                      std::int64_t steps, std::int64_t closed, Point* out) {
    spline(control, m, weights, steps, closed, out);
    return spline_size(m, steps, closed);
}

}  // namespace shapebench
