// Things that are joined in pairs, and the groups that they make.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "common/numbers.hpp"

namespace shapebench {

// A union-find forest, in which each group's root is its first member.
class Components {
public:
    explicit Components(std::size_t n) : parents_(n) { std::iota(parents_.begin(), parents_.end(), 0); }

    void join(std::int32_t a, std::int32_t b) {
        a = root(a), b = root(b);
        parents_[greater(a, b)] = lesser(a, b);
    }

    std::int32_t root(std::int32_t k) {
        while (parents_[k] != k) k = parents_[k] = parents_[parents_[k]];
        return k;
    }

private:
    std::vector<std::int32_t> parents_;
};

// n things that may each be flipped. Thing k as it is, and flipped, are members k and n + k of groups whose
// members all agree.
class Sides {
public:
    explicit Sides(std::int32_t n) : n_(n), groups_(2 * std::size_t(n)) {}

    // Neighbours that `clash` agree only if one of them is flipped.
    void join(std::int32_t a, std::int32_t b, bool clash) {
        groups_.join(a, b + n_ * clash);
        groups_.join(a + n_, b + n_ * !clash);
    }

    std::int32_t label(std::int32_t k, bool flipped) { return groups_.root(k + n_ * flipped); }

private:
    std::int32_t n_;
    Components groups_;
};

}  // namespace shapebench
