// The inner loops of a search for a shortest augmenting path.

struct PathScans {
    // Lists a row's candidates: the best three in each of four interleaved lanes, which takes no branch.
    // Their bound is a key, so not exact. Returns the row's least value, and the column of its least key.
    static std::pair<double, int> list_row(const Frontier& frontier, const double* cost,
                                           Candidates<double>& candidates) {
        constexpr int lanes = 4, depth = Candidates<double>::size / lanes, w = std::min(width<double>, lanes);
        static_assert(depth * lanes == Candidates<double>::size);
        using Values = PackOf<double, w>::type;
        const int size = frontier.size, whole = size - size % lanes;
        double keys[depth + 1][lanes], best[lanes], rest[lanes];
        for (int l = 0; l < lanes; ++l)
            rest[l] = cost[low(whole + l, size - 1)];  // the padding is priced out
        for (int l = 0; l < lanes; l += w) {
            Values ranked[depth + 1], lowest = unreachable<double> - Values{};
            for (Values& held : ranked) held = lowest;
            const auto take = [&](const double* costs, std::ptrdiff_t at) {
                const Values value = bytes_as<Values>(costs) + bytes_as<Values>(frontier.price + at);
                lowest = low(value, lowest);
                Values key = keyed<w>(value, frontier.tag + at, 0);
                for (Values& held : ranked) {
                    const Values loser = high(held, key);
                    held = low(key, held), key = loser;
                }
            };
            for (std::ptrdiff_t at = l; at < whole; at += lanes) take(cost + at, at);
            if (whole < size) take(rest + l, whole + l);
            for (int k = 0; k <= depth; ++k) std::memcpy(keys[k] + l, ranked + k, sizeof(Values));
            std::memcpy(best + l, &lowest, sizeof(Values));
        }
        for (int k = 0; k < depth * lanes; ++k) {  // a slot that is left over gets column 0
            candidates.column[k] = Frontier::column_of(keys[k / lanes][k % lanes]);
            candidates.cost[k] = cost[candidates.column[k]];
        }
        const auto least_of = [](const double* lane) { return *std::min_element(lane, lane + lanes); };
        candidates.bound = least_of(keys[depth]);
        return {least_of(best), Frontier::column_of(least_of(keys[0]))};
    }

    // Frontier::offer, for every column.
    static void offer_row(Frontier& frontier, const double* cost, double offset, int step) {
        constexpr int w = width<double>, lanes = Frontier::lanes;
        const auto offer = [&](std::ptrdiff_t at) {
            const Pack<double> distance =
                load<double>(cost + at) + load<double>(frontier.price + at) + offset;
            const Pack<double> key =
                low(keyed<w>(distance, frontier.tag + at, step), load<double>(frontier.key + at));
            store(frontier.key + at, key);
            return key;
        };
        Pack<double> lane[lanes / w];
        for (int l = 0; l < lanes / w; ++l) lane[l] = load<double>(frontier.lane + l * w);
        const int size = frontier.size;
        int at = 0;
        for (; at + lanes <= size; at += lanes)
            for (int l = 0; l < lanes / w; ++l) lane[l] = low(lane[l], offer(at + l * w));
        for (int l = 0; l < lanes / w; ++l) {
            if (at + w <= size) lane[l] = low(lane[l], offer(at)), at += w;
            store(frontier.lane + l * w, lane[l]);
        }
        for (; at < size; ++at) frontier.offer(at, cost[at], offset, step);
    }

    static double least_key(const Frontier& frontier) {
        constexpr int w = width<double>, n = Frontier::lanes / w;
        Pack<double> lane[n];
        for (int l = 0; l < n; ++l) lane[l] = load<double>(frontier.lane + l * w);
        for (int half = n / 2; half > 0; half /= 2)
            for (int l = 0; l < half; ++l) lane[l] = low(lane[l], lane[l + half]);
        return least<double>(lane[0]);
    }

    // The least of cost[j] + price[j].
    static double least_value(const double* cost, const double* price, int n) {
        constexpr int w = width<double>;
        Pack<double> best[4];
        for (auto& pack : best) pack = splat(unreachable<double>);
        int at = 0;
        while (at + 4 * w <= n)
            for (auto& pack : best)
                pack = low(load<double>(cost + at) + load<double>(price + at), pack), at += w;
        double all = least<double>(low(low(best[0], best[1]), low(best[2], best[3])));
        for (; at < n; ++at) all = low(cost[at] + price[at], all);
        return all;
    }

private:
    template <class T>
    static T bytes_as(const void* from) {
        T value;
        std::memcpy(&value, from, sizeof value);
        return value;
    }

    template <int w, class Values>
    static Values keyed(Values distances, const std::uint64_t* tags, int step) {
        using Bits = typename PackOf<std::uint64_t, w>::type;
        const Bits keys = (bytes_as<Bits>(&distances) & Frontier::distance_bits) | bytes_as<Bits>(tags) |
                          step * Frontier::indices;
        return bytes_as<Values>(&keys);
    }
};
