// The geometry of surfaces, as Python calls it.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "box_tree.hpp"
#include "clipping.hpp"
#include "closure.hpp"
#include "common/binding.hpp"
#include "common/locality_order.hpp"
#include "measures.hpp"
#include "point_tree.hpp"

using namespace shapebench;

namespace {

const Face* faces_of(const Array<std::int32_t>& faces) {
    require(faces.ndim() == 2 && faces.shape(0) > 0 && faces.shape(1) == 3, "faces must have shape (f, 3)");
    return reinterpret_cast<const Face*>(faces.data());
}

const Vector* points_of(const Array<double>& points) {
    require(points.ndim() == 2 && points.shape(1) == 3, "points must have shape (n, 3)");
    return reinterpret_cast<const Vector*>(points.data());
}

Mesh unchecked_mesh(const Array<double>& vertices, const Array<std::int32_t>& faces) {
    return {points_of(vertices), faces_of(faces), static_cast<std::size_t>(faces.shape(0)),
            static_cast<std::size_t>(vertices.shape(0))};
}

void check_corners(const Mesh& mesh) {
    std::uint32_t greatest = 0;  // a negative index becomes a huge one
    const auto* corners = reinterpret_cast<const std::uint32_t*>(mesh.faces);
    for (std::size_t k = 0; k < 3 * mesh.n_faces; ++k) greatest = greater(greatest, corners[k]);
    require(greatest < mesh.n_vertices, "a face names a vertex that is not there");
}

Mesh mesh_of(const Array<double>& vertices, const Array<std::int32_t>& faces) {
    const Mesh mesh = unchecked_mesh(vertices, faces);
    check_corners(mesh);
    return mesh;
}

// Python's meshes, held while work goes on without the GIL. Arrays that do not suit are copied.
class Meshes {
public:
    explicit Meshes(const py::iterable& given) {
        const py::str vertices_name("vertices"), faces_name("faces");
        for (const py::handle mesh : given) {
            const Array<double> vertices(mesh.attr(vertices_name));
            const Array<std::int32_t> faces(mesh.attr(faces_name));
            meshes_.push_back(unchecked_mesh(vertices, faces));
            require(vertices.size() > 0, "a mesh has no vertices");
            arrays_.insert(arrays_.end(), {vertices, faces});
        }
    }

    Array<std::int64_t> table() const {
        Array<std::int64_t> rows({meshes_.size(), std::size_t{4}});
        std::int64_t* entry = rows.mutable_data();
        for (const Mesh& mesh : meshes_) {
            *entry++ = reinterpret_cast<std::intptr_t>(mesh.vertices);
            *entry++ = static_cast<std::int64_t>(mesh.n_vertices);
            *entry++ = reinterpret_cast<std::intptr_t>(mesh.faces);
            *entry++ = static_cast<std::int64_t>(mesh.n_faces);
        }
        return rows;
    }

    Array<double> moments(std::size_t runs) const {
        require(runs > 0 && runs <= meshes_.size(), "each run needs a mesh");
        Array<double> found({runs, std::size_t{4}, std::size_t{3}});
        auto* out = reinterpret_cast<std::array<Vector, 4>*>(found.mutable_data());
        const std::size_t each = meshes_.size() / runs;
        without_gil([&] {
            for (std::size_t k = 0; k < runs; ++k) out[k] = shapebench::moments(&meshes_[k * each], each);
        });
        return found;
    }

    std::vector<std::array<double, 2>> volumes_and_reaches() const {
        Interrupt interrupt = interrupt_from(py::none());
        return without_gil([&] {
            std::vector<std::array<double, 2>> found;
            const Mesh* last = nullptr;
            for (const Mesh& mesh : meshes_) {
                if (!last || mesh.faces != last->faces || mesh.n_faces > last->n_faces ||
                    mesh.n_vertices < last->n_vertices)
                    check_corners(mesh);
                found.push_back(volume_and_reach(mesh, meshes_[(found.size() + 1) % meshes_.size()]));
                last = &mesh;
                interrupt.after(mesh.n_faces);
            }
            return found;
        });
    }

private:
    std::vector<Mesh> meshes_;
    std::vector<py::object> arrays_;
};

// `mean + scale * offsets`, for each row of offsets. NumPy would pass over them three times.
Array<double> displaced(const Array<double>& mean, const Array<float>& offsets, double scale) {
    points_of(mean);
    require(offsets.ndim() == 2 && offsets.shape(1) == mean.size(), "offsets must have shape (n, 3v)");
    const py::ssize_t n = offsets.shape(0), size = mean.size();
    Array<double> shapes({n, mean.shape(0), py::ssize_t{3}});
    without_gil([=, out = shapes.mutable_data(), usual = mean.data(), moves = offsets.data()] {
        for (py::ssize_t i = 0; i < n; ++i)
            for (py::ssize_t k = 0; k < size; ++k) out[i * size + k] = usual[k] + scale * moves[i * size + k];
    });
    return shapes;
}

// The corners of the faces that are left within some `HalfSpace`s, or None if there is nothing to cut off.
py::object clipped(const Array<double>& vertices, const Array<std::int32_t>& faces,
                   const Array<double>& sides) {
    require(sides.ndim() == 2 && sides.shape(1) == sizeof(HalfSpace) / sizeof(double),
            "sides must have shape (n, 7)");
    const Mesh mesh = mesh_of(vertices, faces);
    const HalfSpace* first = reinterpret_cast<const HalfSpace*>(sides.data());
    const auto kept = without_gil([&] { return clip(mesh, {first, first + sides.shape(0)}); });
    if (!kept) return py::none();
    return Array<double>({3 * kept->size(), std::size_t{3}}, &kept->front()[0].x);
}

// The closed faces, how many of them are caps, the idle vertices, and whether any were welded.
py::tuple closure(const Array<double>& vertices, const Array<std::int32_t>& faces) {
    const Mesh mesh = mesh_of(vertices, faces);
    const Closure found = without_gil([&] { return Closure(mesh); });
    const auto n = static_cast<py::ssize_t>(found.faces.size());
    return py::make_tuple(n ? Array<std::int32_t>({n, py::ssize_t{3}}, found.faces[0].data()) : faces,
                          found.n_caps, to_array<std::int64_t>(found.idle), found.welded);
}

Array<std::int64_t> sides(std::int32_t n, const Array<std::int32_t>& a, const Array<std::int32_t>& b,
                          const Array<bool>& clash) {
    require(n >= 0 && n < 1 << 30 && a.size() == b.size() && a.size() == clash.size(), "the sizes differ");
    Sides found(n);
    for (py::ssize_t k = 0; k < a.size(); ++k) {
        const std::int32_t one = a.data()[k], other = b.data()[k];
        require(lesser(one, other) >= 0 && greater(one, other) < n, "a neighbour is not there");
        found.join(one, other, clash.data()[k]);
    }
    Array<std::int64_t> labels({2, n});
    for (std::int32_t k = 0; k < 2 * n; ++k) labels.mutable_data()[k] = found.label(k % n, k >= n);
    return labels;
}

py::tuple nearest(const BoxTree& tree, const Array<double>& queries) {
    const Vector* from = points_of(queries);
    const py::ssize_t n = queries.shape(0);
    Array<std::int64_t> faces(n);
    Array<double> weights({n, py::ssize_t{3}}), distances(n);
    std::int64_t* face = faces.mutable_data();
    Vector* weight = reinterpret_cast<Vector*>(weights.mutable_data());
    double* distance = distances.mutable_data();
    without_gil([&] {
        for (py::ssize_t k = 0; k < n; ++k) {
            const Foot foot = tree.nearest(from[k]);
            face[k] = static_cast<std::int64_t>(foot.face);
            weight[k] = foot.weights;
            distance[k] = std::sqrt(foot.square);
        }
    });
    return py::make_tuple(faces, weights, distances);
}

// For each of b sets of points, the index of the nearest to each of its own queries.
Array<std::int64_t> nearest_oriented(const Array<float>& points, const Array<float>& queries) {
    require(points.ndim() == 3 && points.shape(1) > 0 && points.shape(2) == 6, "points must be (b, p, 6)");
    require(queries.ndim() == 3 && queries.shape(0) == points.shape(0) && queries.shape(2) == 6,
            "queries must be (b, q, 6)");
    const py::ssize_t sets = points.shape(0), p = points.shape(1), q = queries.shape(1);
    Array<std::int64_t> indices({sets, q});
    std::int64_t* index = indices.mutable_data();
    const auto *first = reinterpret_cast<const Oriented*>(points.data()),
               *query = reinterpret_cast<const Oriented*>(queries.data());
    without_gil([&] {
        for (py::ssize_t set = 0; set < sets; ++set) {
            const PointTree tree(first + set * p, static_cast<std::size_t>(p));
            std::size_t last = 0;
            for (py::ssize_t k = 0; k < q; ++k)
                *index++ = static_cast<std::int64_t>(last = tree.nearest(*query++, last));
        }
    });
    return indices;
}

constexpr py::ssize_t n_features = std::tuple_size_v<Features>;

Array<std::int64_t> locality_order(const Array<double>& features) {
    require(features.ndim() == 2 && features.shape(1) == n_features,
            "features must have shape (n, FEATURES)");
    const Features* first = reinterpret_cast<const Features*>(features.data());
    return to_array<std::int64_t>(
        without_gil([&] { return LocalityOrder(first, features.shape(0)).indices(); }));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.attr("FEATURES") = n_features;
    module.def("locality_order", &locality_order);
    module.def("clipped", &clipped);
    module.def("closure", &closure);
    module.def("sides", &sides);
    module.def("displaced", &displaced);
    module.def("nearest_oriented", &nearest_oriented);

    py::class_<Meshes>(module, "Meshes", py::module_local())
        .def(py::init<const py::iterable&>())
        .def("table", &Meshes::table)
        .def("moments", &Meshes::moments)
        .def("volumes_and_reaches", &Meshes::volumes_and_reaches);

    py::class_<BoxTree>(module, "BoxTree", py::module_local())
        .def(py::init([](const Array<double>& vertices, const Array<std::int32_t>& faces) {
            const Mesh mesh = mesh_of(vertices, faces);
            require(std::all_of(vertices.data(), vertices.data() + vertices.size(),
                                [](double x) { return std::abs(x) < 1e300; }),
                    "vertices must be finite");
            return without_gil([&] { return BoxTree(mesh); });
        }))
        .def("nearest", &nearest);
}
