// The part of a polygon that lies on a grid (Sutherland and Hodgman). Winding numbers there do not change.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "point.hpp"
#include "scan_grid.hpp"

namespace shapebench {

// Appends its vertices to `out`, and says whether anything was cut off. If all was, three equal ones stand
// for it.
inline bool clip_to_grid(Polygon polygon, const ScanGrid& grid, std::vector<Point>& out) {
    const Point size{grid.width * grid.step, grid.levels * grid.pitch}, inset{grid.step, 0.3 * grid.pitch};
    const auto depths = [&](Point vertex) {  // within each side; positive inside
        const Point p = grid.view(vertex) - grid.corner;
        return std::array{p.x - inset.x, p.y - inset.y, size.x - inset.x - p.x, size.y - inset.y - p.y};
    };
    std::vector<Point> points(polygon.points, polygon.points + polygon.size), kept;
    const bool cut = !std::all_of(points.begin(), points.end(), [&](Point vertex) {
        const auto [left, bottom, right, top] = depths(vertex);
        return (left > 0) & (bottom > 0) & (right > 0) & (top > 0);
    });
    for (int side = 0; cut && side < 4; ++side, points.swap(kept)) {
        kept.clear();
        Point from = points.empty() ? Point{} : points.back();
        for (const Point to : points) {
            const double before = depths(from)[side], after = depths(to)[side];
            if ((before > 0) != (after > 0)) {  // from the inner end, which may be by far the more precise
                const Point inner = before > 0 ? from : to, along = (before > 0 ? to : from) - inner;
                const double share = std::max(before, after) / std::abs(before - after);
                kept.push_back({inner.x + share * along.x, inner.y + share * along.y});
            }
            if (after > 0) kept.push_back(to);
            from = to;
        }
    }
    if (points.size() < 3) points.assign(3, grid.view.origin);
    out.insert(out.end(), points.begin(), points.end());
    return cut;
}

}  // namespace shapebench
