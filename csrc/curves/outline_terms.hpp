// The measures of a polygon that bound its error on scanlines. docs/accuracy.md derives the bound.
#pragma once

#include <cstddef>

#include "point.hpp"
#include "view.hpp"

namespace shapebench {

// The lines y = base + k pitch of a view. A *slope* is dx/dy, clipped to ±steepest.
struct Scanlines {
    View view;
    double steepest, pitch, base;
};

// A *chain* only rises or only falls, and two meet at a *tip*. A level edge counts as falling.
struct OutlineStats {
    Box box;
    double flat = 0;     // the |dx| that clipping leaves out, each bit times its |φ| in pitches
    double bending = 0;  // the total change of slope, in which a tip counts as 2 steepest + |its slopes' sum|
    double chains = 0;
    double depth = 0;       // the most chains at one height
    double ends = 0;        // no fewer than the crossings of the scanlines
    double dx = 0, dy = 0;  // total |dx| and |dy|
    double area = 0;        // signed, counting each winding
};

// Scratch space, with an entry for each vertex or the edge from it. `slope` and `rise` start at index -1.
struct OutlineColumns {
    static constexpr std::size_t stride = 8;  // sums are kept apart by index modulo this, at any vector width

    double *x, *y, *slope, *rise;

    static std::size_t room(std::size_t n) { return 4 * length(n) + stride; }
    OutlineColumns(double* memory, std::size_t n)
        : x(memory), y(x + length(n)), slope(y + length(n) + stride), rise(slope + length(n)) {}

private:
    static std::size_t length(std::size_t n) { return (n / stride + 2) * stride; }
};

// The rows of error_bound.py's `terms`, for n shapes.
struct BoundTerms {
    static constexpr int count = 4;

    const float *own, *bending, *depth, *area;

    BoundTerms(const float* table, std::size_t n)
        : own(table), bending(table + n), depth(table + 2 * n), area(table + 3 * n) {}
};

}  // namespace shapebench
