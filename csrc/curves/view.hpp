// The frame in which polygons are rasterised. An affine map changes no Jaccard distance, so the frame can be
// chosen to make the least work. That is done on *pilots*: a few shapes that stand for their sets.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "point.hpp"

namespace shapebench {

// A vertex is seen at matrix × (vertex - origin). The matrix is stored by rows. Scanlines run along x.
struct View {
    Point origin;
    std::array<double, 4> matrix;

    Point operator()(Point vertex) const {
        const Point p = vertex - origin;
        return {matrix[0] * p.x + matrix[1] * p.y, matrix[2] * p.x + matrix[3] * p.y};
    }

    // The k-th of `count` directions over half a circle. They are offset by a golden share of their spacing,
    // so that none lies along an axis or a diagonal, where drawn shapes have long edges.
    View turned(int k, int count) const {
        const double angle = (k + 0.381966) * std::acos(-1.0) / count, c = std::cos(angle),
                     s = std::sin(angle);
        const auto [xx, xy, yx, yy] = matrix;
        return {origin, {c * xx + s * yx, c * xy + s * yy, c * yx - s * xx, c * yy - s * xy}};
    }

    // With scanlines exactly along the given x axis (0) or y axis (1), which suits outlines of pixels. Of a
    // whitening view, it keeps the determinant.
    View along_axis(int axis) const {
        const double sx = matrix[0], sy = matrix[3];
        return axis == 0 ? View{origin, {sx, 0, 0, sy}} : View{origin, {0, sy, -sx, 0}};
    }
};

// None may be NaN.
inline double median(std::vector<double> values) {
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
}

// The view in which the shapes' vertices have the same variance in every direction, and a typical shape has a
// radius of about 1. None if the shapes are not finite, or are `thinnest` of their length or less. The view's
// own rounding is about 1e-16 over that thickness.
inline std::optional<View> whitening_view(const std::vector<Polygon>& shapes, double thinnest = 1e-6) {
    constexpr std::size_t count = 64;
    std::vector<Point> centres, all(count * shapes.size());
    std::vector<double> sizes;
    double xx = 0, xy = 0, yy = 0, rest = 0;
    for (const Polygon shape : shapes) {
        Point *points = &all[count * sizes.size()], centre{0, 0};
        for (std::size_t k = 0; k < count; ++k) {
            points[k] = shape.points[k * shape.size / count];
            centre = {centre.x + points[k].x / count, centre.y + points[k].y / count};
        }
        double size = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const Point p = points[k] = points[k] - centre;
            size = std::max({size, std::abs(p.x), std::abs(p.y)});
        }
        for (std::size_t k = 0; k < count && size > 0; ++k) {
            const Point p = points[k] = {points[k].x / size, points[k].y / size};
            xx += p.x * p.x, xy += p.x * p.y, yy += p.y * p.y;
        }
        centres.push_back(centre), sizes.push_back(size);
    }
    // A Cholesky factor. As yy - xy² / xx, it would cancel for thin shapes.
    for (const Point p : all) rest += (p.y - xy / xx * p.x) * (p.y - xy / xx * p.x);
    if (!(xx * rest > std::pow(thinnest * (xx + yy), 2))) return std::nullopt;
    const double n = double(all.size());
    const double size = median(sizes), sx = std::sqrt(n / 2 / xx) / size, sy = std::sqrt(n / 2 / rest) / size;
    if (!(1e-290 < size && size < 1e290)) return std::nullopt;
    return View{centres[std::find(sizes.begin(), sizes.end(), size) - sizes.begin()],
                {sx, 0, -xy / xx * sy, sy}};
}

}  // namespace shapebench
