// How the signatures of signatures.hpp lie in memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shapebench {

// A signature is `words` words of eight bytes. Shapes go in blocks of 16. For each word, a block has the
// eight even shapes and then the eight odd ones, so that two vectors of sums interleave into their order.
struct SignatureView {
    static constexpr int block = 16;

    const std::uint64_t* bytes;
    const float *areas, *roundings;  // in the bytes' unit
    int words;

    static std::size_t place(int shape, int word, int words) {
        return (std::size_t(shape / block) * words + word) * block + shape % 2 * 8 + shape % block / 2;
    }
};

}  // namespace shapebench
