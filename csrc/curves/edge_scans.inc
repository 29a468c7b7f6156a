// The loops that read every edge of a pair of polygons.

struct EdgeScans {
    static constexpr int run = EdgeTable::run, block = EdgeTable::block, word = EdgeTable::word;

    static Box box(Polygon polygon) {
        constexpr std::size_t w = width<double>;
        if (w < 2 || 2 * polygon.size < w) return polygon.box();
        const double* const values = reinterpret_cast<const double*>(polygon.points);
        Pack<double> least = load<double>(values + 2 * polygon.size - w), most = least;
        for (std::size_t k = 0; k + w <= 2 * polygon.size; k += w)
            least = low(least, load<double>(values + k)), most = high(most, load<double>(values + k));
        double corners[2 * w];
        store(corners, least), store(corners + w, most);
        Box box;
        for (std::size_t k = 0; k < 2 * w; k += 2) box.add({corners[k], corners[k + 1]});
        return box;
    }

    static void tabulate(Polygon a, Polygon b, const Box& box, EdgeTable& t) {
        t.lay_out(a, b);
        const Point centre = box.centre(), scale{1 / (box.high.x - box.low.x), 1 / (box.high.y - box.low.y)};
        for (int owner = 0; owner < 2; ++owner) {
            const Polygon polygon = owner ? b : a;
            double *const x = &t.x[t.first[owner]], *const y = &t.y[t.first[owner]];
            for (std::size_t k = 0; k < polygon.size; ++k) {
                const Point p = polygon.points[k] - centre;
                x[k] = p.x * scale.x, y[k] = p.y * scale.y;
            }
            std::fill_n(x + polygon.size, block + 1, x[0]), std::fill_n(y + polygon.size, block + 1, y[0]);
        }
        integrate(t);
        to_single_precision(t);
        for (int owner = 0; owner < 2; ++owner)
            std::fill(&t.slack[t.end[owner]], &t.slack[owner ? t.size : t.first[1]], -unreachable<float>);
        bound_runs(t.rough_x.data(), t.size / run, t.low_x.data(), t.high_x.data());
        bound_runs(t.rough_y.data(), t.size / run, t.low_y.data(), t.high_y.data());
        bound_words(t);
        find_halts(t);
    }

    // Lists every pair of edges that may touch, once, except an edge and the next. Returns the length of the
    // list, or -1 if more than `most` runs and blocks had to be compared. `out` needs room for a word more.
    static int near_edges(const EdgeTable& t, int most, NearEdges* out) {
        constexpr int runs = EdgeTable::runs_in_block;
        int n = 0, kept = 0;
        for (int q = 0; q < t.size / block; ++q) {
            const auto least = [&](const float* v) { return low(low(v[0], v[1]), low(v[2], v[3])); };
            const auto greatest = [&](const float* v) { return high(high(v[0], v[1]), high(v[2], v[3])); };
            const RoughBox box{least(&t.low_x[runs * q]), least(&t.low_y[runs * q]),
                               greatest(&t.high_x[runs * q]), greatest(&t.high_y[runs * q])};
            const Pack<float> low_x = splat(box.low_x), high_x = splat(box.high_x);
            const Pack<float> low_y = splat(box.low_y), high_y = splat(box.high_y);
            for (int first = 0, end = start_of_advance(t, q); first < end; first += word) {
                if (!t.words[first / word].touches(box)) continue;
                std::uint64_t meeting = 0;
                for (int l = 0; l < word; l += width<float>) {
                    const auto own = [&](const Column<float>& of) { return load<float>(&of[first + l]); };
                    const Pack<float> gap = high(high(own(t.low_x) - high_x, low_x - own(t.high_x)),
                                                 high(own(t.low_y) - high_y, low_y - own(t.high_y)));
                    meeting |= at_most(gap, Pack<float>{}) << l;
                }
                meeting &= UINT64_MAX >> high(first + word - end, 0);
                for (; meeting != 0; meeting &= meeting - 1) out[n++] = {first + lowest_bit(meeting), q, 0};
                if (n > most) return -1;
            }
        }
        for (int k = 0; k < n; ++k) {
            const int p = out[k].run, q = out[k].block;
            const std::uint64_t pairs = touching(t, p, q) & in_order[high(p - runs * q + 2, 0)];
            out[kept] = {p, q, pairs};
            kept += pairs != 0;
        }
        return kept;
    }

    // Lists the edges with one end above `level` and one not, and returns how many.
    static int straddling(const EdgeTable& t, float level, int* out) {
        int n = 0;
        for (int first = 0; first < t.size; first += word) {
            const float* const y = &t.rough_y[first];
            std::uint64_t below = 0;
            for (int l = 0; l < word; l += width<float>)
                below |= at_most(load<float>(y + l), splat(level)) << l;
            const std::uint64_t next = below >> 1 | std::uint64_t{y[word] <= level} << (word - 1);
            for (std::uint64_t changes = below ^ next; changes != 0; changes &= changes - 1) {
                const int edge = out[n] = first + lowest_bit(changes);
                n += edge < t.end[t.owner(edge)];
            }
        }
        return n;
    }

private:
    // The pairs whose second edge comes at least two after the first, for a run that starts 8 or more edges
    // before the block, 4 before it, with it, and so on.
    static constexpr auto in_order = [] {
        std::array<std::uint64_t, EdgeTable::runs_in_block + 2> masks{};
        for (int k = 0; k < int(masks.size()); ++k)
            for (int bit = 0; bit < run * block; ++bit)
                masks[k] |= std::uint64_t{bit % block > (k - 2) * run + bit / block + 1} << bit;
        return masks;
    }();

    static void integrate(EdgeTable& t) {
        constexpr int w = width<double>, stride = EdgeTable::stride;
        const double *const x = t.x.data(), *const y = t.y.data();
        double* const out = t.strided_integral.data() + stride;
        Pack<double> sums[stride / w] = {};
        for (int first = 0, size = t.size; first < size; first += stride) {
            for (int l = 0, k = first; l < stride / w; ++l, k += w) {
                const Pack<double> dy = load<double>(y + k + 1) - load<double>(y + k);
                store(out + k, sums[l] += (load<double>(x + k) + load<double>(x + k + 1)) * 0.5 * dy);
            }
        }
    }

    // Fills the single-precision columns. A coordinate is then off by under 2^-25, and a cross product by
    // under 10^-6 of its edges' lengths.
    static void to_single_precision(EdgeTable& t) {
        std::copy_n(t.x.data(), t.size + block, t.rough_x.data());
        std::copy_n(t.y.data(), t.size + block, t.rough_y.data());
        const float *const x = t.rough_x.data(), *const y = t.rough_y.data();
        float *const sum_x = t.sum_x.data(), *const sum_y = t.sum_y.data(), *const slack = t.slack.data();
        float *const all_dx = t.dx.data(), *const all_dy = t.dy.data();
        for (int k = 0, size = t.size; k < size; k += width<float>) {
            const Pack<float> from_x = load<float>(x + k), to_x = load<float>(x + k + 1), dx = to_x - from_x;
            const Pack<float> from_y = load<float>(y + k), to_y = load<float>(y + k + 1), dy = to_y - from_y;
            store(sum_x + k, from_x + to_x), store(all_dx + k, dx);
            store(sum_y + k, from_y + to_y), store(all_dy + k, dy);
            store(slack + k, (magnitude(dx) + magnitude(dy)) * 2e-6f);
        }
    }

    static void bound_runs(const float* __restrict v, int n, float* __restrict least,
                           float* __restrict most) {
        for (int p = 0; p < n; ++p, v += run) {
            least[p] = low(low(low(v[0], v[1]), low(v[2], v[3])), v[4]);
            most[p] = high(high(high(v[0], v[1]), high(v[2], v[3])), v[4]);
        }
    }

    // The last word, which may be partly filled, is taken to be everywhere.
    static void bound_words(EdgeTable& t) {
        const int full = t.size / run / word;
        for (int k = 0; k < full; ++k) {
            const auto lowest = [&](const Column<float>& of, float sign) {
                Pack<float> found = splat(unreachable<float>);
                for (int l = 0; l < word; l += width<float>)
                    found = low(found, load<float>(&of[k * word + l]) * sign);
                return least<float>(found) * sign;
            };
            t.words[k] = {lowest(t.low_x, 1), lowest(t.low_y, 1), lowest(t.high_x, -1), lowest(t.high_y, -1)};
        }
        t.words[full] = {-1, -1, 1, 1};
    }

    static void find_halts(EdgeTable& t) {
        const float *dx = t.dx.data(), *dy = t.dy.data();
        std::int32_t* const halts = t.halts.data();
        for (int p = 0, n = t.size / run; p < n; ++p, dx += run, dy += run) {
            const auto along = [](const float* d) {
                return (low(low(d[0], d[1]), low(d[2], d[3])) <= 0 ? 1 : 0) |
                       (high(high(d[0], d[1]), high(d[2], d[3])) >= 0 ? 2 : 0);
            };
            halts[p] = along(dx) | along(dy) << 2;
        }
    }

    // A run from which the boundary keeps advancing in one direction to the block's end, and so cannot meet
    // itself. Padding halts in every direction, so no such stretch joins the two polygons.
    static int start_of_advance(const EdgeTable& t, int q) {
        const int end = EdgeTable::runs_in_block * (q + 1);
        int start = end, halts = 0;
        for (int back = 1; back <= EdgeTable::runs_in_block + 1; ++back) {
            halts |= back > end ? 15 : t.halts[end - back];
            start -= halts != 15;
        }
        return start;
    }

    // Two segments meet only if they do so as seen along each of them.
    static std::uint64_t touching(const EdgeTable& t, int p, int q) {
        std::uint64_t pairs = 0;
        for (int l = 0; l < block; l += width<float>) {
            const auto own = [&](const Column<float>& of) { return load<float>(&of[q * block + l]); };
            const Pack<float> vx = own(t.dx), vy = own(t.dy);
            for (int i = 0; i < run; ++i) {
                const int k = p * run + i;
                const float ux = t.dx[k], uy = t.dy[k];
                const Pack<float> mx = own(t.sum_x) - t.sum_x[k], my = own(t.sum_y) - t.sum_y[k];
                const Pack<float> reach = magnitude(vx * uy - vy * ux) + (own(t.slack) + t.slack[k]);
                const std::uint64_t along_v = at_most(magnitude(mx * vy - my * vx), reach);
                pairs |= (along_v & at_most(magnitude(mx * uy - my * ux), reach)) << (i * block + l);
            }
        }
        return pairs;
    }
};
