// Making any mesh bound a region: its vertices are welded, its faces are made to agree in their winding, and
// its holes are capped.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "components.hpp"
#include "measures.hpp"
#include "vector.hpp"

namespace shapebench {

// Remembers the index with which each triple of whole numbers was first seen.
class FirstSeen {
public:
    explicit FirstSeen(std::size_t most) {
        while (std::size_t{1} << bits_ < 3 * most) ++bits_;
        keys_.resize(std::size_t{1} << bits_);
        indices_.assign(keys_.size(), -1);
    }

    std::int32_t operator()(std::int64_t a, std::int64_t b, std::int64_t c, std::int32_t index) {
        // With overflow, this is as good as unique.
        const std::uint64_t key = std::uint64_t(a) * 0x6C8E9CF570932BD5u +
                                  std::uint64_t(b) * 0x2545F4914F6CDD1Du +
                                  std::uint64_t(c) * 0x5851F42D4C957F2Du;
        std::size_t place = (key ^ key >> 29) * 0x9E3779B97F4A7C15u >> (64 - bits_);
        while (indices_[place] >= 0 && keys_[place] != key) place = (place + 1) & (keys_.size() - 1);
        if (indices_[place] < 0) keys_[place] = key, indices_[place] = index;
        return indices_[place];
    }

private:
    int bits_ = 1;
    std::vector<std::uint64_t> keys_;
    std::vector<std::int32_t> indices_;
};

// Gives one index to all the vertices at one place, as files that repeat them need. Returns whether that
// changed a face.
inline bool weld(std::vector<Face>& faces, const Vector* vertices, std::int32_t n_vertices) {
    // Of the mesh's size. It is no round number, so that round coordinates are far from a step.
    constexpr double same_place = 1.23e-9;
    double size = 0;
    for (std::int32_t k = 0; k < n_vertices; ++k) {
        const Vector offset = vertices[k] - vertices[0];
        size = std::max({size, std::abs(offset.x), std::abs(offset.y), std::abs(offset.z)});
    }
    const double step = same_place * size > 0 ? same_place * size : 1;
    FirstSeen first_seen(n_vertices);
    std::vector<std::int32_t> firsts(n_vertices);
    for (std::int32_t k = 0; k < n_vertices; ++k) {
        const Vector offset = vertices[k] - vertices[0];
        firsts[k] = first_seen(std::llrint(offset.x / step), std::llrint(offset.y / step),
                               std::llrint(offset.z / step), k);
    }
    bool changed = false;
    for (Face& face : faces)
        for (std::int32_t& corner : face) changed |= firsts[corner] != corner, corner = firsts[corner];
    return changed;
}

// A face that is repeated, or has no three corners, would only hide which faces are neighbours.
inline void drop_improper(std::vector<Face>& faces) {
    FirstSeen first_seen(faces.size());
    std::vector<Face> proper;
    proper.reserve(faces.size());
    for (std::int32_t k = 0; k < std::int32_t(faces.size()); ++k) {
        const auto [a, b, c] = faces[k];
        const std::int32_t low = lesser(lesser(a, b), c), high = greater(greater(a, b), c);
        if (a != b && b != c && c != a && first_seen(low, a ^ b ^ c ^ low ^ high, high, k) == k)
            proper.push_back(faces[k]);
    }
    if (!proper.empty()) faces.swap(proper);
}

// One face's walk along an edge, which is `rising` if it goes from the edge's lower vertex to its higher.
struct Walk {
    std::int32_t low, high, face;
    bool rising;
};

// In the order of their edges, by two counting sorts.
inline std::vector<Walk> sorted_walks(const std::vector<Face>& faces, std::int32_t n_vertices) {
    std::vector<Walk> walks, sorted;
    walks.reserve(3 * faces.size());
    for (std::int32_t k = 0; k < std::int32_t(faces.size()); ++k)
        for (int c = 0; c < 3; ++c)
            if (const std::int32_t a = faces[k][c], b = faces[k][(c + 1) % 3]; a != b)
                walks.push_back({lesser(a, b), greater(a, b), k, a < b});
    sorted.resize(walks.size());
    for (const auto vertex : {&Walk::high, &Walk::low}) {
        std::vector<std::int32_t> starts(n_vertices + 1);
        for (const Walk& walk : walks) ++starts[walk.*vertex + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const Walk& walk : walks) sorted[starts[walk.*vertex]++] = walk;
        walks.swap(sorted);
    }
    return walks;
}

// Calls `visit(first, count)` with the walks along each edge.
template <class Visit>
void for_each_edge(const std::vector<Walk>& walks, Visit visit) {
    for (std::size_t first = 0, stop = 0; first < walks.size(); first = stop) {
        const Walk& walk = walks[first];
        while (stop < walks.size() && walks[stop].low == walk.low && walks[stop].high == walk.high) ++stop;
        visit(&walk, stop - first);
    }
}

// In each connected part, flips the faces that are wound against the most; or on a tie, against the first.
inline void make_consistent(std::vector<Face>& faces, std::vector<Walk>& walks) {
    const auto n = std::int32_t(faces.size());
    Sides sides(n);
    for_each_edge(walks, [&](const Walk* walk, std::size_t count) {
        if (count == 2) sides.join(walk[0].face, walk[1].face, walk[0].rising == walk[1].rising);
    });
    std::vector<std::int32_t> votes(2 * faces.size());
    for (std::int32_t k = 0; k < n; ++k) ++votes[sides.label(k, false)];
    std::vector<char> flips(n);
    for (std::int32_t k = 0; k < n; ++k) {
        const std::int32_t kept = sides.label(k, false), flipped = sides.label(k, true);
        flips[k] = votes[kept] == votes[flipped] ? flipped < kept : votes[kept] < votes[flipped];
        if (flips[k]) std::swap(faces[k][0], faces[k][2]);
    }
    for (Walk& walk : walks) walk.rising ^= flips[walk.face];
}

// Adds a fan to each hole: a face (end, start, apex) for each walk that none in the other direction cancels.
// The apexes are numbered from `n_vertices`. Holes that touch are one.
inline void cap(std::vector<Face>& faces, const std::vector<Walk>& walks, std::int32_t n_vertices) {
    const std::size_t own = faces.size();
    Components holes(n_vertices);
    for_each_edge(walks, [&](const Walk* walk, std::size_t count) {
        int net = 0;
        for (std::size_t k = 0; k < count; ++k) net += walk[k].rising ? 1 : -1;
        if (net == 0) return;
        holes.join(walk->low, walk->high);
        faces.insert(faces.end(), std::abs(net),
                     net > 0 ? Face{walk->high, walk->low, 0} : Face{walk->low, walk->high, 0});
    });
    std::vector<std::int32_t> apexes(n_vertices);  // by each hole's root; 0 until it has one
    std::int32_t next = n_vertices;
    for (std::size_t k = own; k < faces.size(); ++k) {
        std::int32_t& apex = apexes[holes.root(faces[k][0])];
        faces[k][2] = apex = apex ? apex : next++;
    }
}

// What closes a mesh. One that is closed already gets no `faces`. Otherwise the last `n_caps` are the fans.
struct Closure {
    std::vector<Face> faces;
    std::size_t n_caps = 0;
    std::vector<std::int32_t> idle;  // vertices that are in no face
    bool welded = false;

    explicit Closure(const Mesh& mesh) {
        const auto n_vertices = std::int32_t(mesh.n_vertices);
        if (!is_closed(mesh.faces, mesh.n_faces)) {
            faces.assign(mesh.faces, mesh.faces + mesh.n_faces);
            welded = weld(faces, mesh.vertices, n_vertices);
        }
        if (!faces.empty() && !(welded && is_closed(faces.data(), faces.size()))) {
            drop_improper(faces);
            std::vector<Walk> walks = sorted_walks(faces, n_vertices);
            make_consistent(faces, walks);
            const std::size_t own = faces.size();
            cap(faces, walks, n_vertices);
            n_caps = faces.size() - own;
        }
        const Face* own = faces.empty() ? mesh.faces : faces.data();
        std::vector<char> used(n_vertices);
        for (std::size_t k = 0, n = faces.empty() ? mesh.n_faces : faces.size() - n_caps; k < n; ++k)
            for (const std::int32_t corner : own[k]) used[corner] = true;
        for (std::int32_t k = 0; k < n_vertices; ++k)
            if (!used[k]) idle.push_back(k);
    }
};

}  // namespace shapebench
