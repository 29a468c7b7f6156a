// The edges of two polygons, laid out for finding those that cross.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "point.hpp"

namespace shapebench {

// Numbers that start on a cache line, so that few vector loads straddle two.
template <class T>
class Column {
public:
    void make_room(std::size_t n) {
        store_.assign(n + line / sizeof(T), 0);
        data_ = store_.data() + (line - reinterpret_cast<std::uintptr_t>(store_.data()) % line) / sizeof(T);
    }
    T* data() const { return data_; }
    T& operator[](std::ptrdiff_t k) const { return data_[k]; }

private:
    static constexpr std::size_t line = 64;
    std::vector<T> store_;
    T* data_ = nullptr;
};

struct RoughBox {
    float low_x, low_y, high_x, high_y;

    bool touches(const RoughBox& other) const {
        return (low_x <= other.high_x) & (other.low_x <= high_x) & (low_y <= other.high_y) &
               (other.low_y <= high_y);
    }
};

// Edge k runs from vertex k to vertex k + 1. Each polygon is padded with its first vertex to whole *blocks*,
// by at least one edge. A block is made of *runs*.
struct EdgeTable {
    static constexpr int run = 4, block = 16, runs_in_block = block / run;
    static constexpr int word = 64;  // vertices or runs that are tested at once

    int first[2], end[2];  // of each polygon's edges
    int size;              // with the padding

    // For each vertex, where the pair's box is the unit square about the origin.
    Column<double> x, y;
    // ∫ x dy over edges k - 8, k - 16, k - 24 ..., which is a running sum that vectors can make.
    static constexpr int stride = 8;
    Column<double> strided_integral;

    // The same in single precision, which only rules pairs of edges out.
    Column<float> rough_x, rough_y;
    Column<float> sum_x, sum_y, dx, dy;  // of an edge's ends
    Column<float> slack;                 // its share of what rounding can do to a cross product

    // For each run: its box, and a bit for each of the four directions that some edge does not advance in.
    Column<float> low_x, low_y, high_x, high_y;
    Column<std::int32_t> halts;
    std::vector<RoughBox> words;  // the box round each word of runs

    static int padded(std::size_t edges) { return static_cast<int>(edges / block + 1) * block; }

    void lay_out(Polygon a, Polygon b) {
        first[0] = 0, first[1] = padded(a.size), size = first[1] + padded(b.size);
        end[0] = static_cast<int>(a.size), end[1] = first[1] + static_cast<int>(b.size);
        const std::size_t vertices = size + 2 * word, runs = size / run + word;
        if (size <= room_) return;
        room_ = size;
        for (auto* column : {&x, &y, &strided_integral}) column->make_room(vertices);
        for (auto* column : {&rough_x, &rough_y, &sum_x, &sum_y, &dx, &dy, &slack})
            column->make_room(vertices);
        for (auto* column : {&low_x, &low_y, &high_x, &high_y}) column->make_room(runs);
        halts.make_room(runs), words.resize(runs / word);
    }

    int owner(int edge) const { return edge >= first[1]; }
    Point vertex(int k) const { return {x[k], y[k]}; }

    // ∫ x dy over all the edges before this one.
    double integral(int edge) const {
        const double* const s = &strided_integral[edge];
        return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }

private:
    int room_ = 0;
};

// Bit 16 i + j stands for the run's i-th edge and the block's j-th.
struct NearEdges {
    int run, block;
    std::uint64_t pairs;
};

}  // namespace shapebench
