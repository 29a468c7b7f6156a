// The measures of a polygon that bound its error on a raster. docs/accuracy.md derives the bound.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "pilots.hpp"
#include "point.hpp"

namespace shapebench {

// x is along the scanlines. A slope is dx/dy, clipped to ±steepest. A chain only rises or only falls.
struct Roughness {
    Box box;
    double flat = 0;     // the |dx| that clipping leaves out
    double bending = 0;  // the total change of slope, each chain starting and ending at zero
    double chains = 0;
    double dx = 0, dy = 0;  // total |dx| and |dy|
    double area = 0;        // signed, counting each winding
};

inline Roughness roughness(Polygon polygon, const View& view, double steepest) {
    Roughness r;
    const Point last = view(polygon.points[polygon.size - 1]);
    Point from = last;
    double direction = 1, slope = 0;
    bool started = false;
    for (std::size_t k = 0; k < polygon.size; ++k) {
        const Point to = view(polygon.points[k]), d = to - from;
        r.box.add(to);
        r.area += (from.x + to.x - 2 * last.x) * d.y / 2;
        from = to;
        if (d.x == 0 && d.y == 0) continue;
        if (!started || d.y * direction < 0) {  // a level edge continues its chain
            r.bending += std::abs(slope), r.chains += 1;
            slope = 0, direction = d.y < 0 ? -1 : 1, started = true;
        }
        const double next = direction * std::clamp(d.x / std::abs(d.y), -steepest, steepest);
        r.bending += std::abs(next - slope), slope = next;
        r.flat += std::max(std::abs(d.x) - steepest * std::abs(d.y), 0.0);
        r.dx += std::abs(d.x), r.dy += std::abs(d.y);
    }
    r.bending += std::abs(slope);
    return r;
}

}  // namespace shapebench
