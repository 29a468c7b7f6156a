// How close to the optimum a matching must be proved to lie.
#pragma once

namespace shapebench {

// The gap must come to at most absolute + relative × Σ|matched cost|.
struct Goal {
    double absolute, relative;

    double allowed(double size) const { return absolute + relative * size; }
};

// What rounding can hide in a gap of doubles over n rows, given Σ|matched cost| and the highest |price|.
inline double gap_rounding(double size, double highest, int n) { return 0x1p-51 * (size + 2 * highest * n); }

}  // namespace shapebench
