// The functions that Python calls. Long ones release the GIL, and take it back now and then to hear Ctrl-C
// and to call `checkpoint`, which raises if the work is no longer wanted.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "arguments.hpp"
#include "cost_scaling.hpp"
#include "crossings.hpp"
#include "likeness.hpp"
#include "pilots.hpp"
#include "projection.hpp"
#include "risk.hpp"
#include "roughness.hpp"
#include "rows.hpp"
#include "short_paths.hpp"
#include "spline.hpp"
#include "strips.hpp"
#include "survey.hpp"
#include "sweep.hpp"

using namespace shapebench;

namespace {

Interrupt interrupt_from(py::handle checkpoint) {
    return Interrupt([checkpoint] {
        py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        checkpoint();
    });
}

template <class F>
auto without_gil(F f) {
    py::gil_scoped_release release;
    return f();
}

template <class Out, class In>
Array<Out> to_array(const std::vector<In>& values) {
    Array<Out> array(static_cast<py::ssize_t>(values.size()));
    std::copy(values.begin(), values.end(), array.mutable_data());
    return array;
}

// Geometry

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
    Packed polygons(set);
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

Array<double> measure_roughness(py::handle set, py::handle frame, double steepest) {
    Packed polygons(set);
    const View view = view_of(frame);
    Array<double> table({polygons.size, py::ssize_t{sizeof(Roughness) / sizeof(double)}});
    Roughness* out = reinterpret_cast<Roughness*>(table.mutable_data());
    without_gil([&] {
        for (py::ssize_t k = 0; k < polygons.size; ++k) out[k] = roughness(polygons[k], view, steepest);
    });
    return table;
}

py::object core(const Array<double>& table, double margin) {
    require(table.ndim() == 2 && table.size() > 0 && table.shape(1) * sizeof(double) == sizeof(Roughness),
            "the table must come from roughness");
    const Core found(reinterpret_cast<const Roughness*>(table.data()), table.shape(0));
    const auto [low, high] = found.box;
    const Point room{margin * (high.x - low.x), margin * (high.y - low.y)};
    if (!std::isfinite(room.x + room.y)) return py::none();
    const Box box{low - room, {high.x + room.x, high.y + room.y}};
    return py::make_tuple(to_array<bool>(found.members), Array<double>(2, &box.low.x),
                          Array<double>(2, &box.high.x), found.chains);
}

Array<std::int64_t> likeness_order(py::handle set) {
    const Stored polygons(set);
    return to_array<std::int64_t>(
        without_gil([&] { return LikenessOrder(polygons, polygons.size).indices(); }));
}

py::object rounding(const py::list& pilots) {
    const auto view = rounding_view(Pilots(pilots).shapes);
    if (!view) return py::none();
    return py::make_tuple(Array<double>(2, &view->origin.x), Array<double>({2, 2}, view->matrix.data()));
}

py::tuple try_strips(const py::list& given, py::handle view, const Array<double>& turns) {
    const Pilots pilots(given);
    const View base = view_of(view);
    const py::ssize_t n = turns.size() / 4;
    Array<std::uint8_t> heights({n, py::ssize_t{StripTrial::rows}});
    std::vector<double> noise(n), work(n);
    std::uint8_t* chosen = heights.mutable_data();
    without_gil([&] {
        for (py::ssize_t k = 0; k < n; ++k, chosen += StripTrial::rows) {
            const StripTrial trial(pilots.shapes, base.turned(turns.data() + 4 * k));
            trial.choose_heights(chosen);
            noise[k] = trial.noise(chosen), work[k] = trial.work(chosen);
        }
    });
    return py::make_tuple(heights, to_array<double>(noise), to_array<double>(work));
}

double strip_noise(const py::list& pilots, py::handle view, const Array<std::uint8_t>& heights) {
    require(heights.size() == StripTrial::rows, "heights must come from try_strips");
    return StripTrial(Pilots(pilots).shapes, view_of(view)).noise(heights.data());
}

// Of each shape of a jaccard.kernels.Spans on strips: its risk, and that as a share of its area.
Array<float> risks(py::handle spans) {
    const Array<std::uint16_t> items(spans.attr("items")), hulls(spans.attr("hulls"));
    const Array<std::int64_t> offsets(spans.attr("offsets"));
    const Array<std::int32_t> areas(spans.attr("areas")), row_of(spans.attr("grid").attr("row_of"));
    const Array<float> travel(spans.attr("travel"));
    const py::ssize_t n = travel.size();
    require(offsets.ndim() == 2 && offsets.size() > 0 && areas.size() >= n, "the spans are malformed");
    const int rows = int(offsets.shape(1)) - 1, lanes = int(areas.size() / offsets.shape(0));
    Array<float> found({py::ssize_t{2}, n});
    float *cells = found.mutable_data(), *shares = cells + n;
    without_gil([&] {
        std::vector<int> heights(rows);
        for (py::ssize_t level = 0; level < row_of.size(); ++level) ++heights.at(row_of.data()[level]);
        for (py::ssize_t k = 0; k < n; k += StripRows::shapes) {
            const std::int64_t* own = offsets.data() + k / lanes * (rows + 1);
            const StripRows strips{items.data() + k % lanes, hulls.data(), own, heights.data(), rows, lanes};
            assess_risks(strips, travel.data() + k, int(std::min<py::ssize_t>(StripRows::shapes, n - k)),
                         cells + k);
        }
        for (py::ssize_t k = 0; k < n; ++k) shares[k] = cells[k] / std::max(areas.data()[k], 1);
    });
    return found;
}

template <class Method>
Array<double> exact_distances(py::handle first, py::handle second, py::handle checkpoint) {
    Packed a(first), b(second);
    require(a.size == b.size, "the sets differ in length");
    Array<double> distances(a.size);
    double* out = distances.mutable_data();
    without_gil([&] {
        Interrupt interrupt = interrupt_from(checkpoint);
        Method method;
        for (py::ssize_t k = 0; k < a.size; ++k) {
            if (k + 1 < a.size) a.fetch(k + 1), b.fetch(k + 1);
            out[k] = method.distance(a[k], b[k], interrupt);
        }
    });
    return distances;
}

// Assignment

template <class Cost, class Value, class Matrix>
DenseRows<Cost, Value> rows_of(const Matrix& cost) {
    require(cost.ndim() == 2 && cost.size() > 0 && (cost.shape(1) == 1 || cost.strides(1) == sizeof(Cost)),
            "costs must be a matrix with contiguous rows");
    require(cost.shape(0) <= cost.shape(1) && cost.shape(1) < INT_MAX / 2,
            "costs have too many rows or columns");
    return {cost.data(), int(cost.shape(0)), int(cost.shape(1)), cost.strides(0) / py::ssize_t(sizeof(Cost))};
}

// The columns and their proving prices, or None if the costs are invalid or `run` returns false.
template <class Solver, class Run>
py::object solve_with(const DenseRows<double, double>& rows, double relative, int threads,
                      Interrupt& interrupt, Run run) {
    Survey found = without_gil([&] { return survey(rows, threads, interrupt); });
    if (found.invalid) return py::none();
    // Whole costs have whole totals, so a gap below 1 proves the optimum.
    const Goal goal{found.whole ? 0.9 : 0.0, relative};
    std::vector<double>& prices = found.column_minima;
    for (double& price : prices) price = rows.n_rows == rows.n_columns && std::isfinite(price) ? -price : 0.0;
    Solver solver(rows, std::move(prices), goal);
    if (!without_gil([&] { return run(solver); })) return py::none();
    return py::make_tuple(to_array<std::int64_t>(solver.columns()),
                          to_array<double>(solver.proving_prices()));
}

py::object solve(const Array<double>& cost, double relative, int threads, py::handle checkpoint) {
    Interrupt interrupt = interrupt_from(checkpoint);
    return solve_with<CostScaling<DenseRows<double, double>>>(
        rows_of<double, double>(cost), relative, threads, interrupt,
        [&](auto& solver) { return solver.run(threads, interrupt) == Status::solved; });
}

py::object solve_by_paths(const Array<double>& cost, double relative, py::handle checkpoint) {
    const auto rows = rows_of<double, double>(cost);
    if (!ShortPaths::takes(rows.n_columns)) return py::none();
    Interrupt interrupt = interrupt_from(checkpoint);
    return solve_with<ShortPaths>(rows, relative, 1, interrupt, [](auto& solver) { return solver.run(); });
}

// What a solver of 16-bit costs found. It is gathered without the GIL.
struct Solution {
    std::vector<std::int64_t> columns, costs;
    std::vector<std::int32_t> prices;
    std::vector<double> margins;

    template <class Rows>
    explicit Solution(const CostScaling<Rows>& solver) : prices(solver.prices()) {
        const auto& matched = solver.matched_costs();
        columns.assign(solver.columns().begin(), solver.columns().end());
        costs.assign(matched.begin(), matched.end());
        const int n = int(columns.size()), step = (n + 127) / 128;
        for (int row = 0; row < n; row += step) margins.push_back(solver.margin(row));
    }
    py::tuple arrays() const {
        return py::make_tuple(to_array<std::int64_t>(columns), to_array<std::int64_t>(costs),
                              to_array<std::int32_t>(prices), to_array<double>(margins));
    }
};

py::tuple match(const Words& cost, const Array<std::uint16_t>& column_minima, double gap, int threads,
                py::handle checkpoint) {
    const auto rows = rows_of<std::uint16_t, std::int32_t>(cost);
    require(rows.n_rows == rows.n_columns && column_minima.size() == rows.n_rows,
            "costs and minima differ in size");
    const std::uint16_t* minima = column_minima.data();
    const Solution found = without_gil([&] {
        std::vector<std::int32_t> prices(rows.n_columns);
        std::transform(minima, minima + rows.n_columns, prices.begin(), std::negate<>());
        Interrupt interrupt = interrupt_from(checkpoint);
        CostScaling solver(rows, std::move(prices), Goal{gap * rows.n_rows, 0});
        require(solver.run(threads, interrupt) == Status::solved, "gap is out of reach");
        return Solution(solver);
    });
    return found.arrays();
}

class SparseMatch {
public:
    SparseMatch(const Array<std::int32_t>& prices, int length, double gap)
        : lists_(int(prices.size()), std::clamp(length, 2, Shortlists::longest)),
          solver_(lists_, {prices.data(), prices.data() + prices.size()}, Goal{gap * lists_.n_rows, 0}) {}

    void refill(const Array<std::int64_t>& rows, const Words& cost) {
        const auto block = rows_of<std::uint16_t, std::int32_t>(cost);
        require(block.n_columns == lists_.n_columns && block.n_rows == rows.size(),
                "costs have the wrong shape");
        const std::int64_t* row = rows.data();
        for (int k = 0; k < block.n_rows; ++k) require(0 <= row[k] && row[k] < lists_.n_rows, "no such row");
        without_gil([&] {
            std::vector<std::int32_t> scratch;
            for (int k = 0; k < block.n_rows; ++k)
                lists_.refill(int(row[k]), block.costs + k * block.stride, solver_.prices().data(), scratch);
        });
    }

    Array<std::int64_t> run(int threads, py::handle checkpoint) {
        Interrupt interrupt = interrupt_from(checkpoint);
        require(without_gil([&] { return solver_.run(threads, interrupt); }) != Status::unresolved,
                "gap is out of reach");
        return to_array<std::int64_t>(solver_.waiting_rows());
    }

    Array<std::int64_t> headroom() const {
        std::vector<std::int64_t> room(lists_.n_rows);
        for (int row = 0; row < lists_.n_rows; ++row)
            room[row] = std::int64_t(lists_.bound(row)) - solver_.best_candidate(row);
        for (int row : solver_.waiting_rows()) room[row] = INT64_MIN;
        return to_array<std::int64_t>(room);
    }

    py::tuple solution() const { return Solution(solver_).arrays(); }

private:
    Shortlists lists_;
    CostScaling<Shortlists> solver_;
};

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.def("project", &project_points);
    module.def("splines", &splines);
    module.attr("SPLINE_ADDRESS") = reinterpret_cast<std::intptr_t>(&spline_for_kernel);
    module.def("bounding_boxes", &bounding_boxes);
    module.def("roughness", &measure_roughness);
    module.def("core", &core);
    module.def("likeness_order", &likeness_order);
    module.def("rounding", &rounding);
    module.def("try_strips", &try_strips);
    module.def("strip_noise", &strip_noise);
    module.attr("TRIAL_PITCH") = StripTrial::pitch;
    module.attr("TALLEST_STRIP") = StripTrial::tallest;
    module.attr("NOISE_ORDER") = StripTrial::order;
    module.def("risks", &risks);
    module.def("distances_by_crossings", &exact_distances<Crossings>);
    module.def("distances_by_sweep", &exact_distances<Sweep>);
    module.def("solve", &solve);
    module.def("solve_by_paths", &solve_by_paths);
    module.def("match", &match);
    py::class_<SparseMatch>(module, "SparseMatch")
        .def(py::init<const Array<std::int32_t>&, int, double>())
        .def("refill", &SparseMatch::refill)
        .def("run", &SparseMatch::run)
        .def("headroom", &SparseMatch::headroom)
        .def("solution", &SparseMatch::solution);
#ifdef NDEBUG
    module.attr("checked") = false;
#else
    module.attr("checked") = true;
#endif
    module.def("limit_instruction_set",
               [](int most) { return isa_in_use = std::clamp<int>(most, 0, best_isa()); });
}
