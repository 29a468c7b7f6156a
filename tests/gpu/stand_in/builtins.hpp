// What CUDA gives a kernel, for a grid of one thread.
#include <math.h>

#define __global__
#define __device__

constexpr struct {
    int x;
} blockIdx{0}, threadIdx{0}, blockDim{1}, gridDim{1};

template <class T> T atomicAdd(T* place, T value) { return (*place += value) - value; }
inline void atomicMin(int* place, int value) { *place = value < *place ? value : *place; }
inline void atomicMax(int* place, int value) { *place = value > *place ? value : *place; }

inline unsigned long long atomicCAS(unsigned long long* place, unsigned long long old,
                                    unsigned long long value) {
    const auto seen = *place;
    if (seen == old) *place = value;
    return seen;
}

inline double __longlong_as_double(long long bits) { return *reinterpret_cast<double*>(&bits); }
inline long long __double_as_longlong(double value) { return *reinterpret_cast<long long*>(&value); }

template <class F> unsigned by_halves(unsigned a, unsigned b, unsigned c, F f) {
    const unsigned short low = f(a, b, c), high = f(a >> 16, b >> 16, c >> 16);
    return unsigned(high) << 16 | low;
}

inline unsigned __vmins2(unsigned a, unsigned b) {
    return by_halves(a, b, 0, [](short x, short y, short) { return x < y ? x : y; });
}

inline unsigned __viaddmax_s16x2(unsigned a, unsigned b, unsigned c) {
    return by_halves(a, b, c, [](short x, short y, short z) { return short(x + y) > z ? x + y : z; });
}

inline unsigned __dp2a_lo(unsigned halves, unsigned bytes, unsigned sum) {
    return sum + (halves & 0xFFFF) * (bytes & 0xFF) + (halves >> 16) * (bytes >> 8 & 0xFF);
}
