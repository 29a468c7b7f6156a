// The nearest point of a polyline.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "point.hpp"

namespace shapebench {

// For each query: the arc-length fraction of the nearest point of `path`, and the distance to it.
// Runs of segments are skipped by their boxes, starting from the run that served the previous query.
inline void project(const Point* path, std::size_t n_path, const Point* queries, std::size_t n_queries,
                    double* positions, double* distances) {
    constexpr std::size_t run = 16;
    const std::size_t segments = n_path - 1, runs = (segments + run - 1) / run;
    std::vector<double> length(n_path, 0.0);
    std::vector<Box> boxes(runs);
    for (std::size_t k = 0; k < segments; ++k) {
        const Point d = path[k + 1] - path[k];
        length[k + 1] = length[k] + std::sqrt(dot(d, d));
        boxes[k / run].add(path[k]);
        boxes[k / run].add(path[k + 1]);
    }
    std::size_t first = 0;
    for (std::size_t q = 0; q < n_queries; ++q) {
        const Point p = queries[q];
        double best = std::numeric_limits<double>::infinity(), along = 0;
        for (std::size_t step = 0, r = first; step < runs; ++step, r = r + 1 == runs ? 0 : r + 1) {
            if (boxes[r].squared_distance(p) >= best) continue;
            for (std::size_t k = r * run; k < std::min((r + 1) * run, segments); ++k) {
                const Point d = path[k + 1] - path[k], v = p - path[k];
                const double t = dot(d, d) > 0 ? std::clamp(dot(v, d) / dot(d, d), 0.0, 1.0) : 0.0;
                const Point miss{v.x - t * d.x, v.y - t * d.y};
                if (dot(miss, miss) < best) {
                    best = dot(miss, miss);
                    along = length[k] + t * (length[k + 1] - length[k]);
                    first = r;
                }
            }
        }
        positions[q] = length.back() > 0 ? along / length.back() : 0.0;
        distances[q] = std::sqrt(best);
    }
}

}  // namespace shapebench
