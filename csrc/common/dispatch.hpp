// A *scan* is an inner loop that gains from vector instructions. This file compiles a module's scans for
// several instruction sets and picks one at run time, so that a wheel asks for no particular CPU. GCC and
// Clang get vectors; any other compiler gets the same code on scalars.
//
// Before including it, define SHAPEBENCH_SCANS as the name of the file that defines `struct Scans`.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "numbers.hpp"

#if defined(__GNUC__) && !defined(SHAPEBENCH_SCALAR)
#define SHAPEBENCH_VECTORS
#if defined(__x86_64__)
#define SHAPEBENCH_X86_VARIANTS
#include <immintrin.h>
#endif
#endif

namespace shapebench {

namespace baseline {
constexpr int vector_bytes = 16;
#include "packs.inc"
#include SHAPEBENCH_SCANS
}  // namespace baseline

#ifdef SHAPEBENCH_X86_VARIANTS
#define SHAPEBENCH_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define SHAPEBENCH_BEGIN(features) \
    SHAPEBENCH_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SHAPEBENCH_END SHAPEBENCH_PRAGMA(clang attribute pop)
#else
#define SHAPEBENCH_BEGIN(features) SHAPEBENCH_PRAGMA(GCC push_options) SHAPEBENCH_PRAGMA(GCC target(features))
#define SHAPEBENCH_END SHAPEBENCH_PRAGMA(GCC pop_options)
#endif

SHAPEBENCH_BEGIN("avx2")
namespace avx2 {
constexpr int vector_bytes = 32;
#include "packs.inc"
#include SHAPEBENCH_SCANS
}  // namespace avx2
SHAPEBENCH_END

SHAPEBENCH_BEGIN("avx512f,avx512bw,avx512vl,avx512dq")
namespace avx512 {
constexpr int vector_bytes = 64;
#include "packs.inc"
#include SHAPEBENCH_SCANS
}  // namespace avx512
SHAPEBENCH_END
#endif

// 0 for the baseline, 1 for AVX2, 2 for AVX-512.
inline int best_isa() {
#ifdef SHAPEBENCH_X86_VARIANTS
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq"))
        return 2;
    if (__builtin_cpu_supports("avx2")) return 1;
#endif
    return 0;
}

inline std::atomic<int> isa_in_use{best_isa()};

// Lets tests run every variant. Returns the instruction set that is then in use.
inline int limit_instruction_set(int most) { return isa_in_use = std::clamp(most, 0, best_isa()); }

// Calls `f` with the Scans of the instruction set in use. All of them give the same results.
template <class F>
auto with_scans(F f) {
#ifdef SHAPEBENCH_X86_VARIANTS
    const int isa = isa_in_use.load(std::memory_order_relaxed);
    if (isa == 2) return f(avx512::Scans{});
    if (isa == 1) return f(avx2::Scans{});
#endif
    return f(baseline::Scans{});
}

}  // namespace shapebench
