// The most that a raster can be wrong by for each shape, as a share of its area: see jaccard/sketch.py.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace shapebench {

// `travel` and `area` are in cells. A negative travel marks a shape that did not fit the grid.
inline double exposure(float travel, std::int32_t area) {
    return travel >= 0 ? double(travel / 2 + 1) / std::max(area, 1) : std::numeric_limits<double>::infinity();
}

// The upper median and the greatest.
inline std::pair<double, double> usual_and_worst(std::vector<double> values) {
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return {*middle, *std::max_element(middle, values.end())};
}

}  // namespace shapebench
