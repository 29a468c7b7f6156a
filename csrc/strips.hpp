// How a few pilot shapes would fare on a raster of strips, for choosing its direction and pitch.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "point.hpp"

namespace shapebench {

// A boundary falls into pieces, one for each visit to a strip. Overlaps go wrong on the wide ones.
class StripTrial {
public:
    struct Shape {
        double width_cubes;  // Σ (∫ |dx| along a piece)³
        double area;         // signed, counting each winding
    };

    // `matrix` takes a vertex, less `origin`, to where the strips are of height 1.
    Shape add(Polygon polygon, Point origin, const double* matrix) {
        const auto view = [&](std::size_t k) {
            const Point p = polygon.points[k] - origin;
            const double y = matrix[2] * p.x + matrix[3] * p.y + rows / 2;
            return Point{matrix[0] * p.x + matrix[1] * p.y, y > 0 ? std::min(y, rows - 1.0) : 0};
        };
        std::array<int, rows> change{};
        Shape shape{0, 0};
        Point from = view(polygon.size - 1);
        double width = 0;
        for (std::size_t k = 0; k < polygon.size; ++k) {
            const Point to = view(k), d = to - from;
            const int level = int(from.y), next = int(to.y);
            shape.area += (from.x + to.x) * d.y / 2;
            if (next == level) {
                width += std::abs(d.x);
            } else {
                const double slope = std::abs(d.x / d.y), whole = std::abs(next - level) - 1;
                const double head = std::abs(level + (next > level) - from.y) * slope;
                shape.width_cubes += cube(width + head) + whole * cube(slope);
                width = std::abs(d.x) - head - whole * slope;
                ++change[std::min(level, next)], --change[std::max(level, next)];
            }
            from = to;
        }
        shape.width_cubes += cube(width);
        for (int row = 0, crossings = 0; row < rows; ++row)
            most_spans_[row] = std::max(most_spans_[row], (crossings += change[row]) / 2);
        return shape;
    }

    // About how many pairs of spans the matrix kernel would take for one pair of shapes.
    double work() const {
        double sum = 0;
        for (const int spans : most_spans_) sum += spans > 1 ? spans * std::sqrt(spans) : spans;
        return sum;
    }

private:
    static constexpr int rows = 512;  // a shape beyond them is flattened against the first or the last
    static double cube(double x) { return x * x * x; }

    std::array<int, rows> most_spans_{};
};

}  // namespace shapebench
