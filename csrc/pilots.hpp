// A few shapes that stand for their sets while a raster is planned.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "point.hpp"

namespace shapebench {

// A vertex is seen at matrix × (vertex - origin). The matrix is stored by rows.
struct View {
    Point origin;
    std::array<double, 4> matrix;

    Point operator()(Point vertex) const {
        const Point p = vertex - origin;
        return {matrix[0] * p.x + matrix[1] * p.y, matrix[2] * p.x + matrix[3] * p.y};
    }
    View turned(const double* turn) const {
        View view = *this;
        for (int k = 0; k < 4; ++k)
            view.matrix[k] = turn[k & 2] * matrix[k & 1] + turn[k | 1] * matrix[k | 2];
        return view;
    }
};

// None may be NaN.
inline double median(std::vector<double> values) {
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
}

// The view in which the shapes are round on average, and a typical one has a radius of about 1. None if they
// are all but lines, or not finite.
inline std::optional<View> rounding_view(const std::vector<Polygon>& shapes) {
    constexpr std::size_t count = 64;
    constexpr double thinnest = 1e-6;  // below this, rounding in the view itself would matter
    std::vector<Point> centres;
    std::vector<double> sizes;
    double xx = 0, xy = 0, yy = 0;
    for (const Polygon shape : shapes) {
        Point points[count], centre{0, 0};
        for (std::size_t k = 0; k < count; ++k) {
            points[k] = shape.points[k * shape.size / count];
            centre = {centre.x + points[k].x / count, centre.y + points[k].y / count};
        }
        double size = 0;
        for (Point& p : points) p = p - centre, size = std::max({size, std::abs(p.x), std::abs(p.y)});
        for (const Point p : points) {
            const double x = p.x / (size > 0 ? size : 1), y = p.y / (size > 0 ? size : 1);
            xx += x * x, xy += x * y, yy += y * y;
        }
        centres.push_back(centre), sizes.push_back(size);
    }
    const double n = double(count * shapes.size()), rest = yy - xy * xy / xx;  // a Cholesky factor
    if (!(xx * rest > std::pow(thinnest * (xx + yy), 2))) return std::nullopt;
    const double size = median(sizes), sx = std::sqrt(n / 2 / xx) / size, sy = std::sqrt(n / 2 / rest) / size;
    if (!(1e-290 < size && size < 1e290)) return std::nullopt;
    return View{centres[std::find(sizes.begin(), sizes.end(), size) - sizes.begin()],
                {sx, 0, -xy / xx * sy, sy}};
}

}  // namespace shapebench
