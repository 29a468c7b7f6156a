// The loops of the matrix's error bound: over a polygon's edges, and over a row of entries.

struct OutlineScans {
    // All the stats but the depth. The vertices that are tips go to `tips`, one for each chain.
    static OutlineStats measure_outline(Polygon polygon, const Scanlines& lines, const OutlineColumns& c,
                                        std::size_t* tips) {
        const std::size_t n = polygon.size;
        place(polygon, lines.view, c.x, c.y);
        OutlineStats r = measure_edges(n, lines, c);

        c.slope[-1] = c.slope[n - 1], c.rise[-1] = c.rise[n - 1];
        std::fill_n(c.slope + n, stride - 1, c.slope[-1]), std::fill_n(c.rise + n, stride - 1, c.rise[-1]);
        Sums bending = {};
        std::size_t n_tips = 0;
        for (std::size_t first = 0; first < n; first += stride) {
            for (std::size_t l = 0, k = first; l < stride / w; ++l, k += w) {
                const Reals slope = load<double>(c.slope + k), before = load<double>(c.slope + k - 1);
                const Reals onward = load<double>(c.rise + k) * load<double>(c.rise + k - 1);
                bending[l] +=
                    onward < 0 ? 2 * lines.steepest + size_of(slope + before) : size_of(slope - before);
            }
            if (std::memcmp(c.rise + first, c.rise + first - 1, stride * sizeof(double)) == 0) continue;
            for (std::size_t k = first; k < first + stride; ++k)
                if (c.rise[k] != c.rise[k - 1]) tips[n_tips++] = k;
        }
        r.bending = total(bending), r.chains = n_tips;
        return r;
    }

    static void put_distances(const std::uint16_t* __restrict costs, const std::int32_t* __restrict places,
                              std::size_t n, double* __restrict out) {
        for (std::size_t j = 0; j < n; ++j) out[j] = costs[places[j]] * (1.0 / unit);
    }

    // Marks the shapes of b whose distance from a's i-th is not proved, and returns whether there are any.
    static bool test_bound(const std::uint16_t* __restrict costs, const BoundTerms& a, std::size_t i,
                           const BoundTerms& b, std::size_t n, float allowed,
                           std::uint8_t* __restrict fails) {
        const float own = a.own[i], bending = a.bending[i], depth = a.depth[i], area = a.area[i];
        const BoundTerms other = b;
        std::uint8_t any = 0;
        for (std::size_t j = 0; j < n; ++j) {
            const float weight = 2 - costs[j] * (1.0f / unit);  // 1 + J, which is both areas over the union
            const float crossings = bending * other.depth[j] + other.bending[j] * depth;
            const float error = own + other.own[j] + (weight + allowed) * 0.5f * crossings;
            any |= fails[j] = !(error * weight < allowed * (area + other.area[j]));
        }
        return any;
    }

private:
    static constexpr int unit = 0xFFFF;  // the cost of a distance of 1
    static constexpr std::size_t w = width<double>, stride = OutlineColumns::stride;
    using Reals = Pack<double>;
    using Sums = Reals[stride / w];

    static Reals size_of(Reals values) { return high(values, -values); }

    static double total(const Sums& sums) {
        double s[stride];
        std::memcpy(s, sums, sizeof s);
        return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }

    // Pads the polygon with its first vertex.
    static void place(Polygon polygon, const View view, double* __restrict x, double* __restrict y) {
        for (std::size_t k = 0; k < polygon.size; ++k) {
            const Point p = view(polygon.points[k]);
            x[k] = p.x, y[k] = p.y;
        }
        std::fill_n(x + polygon.size, stride, x[0]), std::fill_n(y + polygon.size, stride, y[0]);
    }

    // Fills `slope`, and `rise` with ±1.
    static OutlineStats measure_edges(std::size_t n, const Scanlines lines, const OutlineColumns c) {
        constexpr double rounder = 0x1.8p52;  // adding it rounds to a whole number
        constexpr double level = 1e-4;  // of a pitch: over less, an edge's mean |φ| is that at its start
        const double per_pitch = 1 / lines.pitch;
        const Reals steepest = splat(lines.steepest), zero = {}, start = splat(c.x[0]);
        Sums flat = {}, ends = {}, all_dx = {}, all_dy = {}, area = {};
        Reals least_x = start, most_x = start, least_y = splat(c.y[0]), most_y = least_y;
        for (std::size_t first = 0; first < n; first += stride) {
            for (std::size_t l = 0, k = first; l < stride / w; ++l, k += w) {
                const Reals x = load<double>(c.x + k), to_x = load<double>(c.x + k + 1), dx = to_x - x;
                const Reals y = load<double>(c.y + k), to_y = load<double>(c.y + k + 1), dy = to_y - y;
                store(c.slope + k, low(high(dx / (dy > 0 ? dy : dy - 1e-300), -steepest), steepest));
                store(c.rise + k, dy > 0 ? splat(1.0) : splat(-1.0));

                // In pitches, φ is the height above the nearest middle between two lines.
                const Reals from = (y - lines.base) * per_pitch - 0.5,
                            to = (to_y - lines.base) * per_pitch - 0.5;
                const Reals middle = from + rounder - rounder, to_middle = to + rounder - rounder;
                const Reals phi = from - middle, to_phi = to - to_middle, passed = to_middle - middle;
                const Reals integral = passed * 0.25 + (to_phi * size_of(to_phi) - phi * size_of(phi)) * 0.5;
                const Reals mean = (size_of(integral) + level * size_of(phi)) / (size_of(to - from) + level);
                flat[l] += high(size_of(dx) - steepest * size_of(dy), zero) * (mean + 2 * level);
                // Rounding may put a vertex that is on a line on either side of it.
                ends[l] += size_of(passed) + (size_of(phi) > 0.5 - level ? splat(2.0) : zero);

                all_dx[l] += size_of(dx), all_dy[l] += size_of(dy),
                    area[l] += (x - start + (to_x - start)) * dy;
                least_x = low(least_x, x), most_x = high(most_x, x);
                least_y = low(least_y, y), most_y = high(most_y, y);
            }
        }
        OutlineStats r;
        r.box = {{least<double>(least_x), least<double>(least_y)},
                 {-least<double>(-most_x), -least<double>(-most_y)}};
        r.flat = total(flat), r.ends = total(ends), r.area = total(area) / 2;
        r.dx = total(all_dx), r.dy = total(all_dy);
        return r;
    }
};
