// The loop over a spline's segments, as many at once as a vector holds points.

struct SplineScans {
    // Does segments 1 to m - 3, whose control points all lie side by side. False if they are too few.
    static bool inner_segments(const Point* control, std::size_t m, const double* weights, std::size_t steps,
                               Point* out) {
        constexpr std::size_t w = width<double>, points = w / 2;
        if (points == 0 || m < points + 3) return false;
        for (std::size_t next = 1; next < m - 2; next += points) {
            const std::size_t k = std::min(next, m - 2 - points);
            const double* const values = reinterpret_cast<const double*>(control + k - 1);
            const Pack<double> a = load<double>(values), b = load<double>(values + 2),
                               c = load<double>(values + 4), d = load<double>(values + 6);
            for (std::size_t step = 0; step < steps; ++step) {
                const double* const weight = weights + 4 * step;
                double made[w];
                store(made, weight[0] * a + weight[1] * b + weight[2] * c + weight[3] * d);
                for (std::size_t j = 0; j < points; ++j)
                    std::memcpy(out + (k + j) * steps + step, made + 2 * j, sizeof(Point));
            }
        }
        return true;
    }
};
