// The geometry of surfaces, as Python calls it.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "box_tree.hpp"
#include "closure.hpp"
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

// The meshes point into `arrays`, which are copies where the given ones do not suit.
std::vector<Mesh> unchecked_meshes(const py::list& given, py::list& arrays) {
    const py::str vertices_name("vertices"), faces_name("faces");
    std::vector<Mesh> meshes;
    for (const py::handle mesh : given) {
        const Array<double> vertices(mesh.attr(vertices_name));
        const Array<std::int32_t> faces(mesh.attr(faces_name));
        meshes.push_back(unchecked_mesh(vertices, faces));
        arrays.append(vertices);
        arrays.append(faces);
    }
    return meshes;
}

// For the kernels, a row for each mesh: where its vertices lie and how many there are, and likewise its
// faces. Also the arrays that those addresses are in.
py::tuple addresses(const py::list& given) {
    py::list arrays;
    Array<std::int64_t> table({static_cast<py::ssize_t>(given.size()), py::ssize_t{4}});
    std::int64_t* entry = table.mutable_data();
    for (const Mesh& mesh : unchecked_meshes(given, arrays)) {
        *entry++ = reinterpret_cast<std::intptr_t>(mesh.vertices);
        *entry++ = static_cast<std::int64_t>(mesh.n_vertices);
        *entry++ = reinterpret_cast<std::intptr_t>(mesh.faces);
        *entry++ = static_cast<std::int64_t>(mesh.n_faces);
    }
    return py::make_tuple(table, arrays);
}

std::vector<std::array<double, 2>> volumes_and_reaches(const py::list& given) {
    py::list arrays;
    const std::vector<Mesh> meshes = unchecked_meshes(given, arrays);
    Interrupt interrupt = interrupt_from(py::none());
    return without_gil([&] {
        std::vector<std::array<double, 2>> found;
        const Mesh* last = nullptr;
        for (const Mesh& mesh : meshes) {
            if (!last || mesh.faces != last->faces || mesh.n_faces > last->n_faces ||
                mesh.n_vertices < last->n_vertices)
                check_corners(mesh);
            found.push_back(volume_and_reach(mesh, meshes[(found.size() + 1) % meshes.size()]));
            last = &mesh;
            interrupt.after(mesh.n_faces);
        }
        return found;
    });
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

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.def("closure", &closure);
    module.def("sides", &sides);
    module.def("volumes_and_reaches", &volumes_and_reaches);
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
