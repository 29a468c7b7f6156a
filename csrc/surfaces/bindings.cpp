// The geometry of surfaces, as Python calls it.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "box_tree.hpp"
#include "common/binding.hpp"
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

Mesh mesh_of(const Array<double>& vertices, const Array<std::int32_t>& faces) {
    const Mesh mesh{points_of(vertices), faces_of(faces), static_cast<std::size_t>(faces.shape(0))};
    std::uint32_t greatest = 0;  // a negative index becomes a huge one
    for (const std::int32_t *index = faces.data(), *end = index + faces.size(); index < end; ++index)
        greatest = greater(greatest, static_cast<std::uint32_t>(*index));
    require(greatest < vertices.shape(0), "a face names a vertex that is not there");
    return mesh;
}

// For the kernels, a row for each mesh: where its vertices lie and how many there are, and likewise its
// faces. Also the arrays that those addresses are in, which are copies where the given ones do not suit.
py::tuple addresses(const py::list& meshes) {
    Array<std::int64_t> table({static_cast<py::ssize_t>(meshes.size()), py::ssize_t{4}});
    std::int64_t* entry = table.mutable_data();
    const py::str vertices_name("vertices"), faces_name("faces");
    py::list arrays;
    for (const py::handle mesh : meshes) {
        const Array<double> vertices(mesh.attr(vertices_name));
        const Array<std::int32_t> faces(mesh.attr(faces_name));
        *entry++ = reinterpret_cast<std::intptr_t>(points_of(vertices));
        *entry++ = vertices.shape(0);
        *entry++ = reinterpret_cast<std::intptr_t>(faces_of(faces));
        *entry++ = faces.shape(0);
        arrays.append(vertices);
        arrays.append(faces);
    }
    return py::make_tuple(table, arrays);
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

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.def("is_closed", [](const Array<std::int32_t>& faces) {
        const Face* first = faces_of(faces);
        const auto n = static_cast<std::size_t>(faces.shape(0));
        return without_gil([&] { return is_closed(first, n); });
    });
    module.def("volume_and_reach", [](const Array<double>& vertices, const Array<std::int32_t>& faces) {
        const Mesh mesh = mesh_of(vertices, faces);
        const auto [volume, reach] = without_gil([&] { return volume_and_reach(mesh); });
        return py::make_tuple(volume, reach);
    });
    module.def("addresses", &addresses);
    module.def("nearest_oriented", &nearest_oriented);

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
