// The kernels that cast rays. casting.py explains the slots, and raster/grid.py the coordinates.

struct Layout {
    Index columns, lines, steps, first_shift;
};

struct Point {
    double u, v, depth;
};

// The arguments that every kernel here begins with.
#define RAYS const Layout *layouts, int *counts, Depth *depths, Index rows, Index slots
#define RAY(mesh, row) \
    Ray { counts + 2 * ((mesh) * rows + (row)), depths + 2 * ((mesh) * slots * rows + (row)), 2 * rows }

// Side 0 has the falling ends and side 1 the rising ones. After `wind`, they have the left and the right
// ends of the spans, and `counts[0]` is the number of those.
struct Ray {
    int* counts;
    Depth* depths;
    Index stride;

    __device__ Depth& at(int slot, int side) const { return depths[slot * stride + side]; }
};

// An edge, from its lower vertex. Both of its faces get the same bits from it.
struct Edge {
    Point from;
    double u_slope, depth_slope;

    __device__ Edge(const Point& a, const Point& b) : from(a) {
        const double inverse = 1 / (b.v - a.v);
        u_slope = (b.u - a.u) * inverse, depth_slope = (b.depth - a.depth) * inverse;
    }

    __device__ Point at(double line, double shift) const {
        return {from.u + (line - from.v) * u_slope - shift, line, from.depth + (line - from.v) * depth_slope};
    }
};

// Fills the slots. If a ray has too few, `wanted` is raised to the number that it needs.
KERNEL cast(Index n, RAYS, const Mesh* meshes, Index most_faces, Index lanes, const Point* placed,
            Index stride, const double* shifts, int* wanted) {
    FOR_EACH(item, n) {
        const Index face = item % most_faces, lane = item / most_faces % lanes, m = item / most_faces / lanes;
        if (face >= meshes[m].n_faces) continue;
        const int* corners = meshes[m].faces + 3 * face;
        const Point* own = placed + m * stride;
        Point low = own[corners[0]], middle = own[corners[1]], high = own[corners[2]];
        bool turned = false;
        if (middle.v < low.v) exchange(low, middle), turned = !turned;
        if (high.v < middle.v) exchange(middle, high), turned = !turned;
        if (middle.v < low.v) exchange(low, middle), turned = !turned;
        const Index first_line = Index(ceil(low.v)) + lane;
        if (first_line >= high.v) continue;
        const Layout layout = layouts[m];
        const Edge longest(low, high), below(low, middle), above(middle, high);
        for (Index line = first_line; line < high.v; line += lanes) {
            const double shift = shifts[layout.first_shift + line];
            const Point a = longest.at(line, shift);
            const Point b = line < middle.v ? below.at(line, shift) : above.at(line, shift);
            // Rounding could take an end just off the grid.
            const double first = greater(ceil(lesser(a.u, b.u)), 0.0);
            const int count = lesser(ceil(greater(a.u, b.u)), double(layout.columns)) - first;
            if (count <= 0) continue;
            const double slope = (b.depth - a.depth) / (b.u - a.u);
            const double depth = a.depth + (first - a.u) * slope + 0.5;
            const int side = (b.u < a.u) != turned;
            for (int k = 0; k < count; ++k) {
                const Ray ray = RAY(m, line * layout.columns + Index(first) + k);
                const int slot = atomicAdd(ray.counts + side, 1);
                if (slot < slots) ray.at(slot, side) = int(k * slope + depth);
                else atomicMax(wanted, slot + 1);
            }
        }
    }
}

// The non-zero rule: the inside is the union of the intervals between the s-th falling end and the s-th
// rising one. Adds each ray's length inside, and its number of ends, to its line's two `tallies`.
KERNEL wind(Index n, RAYS, Index lines, Word* tallies) {
    FOR_EACH(item, n) {
        const Index m = item / rows, row = item % rows;
        const Ray ray = RAY(m, row);
        const int count = ray.counts[0];  // a closed mesh is met as often in each direction
        if (!count) continue;
        for (int side = 0; side < 2; ++side)
            for (int slot = 1; slot < count; ++slot)
                for (int k = slot; k > 0 && ray.at(k, side) < ray.at(k - 1, side); --k)
                    exchange(ray.at(k, side), ray.at(k - 1, side));
        int spans = 0, covered = 0, length = 0;
        for (int slot = 0; slot < count; ++slot) {
            const int falling = ray.at(slot, 0), rising = ray.at(slot, 1);
            const int left = greater(lesser(falling, rising), covered), right = greater(falling, rising);
            if (left >= right) continue;
            if (!spans || covered < left) ray.at(spans++, 0) = left;
            ray.at(spans - 1, 1) = covered = right;
            length += right - left;
        }
        ray.counts[0] = spans;
        Word* tally = tallies + 2 * (m * lines + row / layouts[m].columns);
        atomicAdd(tally, Word(length));
        atomicAdd(tally + 1, Word(2 * count));
    }
}

// For each pair of neighbouring meshes, adds up the length that is inside both along each line.
KERNEL share(Index n, RAYS, Index lines, Word* sums) {
    FOR_EACH(item, n) {
        const Index pair = item / rows, row = item % rows;
        const Ray a = RAY(2 * pair, row), b = RAY(2 * pair + 1, row);
        Word length = 0;
        for (int i = 0, j = 0; i < a.counts[0] && j < b.counts[0]; a.at(i, 1) < b.at(j, 1) ? ++i : ++j)
            length += greater(lesser(a.at(i, 1), b.at(j, 1)) - greater(a.at(i, 0), b.at(j, 0)), 0);
        if (length) atomicAdd(sums + pair * lines + row / layouts[2 * pair].columns, length);
    }
}

// How many items each couple of rows needs in each group: the most spans that any of its rays has.
KERNEL count_items(Index n, RAYS, Index meshes, int* deepest) {
    FOR_EACH(item, n) {
        const Index couples = (rows + 1) / 2, first = item / couples * LANES, couple = item % couples;
        int most = 0;
        for (Index m = first; m < lesser(first + LANES, meshes); ++m)
            for (Index row = 2 * couple; row < lesser(2 * couple + 2, rows); ++row)
                most = greater(most, RAY(m, row).counts[0]);
        deepest[item] = most;
    }
}

// Writes the items. Those of the k-th couple, counted through all groups, go from `starts[k]` to the next.
KERNEL pack(Index n, RAYS, Index meshes, Item* const* starts) {
    FOR_EACH(item, n) {
        const Index couples = (rows + 1) / 2, k = item / LANES, lane = item % LANES;
        const Index m = k / couples * LANES + lane, row = k % couples * 2;
        for (int slot = 0; starts[k] + slot < starts[k + 1]; ++slot) {
            Word rights = 0, lefts = 0;
            for (int half = 0; half < 2 && m < meshes && row + half < rows; ++half)
                if (const Ray ray = RAY(m, row + half); slot < ray.counts[0]) {
                    lefts |= Word(Depth(-ray.at(slot, 0))) << 16 * half;
                    rights |= Word(ray.at(slot, 1)) << 16 * half;
                }
            starts[k][slot].rights[lane] = rights, starts[k][slot].negated_lefts[lane] = lefts;
        }
    }
}
