// A loop shared between threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

#include "common/interrupt.hpp"

namespace shapebench {

// How many threads are worth starting for `work` elements.
inline int useful_threads(std::size_t work, int threads) {
    return static_cast<int>(std::clamp<std::size_t>(work >> 18, 1, std::max(threads, 1)));
}

// Calls body(thread, begin, end) on pieces of [0, n), each index standing for `width` elements. The caller
// is thread 0, and the only one that listens for an interrupt.
template <class Body>
void parallel_for(int n, std::size_t width, int threads, Interrupt& interrupt, Body body) {
    constexpr int piece = 32;
    std::atomic<std::ptrdiff_t> next{0};
    const auto work = [&](int thread) {
        for (std::ptrdiff_t begin; (begin = next.fetch_add(piece)) < n;) {
            body(thread, static_cast<int>(begin),
                 static_cast<int>(std::min<std::ptrdiff_t>(begin + piece, n)));
            if (thread == 0) interrupt.after(piece * width);
        }
    };
    std::vector<std::future<void>> others;  // their destructors wait
    try {
        for (int t = 1; t < useful_threads(n * width, threads); ++t)
            others.push_back(std::async(std::launch::async, work, t));
        work(0);
    } catch (...) {
        next = n;
        throw;
    }
    for (auto& other : others) other.get();
}

}  // namespace shapebench
