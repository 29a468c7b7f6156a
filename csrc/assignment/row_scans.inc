// The solver's loops that read whole rows.

// The best and second-best value in each of `count` interleaved lanes, found in one pass with no branch.
// Every value below the least second-best is some lane's best, so those are the row's best few.
template <class Value>
struct Lanes {
    static constexpr int count = 64, size = Candidates<Value>::size, w = width<Value>;
    alignas(64) Value best[count], second[count], start[count];  // start: the best's position, less its lane

    // Ties go to whatever is seen first, so each row starts at its own `seed` to spread the bids.
    template <class Values>
    Lanes(int n, int seed, Values values) {
        for (int l = 0; l < count; l += w) {
            store(best + l, splat(unreachable<Value>)), store(second + l, splat(unreachable<Value>));
            store(start + l, splat<Value>(0));
        }
        constexpr int stride = 4 * count;  // four values a lane, for each load and store of its state
        const int whole = n - n % stride, first = whole ? seed % (whole / stride) * stride : 0;
        for (int at = first, left = whole; left > 0;
             left -= stride, at = at + stride == whole ? 0 : at + stride)
            for (int l = 0; l < count; l += w) take<4>(at, l, values);
        int at = whole;
        for (; at + w <= n; at += w) take<1>(at - at % count, at % count, values);
        for (; at < n; ++at) {
            const Value value = values.one(at);
            const int l = at % count;
            second[l] = low(second[l], high(best[l], value));
            if (value < best[l]) best[l] = value, start[l] = static_cast<Value>(at - l);
        }
    }

    template <int depth, class Values>
    void take(int at, int l, Values values) {
        Pack<Value> first = load<Value>(best + l), next = load<Value>(second + l),
                    where = load<Value>(start + l);
        for (int k = 0; k < depth; ++k, at += count) {
            const Pack<Value> value = values.pack(at + l);
            next = low(next, high(first, value));
            where = value < first ? splat(static_cast<Value>(at)) : where;
            first = low(first, value);
        }
        store(best + l, first), store(second + l, next), store(start + l, where);
    }

    // Fills `candidates` with positions in the row; unused slots get an unreachable cost.
    template <class Cost>
    void select(int seed, const Cost* cost, Candidates<Value>& candidates) const {
        Value bound = least_of(second);
        int lanes[count + 1], n = 0;
        const Value limit = low(low(bound, enough()), largest_reachable<Value>);
        std::uint32_t halves[2] = {0, 0};
        for (int half = 0; half < 2; ++half)
            for (int k = 0; k < 32; ++k) halves[half] |= best[32 * half + k] <= limit ? single_bits[k] : 0;
        const std::uint64_t hits = halves[0] | std::uint64_t{halves[1]} << 32;
        const int turn = seed % count;
        std::uint64_t left = hits >> turn | hits << (count - turn) % count;
        const auto list = [&](int most) {
            for (; left != 0 && n < most; left &= left - 1) lanes[n++] = (lowest_bit(left) + turn) % count;
        };
        list(size);
        if (left != 0 && least_of(best) == limit) {
            bound = limit;  // they all tie, so the first will do
        } else if (left != 0) {
            list(count);
            n = keep_best(lanes, n, bound);
        }
        for (int k = 0; k < n; ++k) {
            candidates.column[k] = static_cast<int>(start[lanes[k]]) + lanes[k];
            candidates.cost[k] = cost[candidates.column[k]];
        }
        for (int k = n; k < size; ++k)
            candidates.column[k] = n ? candidates.column[0] : 0, candidates.cost[k] = unreachable<Value>;
        candidates.bound = bound;
    }

    static Value least_of(const Value* lanes) {
        Pack<Value> pack = load<Value>(lanes);
        for (int l = w; l < count; l += w) pack = low(pack, load<Value>(lanes + l));
        return least<Value>(pack);
    }

    // A quick upper limit for the candidates: more lanes lie at or below it than there are slots. Lanes above
    // it need not be ranked, and in a smooth row that is most of them.
    Value enough() const {
        constexpr int folded = 16;
        static_assert(folded > size && folded % w == 0);
        Pack<Value> worst = splat(-unreachable<Value>);
        for (int l = 0; l < folded; l += w) {
            Pack<Value> own = load<Value>(best + l);
            for (int k = l + folded; k < count; k += folded) own = low(own, load<Value>(best + k));
            worst = high(worst, own);
        }
        return -least<Value>(-worst);
    }

    // Lowers `bound` to the value that just misses the slots, and keeps the lanes that make it.
    int keep_best(int* lanes, int n, Value& bound) const {
        alignas(64) Value values[count];
        for (int l = 0; l < count; l += w) store(values + l, splat(bound));
        for (int k = 0; k < n; ++k) values[k] = best[lanes[k]];
        Pack<Value> missed = splat(bound);
        for (int l = 0; l < n; l += w) {
            const Pack<Value> own = load<Value>(values + l);
            Pack<Value> rank = splat<Value>(0);
            for (int k = 0; k < n; ++k) rank = splat(values[k]) <= own ? rank + 1 : rank;
            missed = rank > splat<Value>(size) ? low(missed, own) : missed;
        }
        bound = least<Value>(missed);
        int tied[count + 1], kept = 0, n_tied = 0;
        for (int k = 0; k < n; ++k) {
            lanes[kept] = tied[n_tied] = lanes[k];
            kept += values[k] < bound, n_tied += values[k] == bound;
        }
        for (int k = 0; kept < size && k < n_tied; ++k) lanes[kept++] = tied[k];
        return kept;
    }
};

template <class Cost, class Value>
struct RowValues {
    const Cost* cost;
    const Value* price;
    Value one(int j) const { return cost[j] + price[j]; }
    Pack<Value> pack(int j) const { return load<Value>(cost + j) + load<Value>(price + j); }
};

struct Scans {
    // The candidates of a row whose j-th value is cost[j] + price[j].
    template <class Cost, class Value>
    static void candidates(const Cost* cost, const Value* price, int n, int seed, Candidates<Value>& out) {
        Lanes<Value>(n, seed, RowValues<Cost, Value>{cost, price}).select(seed / 8, cost, out);
    }

    // Lists the j with cost[j] + price[j] < limit, and returns how many.
    static int collect(const std::uint16_t* cost, const std::int32_t* price, int n, std::int32_t limit,
                       std::int32_t* found) {
        const RowValues<std::uint16_t, std::int32_t> values{cost, price};
        int count = 0, at = 0;
        for (; at + 64 <= n; at += 64) {
            std::uint64_t hits = 0;
            for (int k = 0; k < 64; k += width<std::int32_t>)
                hits |= below<std::int32_t>(values.pack(at + k), splat(limit)) << k;
            for (; hits != 0; hits &= hits - 1) found[count++] = at + lowest_bit(hits);
        }
        for (; at < n; ++at) found[count] = at, count += values.one(at) < limit;
        return count;
    }

    static std::int32_t least_value(const std::uint16_t* cost, const std::int32_t* price, int n) {
        std::int32_t lowest = unreachable<std::int32_t>;
        for (int j = 0; j < n; ++j) lowest = low(lowest, cost[j] + price[j]);
        return lowest;
    }

    // Deals every `stride`-th value, from `at` on, to 32 lanes in turn, and lowers their `minima`.
    static void deal(const std::uint16_t* cost, const std::int32_t* price, int at, int n, int stride,
                     std::int32_t* __restrict minima) {
        for (; stride == 1 && at + 32 <= n; at += 32)
            for (int l = 0; l < 32; ++l) minima[l] = low(minima[l], cost[at + l] + price[at + l]);
        for (int l = 0; at < n; at += stride, l = (l + 1) & 31)
            minima[l] = low(minima[l], cost[at] + price[at]);
    }

    // The one of 32 values that `rank` others come before.
    static std::int32_t ranked(const std::int32_t* values, int rank) {
        std::int32_t lower[32] = {}, found = -unreachable<std::int32_t>;
        for (int other = 0; other < 32; ++other)
            for (int k = 0; k < 32; ++k) lower[k] += values[other] < values[k];
        for (int k = 0; k < 32; ++k) found = high(found, lower[k] <= rank ? values[k] : found);
        return found;
    }

    static int first_least(const std::uint16_t* cost, int n) {
        std::uint16_t lowest = 0xFFFF;
        for (int j = 0; j < n; ++j) lowest = low(lowest, cost[j]);
        return lowest == 0xFFFF ? 0 : next_below(cost, cost, lowest + 1, 0, n);
    }

    // The first j from `begin` on whose cost is below `limit` or below limits[j], or else n.
    static int next_below(const std::uint16_t* cost, const std::uint16_t* limits, std::uint16_t limit,
                          int begin, int n) {
        constexpr int w = width<std::uint16_t>;
        int j = begin;
        for (; j + w <= n; j += w) {
            const auto own = load<std::uint16_t>(cost + j);
            if (const std::uint64_t hits =
                    below<std::uint16_t>(own, high(load<std::uint16_t>(limits + j), splat(limit))))
                return j + lowest_bit(hits);
        }
        while (j < n && cost[j] >= high(limits[j], limit)) ++j;
        return j;
    }

    // Lowers `minima` to a row's costs. Returns false if it holds NaN or -inf.
    static bool lower_minima(const double* cost, int n, double* minima) {
        constexpr double floor = -unreachable<double>;
        Pack<double> worst = splat(0.0);
        int j = 0;
        for (; j + width<double> <= n; j += width<double>) {
            const Pack<double> value = load<double>(cost + j);
            store(minima + j, low(load<double>(minima + j), value));
            worst = value > splat(floor) ? worst : splat(floor);
        }
        bool valid = least<double>(worst) == 0;
        for (; j < n; ++j) minima[j] = low(minima[j], cost[j]), valid &= cost[j] > floor;
        return valid;
    }

    // Adding 2^52 rounds a fraction away. A larger number may fail the test, which is safe.
    static bool whole(const double* cost, int n) {
        Pack<double> broken = splat(0.0);
        int j = 0;
        for (; j + width<double> <= n; j += width<double>) {
            const Pack<double> size = high(load<double>(cost + j), -load<double>(cost + j));
            broken = size + 0x1p52 - 0x1p52 == size ? broken : splat(-1.0);
        }
        bool all = least<double>(broken) == 0;
        for (; j < n; ++j) all &= std::floor(cost[j]) == cost[j];
        return all;
    }
};
