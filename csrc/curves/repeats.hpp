// Dropping the vertices that repeat the one before them, but for rounding.
//
// Landmarks that are bunched on a few points make hundreds of those. Their edges have no area between them,
// yet they cross each other thousands of times.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "point.hpp"

namespace shapebench {

// The polygon itself, if a look at a few places finds no repeat; or else a copy in `room`.
inline Polygon without_repeats(Polygon polygon, std::vector<Point>& room) {
    constexpr double rounding = 1e-14, of_size = 1e-12;
    bool any = false;
    for (std::size_t k = 1; k < polygon.size; k += polygon.size / 7 + 1) {
        const Point p = polygon.points[k], step = p - polygon.points[k - 1];
        any |= std::abs(step.x) + std::abs(step.y) <= rounding * (std::abs(p.x) + std::abs(p.y));
    }
    if (!any) return polygon;
    const Box box = polygon.box();
    const Point near{of_size * (box.high.x - box.low.x), of_size * (box.high.y - box.low.y)};
    room.assign(1, polygon.points[0]);
    for (std::size_t k = 1; k < polygon.size; ++k) {
        const Point step = polygon.points[k] - room.back();
        if (!(std::abs(step.x) <= near.x && std::abs(step.y) <= near.y)) room.push_back(polygon.points[k]);
    }
    return room.size() < 3 ? polygon : Polygon{room.data(), room.size()};
}

}  // namespace shapebench
