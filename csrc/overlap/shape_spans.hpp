// The same spans laid out shape by shape, so that any one pair can be measured.
//
// Here the lanes of a vector are rows. The rows go in *chunks* of 32, and a shape's *layer* holds one span of
// each row of a chunk: 32 left ends, then 32 right ends.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/numbers.hpp"
#include "common/prefetch.hpp"
#include "scans.hpp"
#include "span_groups.hpp"

namespace shapebench {

class ShapeSpans {
public:
    // How many words the layers can take.
    static std::size_t room(const SpanGroups& spans) {
        std::size_t layers = 0;
        for (int first = 0; first < spans.n; first += at_once) layers += most_layers(spans, first);
        return (layers * at_once + 1) * layer_size;
    }

    ShapeSpans(const SpanGroups& spans, Word* room)
        : chunks_((spans.rows + at_once - 1) / at_once),
          layers_(room),
          areas_(spans.areas, spans.areas + spans.n),
          starts_(std::size_t(spans.n + at_once) * (chunks_ + 1)) {
        std::uint32_t used = 0;
        for (int first = 0; first < spans.n; first += at_once) {
            std::uint32_t next[at_once];
            const int most = most_layers(spans, first);
            for (std::uint32_t& own : next) own = used, used += most;
            for (int chunk = 0; chunk <= chunks_; ++chunk) {
                for (int k = 0; k < at_once; ++k) starts_[place(first + k) + chunk] = next[k];
                const int row = chunk * at_once, rows = lesser(at_once, spans.rows - row);
                for (int slot = 0, n = slots(spans, first, row); slot < n; ++slot)
                    with_scans([&](auto s) { s.add_layers(spans.from(first), row, rows, slot, room, next); });
            }
        }
    }

    int size() const { return int(areas_.size()); }
    int chunks() const { return chunks_; }

    void expect_starts(int shape) const { prefetch(&starts_[place(shape)], 1), prefetch(&areas_[shape], 1); }
    void expect(int shape) const {
        const std::size_t first = starts_[place(shape)], end = starts_[place(shape) + chunks_];
        prefetch(layers_ + first * layer_size, lesser<std::size_t>(end - first, 16) * layer_size);
    }

    // The Jaccard distance of shape i to shape j of `other`, in 65535ths. Without any area it is 1.
    Word distance(int i, const ShapeSpans& other, int j) const {
        const std::int64_t both = with_scans([&](auto scans) {
            return scans.overlap(layers_, &starts_[place(i)], other.layers_, &other.starts_[place(j)],
                                 chunks_);
        });
        const std::int64_t either = greater<std::int64_t>(areas_[i] - both + other.areas_[j], 1);
        return Word(65535.5 - 65535.0 * both / either);
    }

private:
    std::size_t place(int shape) const { return std::size_t(shape) * (chunks_ + 1); }

    // The most items in any row of the chunk that begins at `row`.
    static int slots(const SpanGroups& spans, int first, int row) {
        const std::int64_t* offsets = spans.from(first).offsets;
        std::int64_t most = 0;
        for (const int end = lesser(row + at_once, spans.rows); row < end; ++row)
            most = greater(most, offsets[row + 1] - offsets[row]);
        return int(most);
    }

    static int most_layers(const SpanGroups& spans, int first) {
        int layers = 0;
        for (int row = 0; row < spans.rows; row += at_once) layers += slots(spans, first, row);
        return layers;
    }

    const int chunks_;
    const Word* layers_;
    std::vector<std::int32_t> areas_;
    std::vector<std::uint32_t> starts_;  // each shape's first layer in each chunk, and one past its last
};

}  // namespace shapebench
