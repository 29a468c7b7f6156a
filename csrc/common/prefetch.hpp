// Asks for memory ahead of its use. Rows and polygons are read in an order that no CPU can guess.
#pragma once

#include <cstddef>

namespace shapebench {

template <class T>
inline void prefetch([[maybe_unused]] const T* data, [[maybe_unused]] std::size_t count) {
#ifdef __GNUC__
    for (std::size_t at = 0; at < count * sizeof(T); at += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(data) + at);
        __asm__ __volatile__("");  // or GCC takes a function that only prefetches for one that does nothing
    }
#endif
}

}  // namespace shapebench
