// How the solver asks for costs that it knows only lower bounds on.
#pragma once

#include <cstdint>
#include <functional>

namespace shapebench {

// With a `Measure`, a 16-bit cost that is even is only a lower bound, and the true one is odd. With an empty
// one, every cost is true. It may be called from several threads at once.
struct Measure {
    static constexpr const char* capsule_name = "shapebench.Measure";
    static constexpr int most = 32;  // columns in one call

    std::function<void(int row, const std::int32_t* columns, int count, std::uint16_t* out)> costs;

    // Makes `cost[k]`, which is the row's in `columns[k]`, true for each k in `places`.
    void make_true(int row, std::uint16_t* cost, const std::int32_t* places, int count,
                   const std::int32_t* columns) const {
        std::int32_t needed[most], wanted[most];
        std::uint16_t found[most];
        for (int k = 0; costs && k < count;) {
            int n = 0;
            for (; k < count && n < most; ++k) needed[n] = places[k], n += cost[places[k]] % 2 == 0;
            for (int i = 0; i < n; ++i) wanted[i] = columns[needed[i]];
            if (n > 0) costs(row, wanted, n, found);
            for (int i = 0; i < n; ++i) cost[needed[i]] = found[i];
        }
    }
};

}  // namespace shapebench
