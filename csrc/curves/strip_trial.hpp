// How pilot shapes would fare on strips in one direction: how large the errors, and how much the work.
//
// A boundary falls into *pieces*, one for each visit to a strip. Overlaps go wrong on the wide pieces, where
// the boundary is nearly level, and the variance of that error grows as the cube of a piece's width. So two
// profiles are measured over y: the sum of those cubes, and the work of the overlap kernel. Strips are then
// made thin where the cubes are large for the work, and tall elsewhere.
//
// The constants here only choose a first raster. The audit of the matching measures its real error, and asks
// for a finer one if need be, so a poor constant costs time and not accuracy.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "point.hpp"
#include "scan_grid.hpp"
#include "view.hpp"

namespace shapebench {

class StripTrial {
public:
    // The trial's own strips are all `pitch` high, and lie evenly about y = 0.
    static constexpr int rows = 512;
    static constexpr double pitch = 1.0 / 48;
    static constexpr double order = 1.6;  // the error goes as the pitch to this power
    static constexpr int tallest = ScanGrid::tallest;
    using Heights = std::array<std::uint8_t, rows>;

    StripTrial(const std::vector<Polygon>& shapes, const View& view) {
        pieces_.reserve(2 * most_vertices * shapes.size());
        std::vector<std::size_t> ends;
        std::vector<double> totals, areas, tops, bottoms;
        for (const Polygon shape : shapes) {
            const Box box = place(shape, view);
            const auto [total, area] = follow();
            ends.push_back(pieces_.size()), totals.push_back(total), areas.push_back(area);
            tops.push_back(box.high.y), bottoms.push_back(box.low.y);
        }
        const double most = 16 * median(totals);  // a stray shape must not decide
        for (std::size_t k = 0, shape = 0; k < pieces_.size(); ++k) {
            while (k == ends[shape]) ++shape;
            const Piece piece = pieces_[k];
            const double share =
                piece.cube * (totals[shape] > most ? most / totals[shape] : 1) / shapes.size();
            cubes_[piece.first] += share, cubes_[piece.last + 1] -= share;
        }
        double sum = 0;
        for (int row = 0; row < rows; ++row) {
            cubes_[row] = std::max(sum += cubes_[row], 0.0);
            work_[row] = spans_[row] > 1 ? spans_[row] * std::sqrt(spans_[row]) : spans_[row];
        }
        area_ = std::max(median(areas) * pitch, 0.01);
        // Other shapes have their level parts about as far from the pilots' as those are from each other.
        blur(1 + (deviation(tops) + deviation(bottoms)) / 3);
    }

    // For each of the trial's strips, how many times the thinnest strip's height the real ones should have.
    Heights choose_heights() const {
        // The least work for a given error has heights in proportion to (work / cubes)^0.22. A strip gains a
        // level where that is 1.7, 2.9 and 4.2 times its least value, which these ratios of cubes give.
        constexpr double steps[tallest - 1] = {11, 134, 645};
        Heights heights;
        double peak = 0;
        for (int row = 0; row < rows; ++row) peak = std::max(peak, need(row));
        for (int row = 0; row < rows; ++row) {
            heights[row] = 1;
            for (const double step : steps) heights[row] += need(row) * step < peak;
        }
        return heights;
    }

    // An entry's rms error if the thinnest strips are `pitch` high. The constants are fitted to the errors of
    // matched pairs, and are off by about a quarter.
    double noise(const Heights& heights) const {
        constexpr double factor = 0.0016, power = 0.38;
        double growth[tallest + 1], sum = 0;
        for (int height = 0; height <= tallest; ++height) growth[height] = std::pow(height, order / power);
        for (int row = 0; row < rows; ++row) sum += cubes_[row] * growth[heights[row]];
        return factor * std::pow(sum, power) / std::min(area_, std::pow(area_, 0.6));
    }

    // About how many pairs of spans the matrix kernel then takes for one pair of shapes.
    double work(const Heights& heights) const {
        double sum = 0;
        for (int row = 0; row < rows; ++row) sum += work_[row] / heights[row];
        return sum;
    }

private:
    static constexpr std::size_t most_vertices = 128;
    static constexpr double furthest = 1e6;

    struct Piece {
        int first, last;  // it stands for one piece in each of these strips
        double cube;      // of its width, ∫ |dx|
    };

    static double cube(double x) { return x * x * x; }
    static double within(double x, double low, double high) { return x > low ? std::min(x, high) : low; }
    static double deviation(std::vector<double> values) {
        const double middle = median(values);
        for (double& value : values) value = std::abs(value - middle);
        return median(values);
    }
    double need(int row) const { return cubes_[row] / std::max(work_[row], 1.0); }

    // Puts up to `most_vertices` of a shape in `points_`, with y counted in strips. A shape that lies beyond
    // the strips is moved to their middle.
    Box place(Polygon shape, const View& view) {
        const std::size_t step = (shape.size - 1) / most_vertices + 1;
        points_.resize((shape.size - 1) / step + 1);
        for (std::size_t k = 0; k < points_.size(); ++k) {
            const Point p = view(shape.points[k * step]);
            points_[k] = {within(p.x, -furthest, furthest),
                          within(p.y * (1 / pitch) + rows / 2, -furthest, furthest)};
        }
        const Box box = Polygon{points_.data(), points_.size()}.box();
        if (box.low.y < 0 || box.high.y > rows - 1)
            for (Point& p : points_) p.y = within(p.y - (box.low.y + box.high.y - rows) / 2, 0, rows - 1);
        return box;
    }

    // Lists the placed shape's pieces and counts its spans. Returns the sum of the cubes, and its area.
    std::array<double, 2> follow() {
        std::array<int, rows> change{};
        Point from = points_.back();
        double width = 0, total = 0, area = 0;
        int low = rows, high = 0;
        const auto add = [&](int first, int last, double piece) {
            pieces_.push_back({first, last, cube(piece)});
            total += cube(piece) * (last - first + 1);
        };
        for (const Point to : points_) {
            const Point d = to - from;
            const int level = int(from.y), next = int(to.y);
            area += (from.x + to.x) * d.y / 2;
            width += std::abs(d.x);
            if (next != level) {
                const int below = std::min(level, next), above = std::max(level, next);
                const double slope = std::abs(d.x / d.y),
                             past = std::abs(level + (next > level) - to.y) * slope;
                add(level, level, width - past);
                if (above - below > 1) add(below + 1, above - 1, slope);
                width = past - (above - below - 1) * slope;
                ++change[below], --change[above], low = std::min(low, below), high = std::max(high, above);
            }
            from = to;
        }
        add(int(from.y), int(from.y), width);
        for (int row = low, crossings = 0; row < high; ++row)
            spans_[row] = std::max(spans_[row], (crossings += change[row]) / 2);
        return {total, std::abs(area)};
    }

    // Smooths both profiles over about `reach` strips, with a kernel that falls off exponentially.
    void blur(double reach) {
        const double keep = std::exp(-1 / reach);
        for (int pass = 0; pass < 2; ++pass) {
            double cubes = 1e-30, work = 1e-30;  // the floor keeps subnormal numbers away
            for (int k = 0; k < rows; ++k) {
                const int row = pass ? rows - 1 - k : k;
                cubes_[row] = cubes = keep * cubes + ((1 - keep) * cubes_[row] + 1e-30);
                work_[row] = work = keep * work + ((1 - keep) * work_[row] + 1e-30);
            }
        }
    }

    std::vector<Point> points_;
    std::vector<Piece> pieces_;
    std::array<int, rows> spans_{};  // the most that any pilot has
    std::array<double, rows + 1> cubes_{}, work_{};
    double area_;
};

}  // namespace shapebench
