// Points, boxes and polygons in the plane.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace shapebench {

struct Point {
    double x, y;
};

inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline bool operator==(Point a, Point b) { return a.x == b.x && a.y == b.y; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

struct Box {
    static constexpr double huge = std::numeric_limits<double>::infinity();
    Point low{huge, huge}, high{-huge, -huge};

    void add(Point p) {
        low = {std::min(low.x, p.x), std::min(low.y, p.y)};
        high = {std::max(high.x, p.x), std::max(high.y, p.y)};
    }
    Box joined(const Box& other) const {
        Box box = *this;
        box.add(other.low), box.add(other.high);
        return box;
    }
    // With `share` of its size added on each side.
    Box grown(double share) const {
        const Point room{share * (high.x - low.x), share * (high.y - low.y)};
        return {low - room, {high.x + room.x, high.y + room.y}};
    }
    bool holds(const Box& other) const {
        return low.x < other.low.x && low.y < other.low.y && other.high.x < high.x && other.high.y < high.y;
    }
    Point centre() const { return {low.x / 2 + high.x / 2, low.y / 2 + high.y / 2}; }
    bool touches(const Box& other) const {
        return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y &&
               other.low.y <= high.y;
    }
    bool overlaps(const Box& other) const {
        return std::max(low.x, other.low.x) < std::min(high.x, other.high.x) &&
               std::max(low.y, other.low.y) < std::min(high.y, other.high.y);
    }
    double squared_distance(Point p) const {
        const Point d{std::max({low.x - p.x, p.x - high.x, 0.0}), std::max({low.y - p.y, p.y - high.y, 0.0})};
        return dot(d, d);
    }
};

struct Polygon {
    const Point* points;
    std::size_t size;

    bool finite() const {
        return std::all_of(points, points + size,
                           [](Point p) { return std::isfinite(p.x) && std::isfinite(p.y); });
    }
    Box box() const {
        Box box, other;  // two, so that each comparison need not wait for the last
        for (std::size_t k = 0; k < (size + 1) / 2; ++k) box.add(points[k]), other.add(points[size - 1 - k]);
        return box.joined(other);
    }

    // Whether it lies on a diagonal of its box, but for the rounding of its coordinates. It then has no area.
    bool is_straight(const Box& own) const {
        const Point centre = own.centre(), scale{1 / (own.high.x - own.low.x), 1 / (own.high.y - own.low.y)};
        const double rounding = 4e-15 * (1 + std::abs(centre.x * scale.x) + std::abs(centre.y * scale.y));
        const auto on_diagonal = [&](double sign) {
            return std::all_of(points, points + size, [&](Point p) {
                const double off = (p.x - centre.x) * scale.x + sign * (p.y - centre.y) * scale.y;
                return std::abs(off) < std::min(rounding, 1e-10);
            });
        };
        return on_diagonal(1) || on_diagonal(-1);
    }
};

// From the areas in both and in either of two polygons, as shares of the pair's box. Polygons that share no
// area, and so those that have none, are at distance 1.
inline double jaccard_distance(double both, double either) {
    constexpr double no_area = 1e-13;  // what rounding can make of a straight line
    return either > no_area ? std::clamp(1.0 - both / either, 0.0, 1.0) : 1.0;
}

}  // namespace shapebench
