// The kernels that turn spans into distances. cuda.py explains the spans.

// One item of the work is a *tile*: DOWN shapes of a group of a, against ACROSS shapes of a group of b.
constexpr int DOWN = 8, ACROSS = 4, TILES = LANES * LANES / (DOWN * ACROSS);

template <int n> struct alignas(16) Words {
    Word at[n];
};

template <int n> __device__ Words<n> load(const Word* words) {
    return *reinterpret_cast<const Words<n>*>(words);
}

// Adds to the padded matrix of overlaps, for the groups of a from `first`. A tile's couples of rows are dealt
// out in `shares`.
KERNEL add_overlaps(Index n, const Item* const* a_starts, Index first, const Item* const* b_starts,
                    Index b_groups, Index couples, Index shares, int* totals) {
    FOR_EACH(item, n) {
        const int tile = item % TILES;
        const int i = tile / (LANES / ACROSS) * DOWN, j = tile % (LANES / ACROSS) * ACROSS;
        const Index pair = item / TILES % (n / TILES / shares), share = item / (n / shares);
        const Index a_group = pair / b_groups, b_group = pair % b_groups;
        const Item* const* a_row = a_starts + (first + a_group) * (couples + 1);
        const Item* const* b_row = b_starts + b_group * (couples + 1);
        Word sums[DOWN][ACROSS] = {};
        for (int c = couples * share / shares, stop = couples * (share + 1) / shares; c < stop; ++c)
            for (const Item* a = a_row[c]; a < a_row[c + 1]; ++a) {
                const auto rights = load<DOWN>(a->rights + i), lefts = load<DOWN>(a->negated_lefts + i);
#pragma unroll 1
                for (const Item* b = b_row[c]; b < b_row[c + 1]; ++b) {
                    const auto b_rights = load<ACROSS>(b->rights + j);
                    const auto b_lefts = load<ACROSS>(b->negated_lefts + j);
#pragma unroll
                    for (int k = 0; k < DOWN * ACROSS; ++k) {
                        const int y = k / ACROSS, x = k % ACROSS;
                        // In each half: the lesser right end less the greater left one, or else 0.
                        const Word shared = __viaddmax_s16x2(__vmins2(rights.at[y], b_rights.at[x]),
                                                             __vmins2(lefts.at[y], b_lefts.at[x]), 0);
                        sums[y][x] = __dp2a_lo(shared, 0x0101u, sums[y][x]);  // adds both halves
                    }
                }
            }
        int* corner = totals + ((a_group * LANES + i) * b_groups + b_group) * LANES + j;
#pragma unroll
        for (int k = 0; k < DOWN * ACROSS; ++k)
            atomicAdd(corner + k / ACROSS * b_groups * LANES + k % ACROSS, int(sums[k / ACROSS][k % ACROSS]));
    }
}

// The distances in the rows from `first`, in 65535ths. Without any area the distance is 1. `areas` and
// `minima` have those of a, and then those of b.
KERNEL put_distances(Index n, const int* totals, Index stride, Index first, Index rows, Index columns,
                     const int* areas, unsigned short* out, int* minima) {
    FOR_EACH(item, n) {
        const Index y = item / columns, x = item % columns, sides[] = {first + y, rows + x};
        const int both = totals[y * stride + x];
        const int either = greater(areas[sides[1]] - both + areas[sides[0]], 1);
        const int distance = 65535.5f - float(both) * 65535.0f / float(either);
        out[item] = distance;
        for (const Index side : sides)
            if (distance < minima[side]) atomicMin(minima + side, distance);
    }
}
