// Reducing a polygon that repeats its vertices, but for rounding, to its corners.
//
// Landmarks that are bunched on a few points make hundreds of repeats, and between the bunches the spline is
// straight, with spikes that go out and back. These edges have no area between them, yet they cross each
// other thousands of times.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "point.hpp"

namespace shapebench {

// It looks at a few places only.
inline bool has_repeats(Polygon polygon) {
    constexpr double rounding = 1e-14;
    bool any = false;
    for (std::size_t k = 1; k < polygon.size; k += polygon.size / 7 + 1) {
        const Point p = polygon.points[k], step = p - polygon.points[k - 1];
        any |= std::abs(step.x) + std::abs(step.y) <= rounding * (std::abs(p.x) + std::abs(p.y));
    }
    return any;
}

// The polygon itself if it has no repeats. Otherwise a copy in `room`, without the vertices that lie in line
// with their neighbours. That moves its boundary by about 1e-12 of its box, at most.
inline Polygon without_repeats(Polygon polygon, std::vector<Point>& room) {
    if (!has_repeats(polygon) || !polygon.finite()) return polygon;
    const Box box = polygon.box();
    const Point scale{1 / (box.high.x - box.low.x), 1 / (box.high.y - box.low.y)};
    if (!std::isnormal(scale.x) || !std::isnormal(scale.y)) return polygon;
    const auto in_line = [&](Point before, Point p, Point after) {
        const Point u{(p.x - before.x) * scale.x, (p.y - before.y) * scale.y};
        const Point v{(after.x - p.x) * scale.x, (after.y - p.y) * scale.y};
        const double own = std::abs(u.x) + std::abs(u.y), other = std::abs(v.x) + std::abs(v.y);
        return std::abs(cross(u, v)) <= 1e-12 * (own + other);
    };
    room.resize(polygon.size);
    Point *first = room.data(), *end = first;
    for (std::size_t k = 0; k < polygon.size; ++k) {
        while (end - first >= 2 && in_line(end[-2], end[-1], polygon.points[k])) --end;
        *end++ = polygon.points[k];
    }
    while (end - first > 3) {  // where it closes
        if (in_line(end[-2], end[-1], first[0])) --end;
        else if (in_line(end[-1], first[0], first[1])) ++first;
        else break;
    }
    return end - first < 3 ? polygon : Polygon{first, std::size_t(end - first)};
}

}  // namespace shapebench
