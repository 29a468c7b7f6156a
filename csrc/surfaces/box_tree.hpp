// The nearest point of a mesh to any point, by a tree of bounding boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "vector.hpp"

namespace shapebench {

// A point of a face, as the weights of its three corners, and its squared distance from the query.
struct Foot {
    std::size_t face;
    Vector weights;
    double square;
};

// The face may be a segment or a single point.
inline Foot foot_on(const std::array<Vector, 3>& corners, std::size_t face, Vector query) {
    const Vector a = corners[0] - query, b = corners[1] - query, c = corners[2] - query;
    const Vector normal = cross(b - a, c - a);
    const Vector areas = {dot(normal, cross(b, c)), dot(normal, cross(c, a)), dot(normal, cross(a, b))};
    Foot best{face, {1, 0, 0}, dot(a, a)};
    const auto consider = [&](Vector weights) {
        const Vector miss = weights.x * a + weights.y * b + weights.z * c;
        if (const double square = dot(miss, miss); square < best.square) best = {face, weights, square};
    };
    // How far along from p to q the nearest point of that edge is.
    const auto share = [](Vector p, Vector q) {
        const double ahead = dot(p, p - q), length = dot(q - p, q - p);
        return ahead <= 0 ? 0 : ahead >= length ? 1 : ahead / length;
    };
    if (areas.x > 0 && areas.y > 0 && areas.z > 0) {
        consider(1 / (areas.x + areas.y + areas.z) * areas);
        return best;
    }
    if (areas.z <= 0) {
        const double t = share(a, b);
        consider({1 - t, t, 0});
    }
    if (areas.x <= 0) {
        const double t = share(b, c);
        consider({0, 1 - t, t});
    }
    if (areas.y <= 0) {
        const double t = share(c, a);
        consider({t, 0, 1 - t});
    }
    return best;
}

// Each node halves its faces across its longest side. Node k has the children 2k and 2k + 1.
class BoxTree {
public:
    explicit BoxTree(const Mesh& mesh) : triangles_(mesh.n_faces), order_(mesh.n_faces) {
        for (std::size_t k = 0; k < mesh.n_faces; ++k) {
            const auto [a, b, c] = triangles_[k] = mesh.corners(k);
            order_[k] = {a + b + c, k};
        }
        std::size_t leaves = 1;
        while (leaves * leaf < mesh.n_faces) leaves *= 2;
        boxes_.resize(2 * leaves);
        build(1, 0, mesh.n_faces);
    }

    Foot nearest(Vector query) const {
        Foot best = foot_on(triangles_[0], 0, query);
        search(1, 0, order_.size(), query, best);
        return best;
    }

private:
    static constexpr std::size_t leaf = 4;

    struct Entry {
        Vector centre;  // three times it
        std::size_t face;
    };

    struct Box {
        Vector low, high;

        double square_to(Vector p) const {
            const Vector gap = highest(highest(low - p, p - high), {0, 0, 0});
            return dot(gap, gap);
        }
    };

    void build(std::size_t node, std::size_t first, std::size_t last) {
        if (last - first <= leaf) {
            Box box{triangles_[order_[first].face][0], triangles_[order_[first].face][0]};
            for (std::size_t k = first; k < last; ++k)
                for (const Vector p : triangles_[order_[k].face])
                    box = {lowest(box.low, p), highest(box.high, p)};
            boxes_[node] = box;
            return;
        }
        Vector low = order_[first].centre, high = low;
        for (std::size_t k = first; k < last; ++k)
            low = lowest(low, order_[k].centre), high = highest(high, order_[k].centre);
        const Vector size = high - low;
        const auto axis = size.x >= greater(size.y, size.z) ? &Vector::x
                          : size.y >= size.z                ? &Vector::y
                                                            : &Vector::z;
        const std::size_t middle = (first + last) / 2;
        std::nth_element(order_.begin() + first, order_.begin() + middle, order_.begin() + last,
                         [axis](const Entry& a, const Entry& b) { return a.centre.*axis < b.centre.*axis; });
        build(2 * node, first, middle);
        build(2 * node + 1, middle, last);
        const Box &left = boxes_[2 * node], &right = boxes_[2 * node + 1];
        boxes_[node] = {lowest(left.low, right.low), highest(left.high, right.high)};
    }

    void search(std::size_t node, std::size_t first, std::size_t last, Vector query, Foot& best) const {
        if (last - first <= leaf) {
            for (std::size_t k = first; k < last; ++k) {
                const Foot foot = foot_on(triangles_[order_[k].face], order_[k].face, query);
                if (foot.square < best.square) best = foot;
            }
            return;
        }
        const std::size_t bounds[] = {first, (first + last) / 2, last};
        const double squares[] = {boxes_[2 * node].square_to(query), boxes_[2 * node + 1].square_to(query)};
        const int nearer = squares[1] < squares[0];
        for (const int side : {nearer, 1 - nearer})
            if (squares[side] < best.square)
                search(2 * node + side, bounds[side], bounds[side + 1], query, best);
    }

    std::vector<std::array<Vector, 3>> triangles_;
    std::vector<Entry> order_;
    std::vector<Box> boxes_;
};

}  // namespace shapebench
