// Small operations on numbers and bits, written so that compilers turn them into single instructions.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

namespace shapebench {

// Above every real value. For integers it leaves room to add a price.
template <class Value>
constexpr Value unreachable =
    std::numeric_limits<Value>::has_infinity ? std::numeric_limits<Value>::infinity()
                                             : std::numeric_limits<Value>::max() / 2;

template <class Value>
inline Value lesser(Value a, Value b) {
    return a < b ? a : b;
}
template <class Value>
inline Value greater(Value a, Value b) {
    return a > b ? a : b;
}

// Bit k alone, as a table, because not every instruction set can shift each lane by its own count.
constexpr auto single_bits = [] {
    std::array<std::uint32_t, 32> bits{};
    for (int k = 0; k < 32; ++k) bits[k] = std::uint32_t{1} << k;
    return bits;
}();

inline int lowest_bit(std::uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    int k = 0;
    while (!(bits >> k & 1)) ++k;
    return k;
#endif
}

}  // namespace shapebench
