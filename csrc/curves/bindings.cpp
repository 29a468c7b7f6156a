// The geometry of curves, as Python calls it.
#include <pybind11/functional.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "clipping.hpp"
#include "common/binding.hpp"
#include "common/locality_order.hpp"
#include "common/prefetch.hpp"
#include "crossings.hpp"
#include "outline_stats.hpp"
#include "polygon_set.hpp"
#include "projection.hpp"
#include "repeats.hpp"
#include "risk.hpp"
#include "spline.hpp"
#include "strip_plan.hpp"
#include "sweep.hpp"

using namespace shapebench;

namespace {

using Pair = std::array<double, 2>;

// Each of n sets of queries on a path of its own.
py::tuple project_points(const Array<double>& paths, const Array<double>& queries) {
    require(paths.ndim() == 3 && paths.shape(1) >= 2 && paths.shape(2) == 2,
            "paths must have shape (n, v, 2), with two points at least");
    require(queries.ndim() == 3 && queries.shape(0) == paths.shape(0) && queries.shape(2) == 2,
            "queries must have shape (n, q, 2)");
    const py::ssize_t n = paths.shape(0), v = paths.shape(1), q = queries.shape(1);
    const Point* from = reinterpret_cast<const Point*>(paths.data());
    const Point* to = reinterpret_cast<const Point*>(queries.data());
    Array<double> positions({n, q}), distances({n, q});
    double *along = positions.mutable_data(), *away = distances.mutable_data();
    without_gil([&] {
        for (py::ssize_t k = 0; k < n; ++k)
            project(from + k * v, v, to + k * q, q, along + k * q, away + k * q);
    });
    return py::make_tuple(positions, distances);
}

Array<double> splines(const Array<double>& control, const Array<double>& weights, bool closed) {
    require(control.ndim() == 3 && control.shape(1) >= 2 && control.shape(2) == 2,
            "control must have shape (n, m, 2)");
    const py::ssize_t n = control.shape(0), m = control.shape(1), steps = steps_of(weights);
    const auto size = static_cast<py::ssize_t>(spline_size(m, steps, closed));
    Array<double> curves({n, size, py::ssize_t{2}});
    const Point* from = reinterpret_cast<const Point*>(control.data());
    Point* to = reinterpret_cast<Point*>(curves.mutable_data());
    without_gil([&] {
        for (py::ssize_t k = 0; k < n; ++k)
            spline(from + k * m, m, weights.data(), steps, closed, to + k * size);
    });
    return curves;
}

Array<double> bounding_boxes(py::handle set) {
    PolygonSet polygons(set);
    Array<double> boxes({polygons.size, py::ssize_t{4}});
    Box* out = reinterpret_cast<Box*>(boxes.mutable_data());
    without_gil([&] {
        for (py::ssize_t k = 0; k < polygons.size; ++k) {
            const Polygon polygon = polygons[k];
            out[k] = polygon.finite() ? polygon.box() : Box{{NAN, NAN}, {NAN, NAN}};
        }
    });
    return boxes;
}

// Each polygon's least x, y and height in `view`, and then its greatest. One with no area has an empty range.
Array<double> extents(py::handle set, const View& view) {
    PolygonSet polygons(set);
    Array<double> found({polygons.size, py::ssize_t{6}});
    double* out = found.mutable_data();
    without_gil([&] {
        for (py::ssize_t k = 0; k < polygons.size; ++k) {
            const Polygon polygon = polygons[k];
            const Box box = polygon.box();
            double low = Box::huge, high = -Box::huge;
            for (std::size_t v = 0, n = polygon.is_straight(box) ? 0 : polygon.size; v < n; ++v) {
                const double y = view(polygon.points[v]).y;
                low = std::min(low, y), high = std::max(high, y);
            }
            // The view's rounding must not part two shapes that are specks beside their distance from its
            // origin.
            const double spare = low <= high ? 1e-9 * (1 + std::max(-low, high)) : 0;
            for (const double end : {box.low.x, box.low.y, low - spare, box.high.x, box.high.y, high + spare})
                *out++ = end;
        }
    });
    return found;
}

Array<double> to_vertices(const std::vector<Point>& points) {
    return Array<double>({py::ssize_t(points.size()), py::ssize_t{2}},
                         reinterpret_cast<const double*>(points.data()));
}

// The vertices of the polygons without their repeats, and where each one's stop. None as soon as they come to
// more than `most` for each polygon.
py::object corners(py::handle set, std::size_t most) {
    PolygonSet polygons(set);
    std::vector<Point> points, room;
    std::vector<std::int64_t> stops;
    without_gil([&] {
        Interrupt interrupt = interrupt_from(Py_None);
        for (py::ssize_t k = 0; k < polygons.size && points.size() <= most * stops.size(); ++k) {
            const Polygon polygon = polygons[k], kept = without_repeats(polygon, room);
            points.insert(points.end(), kept.points, kept.points + kept.size), stops.push_back(points.size());
            interrupt.after(16 * polygon.size);
        }
    });
    if (points.size() > most * stops.size()) return py::none();
    return py::make_tuple(to_vertices(points), to_array<std::int64_t>(stops));
}

// The vertices of the polygons' parts on a grid, where each one's stop, and whether it was cut.
py::tuple clipped(py::handle set, const ScanGrid& grid) {
    PolygonSet polygons(set);
    std::vector<Point> points;
    std::vector<std::int64_t> stops;
    std::vector<char> cut;
    without_gil([&] {
        for (py::ssize_t k = 0; k < polygons.size; ++k)
            cut.push_back(clip_to_grid(polygons[k], grid, points)), stops.push_back(points.size());
    });
    return py::make_tuple(to_vertices(points), to_array<std::int64_t>(stops), to_array<bool>(cut));
}

// Appends the stats of each polygon of a set, on each of the scanlines in turn.
void measure(py::handle set, const std::vector<Scanlines>& choices, std::vector<OutlineStats>& stats) {
    PolygonSet polygons(set);
    without_gil([&] {
        Interrupt interrupt = interrupt_from(Py_None);
        OutlineMeasurer measurer;
        for (py::ssize_t k = 0; k < polygons.size; ++k) {
            if (k + 1 < polygons.size) polygons.fetch(k + 1);
            const Polygon polygon = polygons[k];
            for (const Scanlines& lines : choices) stats.push_back(measurer(polygon, lines));
            interrupt.after(16 * polygon.size * choices.size());
        }
    });
}

constexpr py::ssize_t n_stats = sizeof(OutlineStats) / sizeof(double);

// (polygons, choices, stats). A choice is a view and the steepest slope.
Array<double> stats_table(py::handle set, const std::vector<std::pair<View, double>>& given, double pitch,
                          double base) {
    std::vector<Scanlines> choices;
    for (const auto& [view, steepest] : given) choices.push_back({view, steepest, pitch, base});
    std::vector<OutlineStats> stats;
    measure(set, choices, stats);
    return Array<double>({py::ssize_t(py::len(set)), py::ssize_t(choices.size()), n_stats},
                         reinterpret_cast<double*>(stats.data()));
}

// Writes a block of the kernel's `costs` to the given `rows` of `out`, whose column j is the block's
// `places[j]`. Returns the flat indices in `out` of the entries that are not proved to be within `allowed`.
Array<std::int64_t> prove(py::array_t<double> out, const py::array_t<std::uint16_t>& costs,
                          const Array<std::int64_t>& rows, const Array<std::int32_t>& places,
                          const Array<float>& row_terms, const Array<float>& column_terms, float allowed) {
    const py::ssize_t n = rows.size(), m = places.size();
    const auto has_rows = [](const py::array& array, py::ssize_t size) {
        return array.ndim() == 2 && array.shape(1) == size &&
               (size == 1 || array.strides(1) == array.itemsize());
    };
    require_within(rows, out.shape(0)), require_within(places, m);
    require(has_rows(out, m) && has_rows(costs, m) && costs.shape(0) == n &&
                row_terms.size() == BoundTerms::count * n && column_terms.size() == BoundTerms::count * m,
            "the block does not fit the matrix");
    auto to = out.mutable_unchecked<2>();
    const auto from = costs.unchecked<2>();
    const BoundTerms first(row_terms.data(), n), second(column_terms.data(), m);
    std::vector<std::int64_t> doubtful;
    without_gil([&] {
        std::vector<std::uint8_t> fails(m);
        for (py::ssize_t i = 0; i < n; ++i) {
            const std::int64_t row = rows.data()[i];
            const bool any = with_scans([&](auto scans) {
                scans.put_distances(&from(i, 0), places.data(), m, &to(row, 0));
                return scans.test_bound(&from(i, 0), first, i, second, m, allowed, fails.data());
            });
            for (py::ssize_t j = 0; any && j < m; ++j)
                if (fails[places.data()[j]]) doubtful.push_back(row * m + j);
        }
    });
    return to_array<std::int64_t>(doubtful);
}

py::object inliers(const Array<double>& table) {
    require(table.ndim() == 2 && table.size() > 0 && table.shape(1) == n_stats, "expected outline stats");
    const Inliers found(reinterpret_cast<const OutlineStats*>(table.data()), table.shape(0));
    if (!found.usable()) return py::none();
    return py::make_tuple(to_array<bool>(found.members), Array<double>(2, &found.box.low.x),
                          Array<double>(2, &found.box.high.x));
}

Array<std::int64_t> locality_order(py::handle set) {
    const StoredPoints polygons(set);
    return to_array<std::int64_t>(without_gil([&] {
        constexpr std::size_t vertices = std::tuple_size_v<Features> / 2;
        const auto vertex = [](Polygon p, std::size_t v) {
            return p.points + (2 * v + 1) * p.size / (2 * vertices);
        };
        std::vector<Features> features(polygons.size);
        for (py::ssize_t k = 0; k < polygons.size; ++k) {
            const Polygon polygon = polygons[k], ahead = polygons[std::min(k + 3, polygons.size - 1)];
            for (std::size_t v = 0; v < vertices; ++v) {
                prefetch(vertex(ahead, v), 1);
                const Point p = *vertex(polygon, v);
                features[k][2 * v] = p.x, features[k][2 * v + 1] = p.y;
            }
        }
        return LocalityOrder(features.data(), features.size()).indices();
    }));
}

// The risk of each shape of an overlap.spans.Spans, which lies on the strips of `grid`.
Array<float> risks(py::handle spans, const Array<float>& travel, const Array<std::int32_t>& unmerged,
                   const ScanGrid& grid) {
    const Array<std::uint16_t> items(spans.attr("items")), hulls(spans.attr("hulls"));
    const Array<std::int64_t> offsets(spans.attr("offsets"));
    const py::ssize_t n = travel.size(), padded = py::len(spans.attr("areas"));
    const int rows = grid.rows();
    require(offsets.ndim() == 2 && offsets.size() > 0 && offsets.shape(1) == rows + 1 && padded >= n,
            "the spans are malformed");
    require(unmerged.size() >= n, "each shape needs a count of spans");
    const int lanes = int(padded / offsets.shape(0));
    Array<float> found(n);
    float* out = found.mutable_data();
    without_gil([&] {
        const std::vector<int> heights = grid.heights();
        for (py::ssize_t k = 0; k < n; k += StripRows::shapes) {
            const std::int64_t* own = offsets.data() + k / lanes * (rows + 1);
            const StripRows strips{items.data() + k % lanes, hulls.data(), own, heights.data(), rows, lanes};
            const int count = int(std::min<py::ssize_t>(StripRows::shapes, n - k));
            assess_risks(strips, travel.data() + k, unmerged.data() + k, count, out + k);
        }
    });
    return found;
}

template <class Method>
Array<double> exact_distances(py::handle first, py::handle second, py::handle checkpoint) {
    PolygonSet a(first), b(second);
    require(a.size == b.size, "the sets differ in length");
    Array<double> distances(a.size);
    double* out = distances.mutable_data();
    without_gil([&] {
        Interrupt interrupt = interrupt_from(checkpoint);
        Method method;
        std::vector<Point> own, other;
        for (py::ssize_t k = 0; k < a.size; ++k) {
            if (k + 1 < a.size) a.fetch(k + 1), b.fetch(k + 1);
            out[k] = method.distance(without_repeats(a[k], own), without_repeats(b[k], other), interrupt);
        }
    });
    return distances;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.def("project", &project_points);
    module.def("splines", &splines);
    module.attr("SPLINE_ADDRESS") = reinterpret_cast<std::intptr_t>(&spline_for_kernel);
    module.def("bounding_boxes", &bounding_boxes);
    module.def("corners", &corners);
    module.def("clipped", &clipped);
    module.def("extents", &extents);
    module.def("outline_stats", &stats_table);
    module.def("prove", &prove, py::arg().noconvert(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
               py::arg());
    module.def("inliers", &inliers);
    module.def("locality_order", &locality_order);
    module.def("risks", &risks);
    module.def("distances_by_crossings", &exact_distances<Crossings>);
    module.def("distances_by_sweep", &exact_distances<Sweep>);
    module.def("limit_instruction_set", &limit_instruction_set);

    py::class_<View>(module, "View", py::module_local())
        .def(py::init([] { return View{{0, 0}, {1, 0, 0, 1}}; }))
        .def_static("whitening", [](const py::list& pilots) { return whitening_view(Pilots(pilots).shapes); })
        .def("turned", &View::turned)
        .def("along_axis", &View::along_axis)
        .def_property_readonly("matrix",
                               [](const View& v) { return Array<double>({2, 2}, v.matrix.data()); });

    py::class_<ScanGrid>(module, "ScanGrid", py::module_local())
        .def(py::init([](const View& view, Pair low, Pair high, double pitch, double step, double chains,
                         const std::function<int(double)>& height_at) {
            return ScanGrid(view, {{low[0], low[1]}, {high[0], high[1]}}, pitch, step, chains, height_at);
        }))
        .def_readonly_static("MAX_LEVELS", &ScanGrid::max_levels)
        .def_readonly_static("MAX_WIDTH", &ScanGrid::max_width)
        .def_readonly_static("MAX_SLOTS", &ScanGrid::max_slots)
        .def_readonly_static("MAX_SLOTS_IN_ALL", &ScanGrid::max_slots_in_all)
        .def_readonly_static("TALLEST", &ScanGrid::tallest)
        .def_readonly("view", &ScanGrid::view)
        .def_readonly("pitch", &ScanGrid::pitch)
        .def_property_readonly("base", [](const ScanGrid& g) { return g.corner.y; })
        .def_readonly("step", &ScanGrid::step)
        .def_readonly("levels", &ScanGrid::levels)
        .def_readonly("width", &ScanGrid::width)
        .def_readonly("slots", &ScanGrid::slots)
        .def_readonly("strips", &ScanGrid::strips)
        .def_property_readonly("rows", &ScanGrid::rows)
        .def_property_readonly("row_of", [](const ScanGrid& g) { return to_array<std::int32_t>(g.row_of); })
        .def_property_readonly("frame", [](const ScanGrid& g) { return Array<double>(8, g.frame().data()); });

    py::class_<StripPlan>(module, "StripPlan", py::module_local())
        .def_static("for_pilots",
                    [](const py::list& sets, double noise) {
                        const Pilots pilots(sets);
                        return without_gil([&] { return StripPlan::for_pilots(pilots.shapes, noise); });
                    })
        .def("serves",
             [](const StripPlan& plan, const py::list& pilots, const py::list& planned) {
                 return plan.serves(Pilots(pilots).shapes, Pilots(planned).shapes);
             })
        .def("widened",
             [](const StripPlan& plan, const py::list& sets) {
                 std::vector<OutlineStats> stats;
                 for (const py::handle set : sets) measure(set, {{plan.grid.view, 0, 1, 0}}, stats);
                 require(!stats.empty(), "there are no polygons");
                 return plan.widened(stats);
             })
        .def("finer", &StripPlan::finer)
        .def_property_readonly("most_refinement", &StripPlan::most_refinement)
        .def_property_readonly("rows", [](const StripPlan& plan) { return plan.grid.rows(); })
        .def_property_readonly("heights",
                               [](const StripPlan& plan) {
                                   return Array<int>({plan.grid.rows(), 1}, plan.grid.heights().data());
                               })
        .def_readonly("grid", &StripPlan::grid)
        .def_readonly("is_rough", &StripPlan::is_rough)
        .def_readonly("drafts", &StripPlan::drafts);
}
