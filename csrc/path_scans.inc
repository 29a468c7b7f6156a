// The inner loop of a search for a shortest augmenting path.

struct PathScans {
    static constexpr int path_block = 16;

    // Sets distance[j] to the lesser of before[j] and cost[j] + price[j] + offset. Returns the least distance
    // and the first column that has it. Needs n >= path_block, and no NaN in `before`.
    static std::pair<double, int> relax(const double* cost, const double* price, double offset, int n,
                                        const double* before, double* distance) {
        constexpr int w = width<double>;
        const Pack<double> none = splat(unreachable<double>), zero = splat(0.0);
        Pack<double> best = none, where = zero, here = zero;  // where: the block that holds each lane's best
        const auto take = [&](std::ptrdiff_t at) {
            Pack<double> own[path_block / w];
            for (int k = 0; k < path_block / w; ++k, at += w) {
                const Pack<double> value = load<double>(cost + at) + load<double>(price + at);
                store(distance + at, own[k] = low(value + offset, load<double>(before + at)));
            }
            for (int half = path_block / w / 2; half > 0; half /= 2)
                for (int k = 0; k < half; ++k) own[k] = low(own[k], own[k + half]);
            where = high(where, own[0] < best ? here : zero);
            best = low(best, own[0]);
        };
        const int last = n - path_block;  // this block may overlap the one before it, which does no harm
        for (int at = 0; at < last; at += path_block, here += double(path_block)) take(at);
        here = splat(double(last));
        take(last);
        const double nearest = least<double>(best);
        const int first = static_cast<int>(least<double>(best == nearest ? where : none));
        std::uint64_t hits = 0;
        for (int k = 0; k < path_block; k += w)
            hits |= at_most<double>(load<double>(distance + first + k), splat(nearest)) << k;
        return {nearest, first + lowest_bit(hits)};
    }
};
