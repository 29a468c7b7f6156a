// A shape's *risk*: about the most area that its strips can get wrong against another shape.
//
// Strips misplace area where a boundary runs level, and there the shape's spans jump from one strip to the
// next. The *jump* is the length that only one of the two strips covers; times a strip's height, it is the
// area at stake. Another boundary passes through few of these places, so the largest jumps count most: the
// risk starts as their 3-norm. Two errors that no jump shows are added to it in full:
//
// - Detail finer than a strip, such as the teeth of a comb. It shows as travel, ∮ |dx|, beyond the jumps.
//   Where a boundary runs through its own region, as half of a scribble does, it makes no jump and no error.
//   The spans that it parts there have been merged, and each is allowed as much travel as one that stays.
// - The rounding of each span's ends, which is what ruins a thin upright bar.
//
// This is an estimate and not a bound; the allowance that is set against it is fitted (overlap/risk.py).
// All lengths and areas are in the grid's steps and cells.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "scans.hpp"
#include "strip_rows.hpp"

namespace shapebench {

// The risks of the `n` shapes of one group, which lie in `rows`. A negative travel marks a shape that did not
// fit the grid. Each had `unmerged` spans; that is 0 if none were merged.
inline void assess_risks(const StripRows& rows, const float* travel, const std::int32_t* unmerged, int n,
                         float* risks) {
    constexpr float hidden_share = 0.5f;  // of travel: a quarter of it, times a strip of middling height
    Jumps jumps;
    with_scans([&](auto scans) { scans.add_jumps(rows, jumps); });
    for (int k = 0; k < n; ++k) {
        const float shown = jumps.total[k] * std::max(unmerged[k] / std::max(jumps.spans[k], 1.0f), 1.0f);
        const float hidden = std::max(travel[k] - shown, 0.0f);
        risks[k] = travel[k] < 0 ? std::numeric_limits<float>::infinity()
                                 : std::cbrt(jumps.cubes[k]) + hidden_share * hidden + jumps.spans[k] + 1;
    }
}

}  // namespace shapebench
