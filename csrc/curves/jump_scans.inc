// The loop over a group's strips that risk.hpp needs. The compiler vectorises it across the shapes.

struct JumpScans {
    static void add_jumps(const StripRows& strips, Jumps& out) {
        constexpr int n = StripRows::shapes;
        using Word = std::uint16_t;
        const std::ptrdiff_t item_size = 2 * strips.lanes;
        Jumps sums;
        std::uint32_t spans[n] = {};
        float last_length[n] = {};
        // The grid is taken to have an empty row below its first and above its last.
        for (int row = 0; row <= strips.rows; ++row) {
            const int below = std::max(row - 1, 0), above = std::min(row + 1, strips.rows);
            const std::int64_t last_first = strips.offsets[below], first = strips.offsets[row],
                               end = strips.offsets[above];
            if (last_first == end) continue;
            const int height = strips.heights[above - 1], last_height = strips.heights[below];
            const float scale = 1.0f / height, last_scale = 1.0f / last_height;
            float length[n] = {}, shared[n] = {};
            for (std::int64_t item = first; item < end; ++item) {
                const Word *left = strips.items + item * item_size, *right = left + strips.lanes;
                float low[n], high[n];
                for (int k = 0; k < n; ++k) spans[k] += left[k] < right[k];
                for (int k = 0; k < n; ++k) {
                    low[k] = left[k] * scale, high[k] = right[k] * scale;
                    length[k] += greater(high[k], low[k]) - low[k];
                }
                for (std::int64_t other = last_first; other < first; ++other) {
                    const Word *hull = strips.hulls + 2 * item, *last_hull = strips.hulls + 2 * other;
                    if (hull[0] * last_height >= last_hull[1] * height ||
                        last_hull[0] * height >= hull[1] * last_height)
                        continue;
                    const Word* ends = strips.items + other * item_size;
                    for (int k = 0; k < n; ++k) {
                        const float from = greater(low[k], ends[k] * last_scale),
                                    to = lesser(high[k], ends[strips.lanes + k] * last_scale);
                        shared[k] += greater(to, from) - from;
                    }
                }
            }
            const float taller = float(std::max(height, last_height));
            for (int k = 0; k < n; ++k) {
                const float jump = length[k] + last_length[k] - 2 * shared[k], area = jump * taller;
                sums.total[k] += jump, sums.cubes[k] += area * area * area;
                last_length[k] = length[k];
            }
        }
        std::copy_n(spans, n, sums.spans);
        out = sums;
    }
};
