// The grid that polygons are rasterised on.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "point.hpp"
#include "view.hpp"

namespace shapebench {

// `levels` levels that are `pitch` high, each of `width` steps of `step`, from `corner` of `view`. Its *rows*
// are either the scanlines between the levels, or strips of one to four levels.
struct ScanGrid {
    // The rasteriser packs a span's end into 31 bits: its row, its direction and a 16-bit x.
    static constexpr int max_levels = 16384, max_width = 65534;
    static constexpr int max_slots = 128, max_slots_in_all = 1 << 19;  // of a scanline, and of all of them
    static constexpr int tallest = 4;                                  // levels in one strip

    View view;
    Point corner;
    double pitch, step;
    int levels, width;
    int slots;  // the most spans that a shape may have in one row
    bool strips;
    std::vector<std::int32_t> row_of;  // each level's row

    // A grid that holds `box`, as fine as asked or else as fine as can be, for shapes of up to so many
    // `chains`. It has strips if `height_at` is given, which says how many levels one should have at each y.
    ScanGrid(const View& frame, Box box, double wanted_pitch, double wanted_step, double chains,
             const std::function<int(double)>& height_at = {})
        : view(frame), strips(height_at) {
        // These bound the rasteriser's scratch memory.
        const int most_slots = strips ? 48 : max_slots, most_in_all = strips ? 1 << 17 : max_slots_in_all;
        const Point span = box.high - box.low;
        // In a strip an end is x times the strip's height, so the tallest strip limits the width.
        pitch = std::max(wanted_pitch, span.y / (max_levels - 3));
        step = std::max(wanted_step, span.x / (max_width / (strips ? tallest : 1) - 5));
        levels = int(std::ceil(span.y / pitch)) + 2, width = int(std::ceil(span.x / step)) + 4;
        slots = int(std::min<double>(chains / 2 + 1, std::min(most_slots, most_in_all / levels)));
        corner = box.low - Point{2 * step, 0.618 * pitch};  // so that no line passes along the box's side
        // A level is a whole number of twelfths of its row, whether that row is 1, 2, 3 or 4 levels high.
        for (int level = 0, twelfths = 0; level < levels; ++level) {
            row_of.push_back(twelfths / 12);
            twelfths += strips ? 12 / height_at(corner.y + pitch * level) : 12;
        }
    }

    int rows() const { return row_of.back() + 1; }

    // Each row's, in levels.
    std::vector<int> heights() const {
        std::vector<int> found(rows());
        for (const int row : row_of) ++found[row];
        return found;
    }

    // From a vertex to steps and levels: an origin, then for x and for y two factors and an offset.
    std::array<double, 8> frame() const {
        const auto [xx, xy, yx, yy] = view.matrix;
        return {view.origin.x,    view.origin.y, xx / step,  xy / step,
                -corner.x / step, yx / pitch,    yy / pitch, -corner.y / pitch};
    }
};

}  // namespace shapebench
