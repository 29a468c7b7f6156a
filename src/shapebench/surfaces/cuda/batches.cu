// The kernels that go over meshes' vertices.

constexpr int AT_ONCE = 8;
struct alignas(16) Scores {
    float at[AT_ONCE];
};

// `mean + scale * scores @ moves`. An item is one coordinate of AT_ONCE meshes.
KERNEL draw(Index n, const double* mean, const float* moves, double scale, Index size, const Scores* scores,
            Index modes, double* out) {
    FOR_EACH(item, n) {
        const Index set = item / size, coordinate = item % size, sets = n / size;
        float offsets[AT_ONCE] = {};
        for (Index mode = 0; mode < modes; ++mode) {
            const float move = moves[mode * size + coordinate];
            const Scores some = scores[mode * sets + set];
            for (int k = 0; k < AT_ONCE; ++k) offsets[k] = fmaf(some.at[k], move, offsets[k]);
        }
        for (int k = 0; k < AT_ONCE; ++k)
            out[(set * AT_ONCE + k) * size + coordinate] = mean[coordinate] + scale * offsets[k];
    }
}

// There is no atomic minimum of doubles.
__device__ void lower(double* least, double value) {
    auto* bits = reinterpret_cast<unsigned long long*>(least);
    for (auto seen = *bits; value < __longlong_as_double(seen);)
        seen = atomicCAS(bits, seen, __double_as_longlong(value));
}

// Puts the vertices in their frames, each of which serves a `run` of meshes, and stores them if there is an
// `out`. Lowers `least`, which has each mesh's least coordinates and its greatest ones negated. A NaN counts
// as out of all bounds. The `lanes` items of a mesh take its vertices in turn.
KERNEL place(Index n, const Mesh* meshes, const double* frames, Index run, Index lanes, Index stride,
             double* out, double* least) {
    const double infinity = __longlong_as_double(0x7FFLL << 52);
    FOR_EACH(item, n) {
        const Index m = item / lanes;
        const Mesh mesh = meshes[m];
        const double* frame = frames + m / run * 15;
        double own[6] = {infinity, infinity, infinity, infinity, infinity, infinity};
        for (Index k = item % lanes; k < mesh.n_vertices; k += lanes) {
            const double* p = mesh.vertices + 3 * k;
            const double x = p[0] - frame[0], y = p[1] - frame[1], z = p[2] - frame[2];
            for (int c = 0; c < 3; ++c) {
                const double placed = x * frame[3 + c] + y * frame[6 + c] + z * frame[9 + c] + frame[12 + c];
                if (out) out[(m * stride + k) * 3 + c] = placed;
                own[c] = placed == placed ? lesser(own[c], placed) : -infinity;
                own[3 + c] = lesser(own[3 + c], -placed);
            }
        }
        for (int c = 0; c < 6; ++c) lower(least + 6 * m + c, own[c]);
    }
}

// For each run of meshes, the centre of some of its vertices, and then their scatter matrix.
KERNEL moments(Index n, const Mesh* meshes, Index run, double* out) {
    constexpr Index some = 256;  // of each mesh
    FOR_EACH(item, n) {
        const Mesh* first = meshes + item * run;
        const double origin[] = {first->vertices[0], first->vertices[1], first->vertices[2]};
        double sums[3] = {}, products[9] = {}, count = 0;
        for (const Mesh* mesh = first; mesh < first + run; ++mesh)
            for (Index k = 0, step = mesh->n_vertices / some + 1; k < mesh->n_vertices; k += step, ++count) {
                double p[3];
                for (int c = 0; c < 3; ++c) sums[c] += p[c] = mesh->vertices[3 * k + c] - origin[c];
                for (int c = 0; c < 9; ++c) products[c] += p[c / 3] * p[c % 3];
            }
        for (int c = 0; c < 3; ++c) out[12 * item + c] = origin[c] + 1 / count * sums[c];
        for (int c = 0; c < 9; ++c)
            out[12 * item + 3 + c] = products[c] - 1 / count * sums[c / 3] * sums[c % 3];
    }
}
