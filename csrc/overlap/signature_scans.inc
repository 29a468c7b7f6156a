// The loops over signatures. signatures.hpp explains both of the bounds.

struct SignatureScans {
    // Turns 32 shapes' areas in each cell into values. Adds up each shape's, and the area that it rounds.
    static void to_values(std::int32_t* __restrict areas, int cells, int exponent,
                          std::int32_t* __restrict totals, std::int32_t* __restrict roundings) {
        for (int c = 0; c < cells; ++c, areas += at_once) {
            for (int k = 0; k < at_once; ++k) {
                const std::int32_t area = low(areas[k], 0xFFFF << exponent);
                totals[k] += areas[k] = (area + (1 << exponent >> 1)) >> exponent;
                roundings[k] += std::abs(area - (areas[k] << exponent));
            }
        }
    }

    // The bounds from all of a to all of b, whose last block is written whole.
    static void bounds(const SignatureView& a, const SignatureView& b, Word* out, std::ptrdiff_t stride) {
        constexpr int stretch = 4 * at_once;  // of b, which stays in the cache
        for (int begin = 0; begin < b.n; begin += stretch) {
            for (int r = 0; r < a.n; r += tile) {
                int rows[tile];
                for (int t = 0; t < tile; ++t) rows[t] = low(r + t, a.n - 1);
                for (int first = begin; first < low(begin + stretch, b.n); first += at_once) {
                    alignas(64) std::int32_t found[tile][at_once];
                    tile_bounds(a, rows, b.block_of(first), found);
                    for (int t = 0; t < tile; ++t) {
                        Word* const to = out + rows[t] * stride + first;
                        for (int k = 0; k < at_once; ++k) to[k] = Word(found[t][k]);
                    }
                }
            }
        }
    }

    // Finds each condition's hits. They do not depend on the other conditions.
    static void sift(const SignatureView& a, const SignatureView& b, std::vector<Condition>& conditions) {
        const int n_conditions = int(conditions.size());
        std::vector<Word> choices(a.padded_cells());
        std::vector<std::int32_t> prices(n_conditions * at_once);
        std::vector<std::uint64_t> may((a.n / at_once + 1) * n_conditions);  // for each block of rows
        std::vector<int> left(a.n + tile);
        for (int first = 0; first < b.n; first += at_once) {
            const SignatureBlock block = b.block_of(first);
            const std::int32_t* columns = b.shapes + first;
            for (int c = 0; c < n_conditions; ++c)
                for (int k = 0; k < at_once; ++k) prices[c * at_once + k] = conditions[c].prices[columns[k]];
            int count = 0;
            for (int r = 0; r < a.n; r += at_once) {
                const BlockBound bound(a.block_of(r), block, a.cells, choices.data());
                std::uint64_t any = 0;
                for (int c = 0; c < n_conditions; ++c)
                    any |= may[r / at_once * n_conditions + c] =
                        bound.rows_that_may_meet(&conditions[c].limits[r], &prices[c * at_once]);
                for (any &= first_bits(a.n - r); any; any &= any - 1) left[count++] = r + lowest_bit(any);
            }
            for (int at = 0; at < count; at += tile) {
                alignas(64) std::int32_t found[tile][at_once];
                tile_bounds(a, &left[at], block, found);  // past `count`, any rows will do
                for (int c = 0; c < n_conditions; ++c) {
                    for (int t = 0; t < low(tile, count - at); ++t) {
                        const unsigned row = left[at + t];
                        const std::uint64_t open = may[row / at_once * n_conditions + c] >> row % at_once & 1;
                        auto met = meeting(found[t], &prices[c * at_once], conditions[c].limits[row]);
                        for (met &= open * first_bits(b.n - first); met; met &= met - 1) {
                            const int k = lowest_bit(met);
                            conditions[c].hits.push_back({columns[k], Word(row), Word(found[t][k])});
                        }
                    }
                }
            }
        }
    }

private:
    static constexpr int tile = 4, words = width<Word>;

    // A hair short of 65535, for the rounding here. A bound is twice the whole part of this share of it.
    static constexpr float scale = 65534;

    static std::uint64_t first_bits(int count) { return (std::uint64_t{1} << low(count, at_once)) - 1; }

    static std::uint64_t meeting(const std::int32_t* bounds, const std::int32_t* prices, std::int32_t limit) {
        using Int = std::int32_t;
        std::uint64_t met = 0;
        for (int l = 0; l < at_once; l += width<Int>)
            met |= below<Int>(load<Int>(bounds + l) + load<Int>(prices + l), splat(limit)) << l;
        return met;
    }

    // Two cells' numbers in turn, as a block has them: the first pack of that, or the `second`.
    static Pack<Word> in_turn(const Word* two, [[maybe_unused]] bool second) {
#ifdef SHAPEBENCH_VECTORS
        std::uint32_t both;
        std::memcpy(&both, two, sizeof both);
        return Pack<Word>(splat(both));
#else
        return two[second];
#endif
    }

    // The highest number up to `most` whose low 16 bits are those of the sum of `two`.
    static std::int32_t unwrapped(const Word* two, std::int32_t most) {
        std::uint32_t both;
        std::memcpy(&both, two, sizeof both);
        return most - std::int32_t((std::uint32_t(most) - both - (both >> 16)) & 0xFFFF);
    }

    // From a tile of a's rows to a block, in 65535ths, and rounded down to even numbers.
    static void tile_bounds(const SignatureView& a, const int* rows, const SignatureBlock& b,
                            std::int32_t (*__restrict out)[at_once]) {
        alignas(64) Word shared[tile][2 * at_once];
        const Word* own[tile];
        for (int t = 0; t < tile; ++t) own[t] = a.by_shape + std::size_t(a.shapes[rows[t]]) * a.cells;
        for (int l = 0; l < 2 * at_once; l += 2 * words) {
            Pack<Word> firsts[tile] = {}, seconds[tile] = {};
            for (std::ptrdiff_t c = 0; c < a.cells; c += 2) {
                const Word* others = b.values + c * at_once + l;
                const Pack<Word> first = load<Word>(others), second = load<Word>(others + words);
                for (int t = 0; t < tile; ++t) {
                    firsts[t] += low(in_turn(own[t] + c, false), first);
                    seconds[t] += low(in_turn(own[t] + c, true), second);
                }
            }
            for (int t = 0; t < tile; ++t)
                store(shared[t] + l, firsts[t]), store(shared[t] + l + words, seconds[t]);
        }
        for (int t = 0; t < tile; ++t) {
            const Summary row = a.summaries[unsigned(rows[t]) / at_once][unsigned(rows[t]) % at_once];
            for (int k = 0; k < at_once; ++k) {
                const std::int32_t both = unwrapped(shared[t] + 2 * k, low(row.total, b.each.totals[k]));
                const float apart = float(high(row.sum + b.each.sums[k] - 2 * both, 0));
                out[t][k] = 2 * std::int32_t(scale * apart / (apart + row.area + b.each.areas[k]));
            }
        }
    }

    // For any row and column of two blocks, L is at least u[row] + w[column], and |a| + |b| + L is then
    // d[row] + e[column].
    class BlockBound {
    public:
        // `choices` is scratch: all ones for each cell in which a's value is taken, and not b's.
        BlockBound(const SignatureBlock& a, const SignatureBlock& b, int cells, Word* __restrict choices) {
            std::int32_t most_a = 0, most_b = 0;
            for (int first = 0; first < cells; first += at_once) {
                for (int c = first; c < first + at_once; ++c) {
                    const Word choice = choices[c] = a.means[c] < b.means[c] ? 0xFFFF : 0;
                    most_a += Word(a.maxima[c] & choice), most_b += Word(b.maxima[c] & ~choice);
                }
            }
            alignas(64) Word from_a[2 * at_once], from_b[2 * at_once];
            for (int l = 0; l < 2 * at_once; l += 2 * words) {
                Pack<Word> own[2] = {}, other[2] = {};
                for (std::ptrdiff_t c = 0; c < cells; c += 2) {
                    for (int p = 0; p < 2; ++p) {
                        const Pack<Word> choice = in_turn(choices + c, p);
                        own[p] += load<Word>(a.values + c * at_once + l + p * words) & choice;
                        other[p] += load<Word>(b.values + c * at_once + l + p * words) & ~choice;
                    }
                }
                for (int p = 0; p < 2; ++p)
                    store(from_a + l + p * words, own[p]), store(from_b + l + p * words, other[p]);
            }
            for (int k = 0; k < at_once; ++k) {
                u_[k] = float(a.each.sums[k] - 2 * unwrapped(from_a + 2 * k, most_a));
                w_[k] = float(b.each.sums[k] - 2 * unwrapped(from_b + 2 * k, most_b));
                d_[k] = a.each.areas[k] + u_[k], e_[k] = b.each.areas[k] + w_[k];
            }
            least_d_ = least_of(d_), most_e_ = most_of(e_);
        }

        // A bit for each row that may meet the condition with some column.
        //
        // Take the limits x and the prices y from the least price, in the bounds' units. The pair can meet it
        // only if 2 scale (u + w) < (x - y)(d + e). Two of the four products mix the row with the column, and
        // are replaced by more: -y d by -y min(d), and x e by min(x) e + (x - min(x)) max(e). The columns'
        // side then has one maximum for all rows.
        std::uint64_t rows_that_may_meet(const std::int32_t* limits, const std::int32_t* prices) const {
            constexpr std::int32_t spare = 4, all = 65536;  // the first covers every rounding
            const std::int32_t least_price = least_of(prices);
            alignas(64) float x[at_once], gains[at_once], losses[at_once];
            for (int k = 0; k < at_once; ++k)
                x[k] = float(high(low(limits[k] - least_price, all), 0) + spare);
            const float least_x = least_of(x);
            for (int k = 0; k < at_once; ++k) {
                const float y = float(low(prices[k] - least_price, all));
                gains[k] = (least_x - y) * e_[k] - y * least_d_ - 2 * scale * w_[k];
                losses[k] = 2 * scale * u_[k] - x[k] * d_[k] - (x[k] - least_x) * most_e_;
            }
            const Pack<float> gain = splat(most_of(gains)), any_cost = splat(float(all));
            std::uint64_t may = 0;
            for (int l = 0; l < at_once; l += width<float>)
                may |= (at_most(load<float>(losses + l), gain) | at_most(any_cost, load<float>(x + l))) << l;
            return may;
        }

    private:
        template <class Value>
        static Value least_of(const Value* values) {
            Pack<Value> pack = load<Value>(values);
            for (int l = width<Value>; l < at_once; l += width<Value>)
                pack = low(pack, load<Value>(values + l));
            return least<Value>(pack);
        }
        static float most_of(const float* values) {
            alignas(64) float negated[at_once];
            for (int k = 0; k < at_once; ++k) negated[k] = -values[k];
            return -least_of(negated);
        }

        alignas(64) float u_[at_once], w_[at_once], d_[at_once], e_[at_once];
        float least_d_, most_e_;
    };
};
