// The solver, as Python calls it.
#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "common/binding.hpp"
#include "cost_scaling.hpp"
#include "cost_summary.hpp"
#include "rows.hpp"

using namespace shapebench;

namespace {

using Words = py::array_t<std::uint16_t, 0>;  // its rows may be padded

template <class Cost, class Value, class Matrix>
DenseRows<Cost, Value> rows_of(const Matrix& cost) {
    require(cost.ndim() == 2 && cost.size() > 0 && (cost.shape(1) == 1 || cost.strides(1) == sizeof(Cost)),
            "costs must be a matrix with contiguous rows");
    require(cost.shape(0) <= cost.shape(1) && cost.shape(1) < INT_MAX / 2,
            "costs have too many rows or columns");
    return {cost.data(), int(cost.shape(0)), int(cost.shape(1)), cost.strides(0) / py::ssize_t(sizeof(Cost))};
}

// Each row's column, and the prices that prove the matching. None if the costs hold NaN or -inf, or if
// double precision cannot reach the goal.
py::object solve(const Array<double>& cost, double relative, int threads, py::handle checkpoint) {
    const auto rows = rows_of<double, double>(cost);
    Interrupt interrupt = interrupt_from(checkpoint);
    CostSummary summary = without_gil([&] { return summarise(rows, threads, interrupt); });
    if (summary.invalid) return py::none();
    // Whole costs have whole totals, so a gap below 1 proves the optimum.
    const Goal goal{summary.whole ? 0.9 : 0.0, relative};
    std::vector<double>& prices = summary.column_minima;
    for (double& price : prices) price = rows.n_rows == rows.n_columns && std::isfinite(price) ? -price : 0.0;
    CostScaling solver(rows, std::move(prices), goal);
    if (without_gil([&] { return solver.run(threads, interrupt); }) != Status::solved) return py::none();
    return py::make_tuple(to_array<std::int64_t>(solver.columns()),
                          to_array<double>(solver.proving_prices()));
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

// A dense square matrix of 16-bit costs, matched to within `gap` a row.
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

// The same on shortlists. `run` returns the rows that must be refilled before it can go on, if any.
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

    // How far each row's best value can still rise before its shortlist runs out.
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
    module.def("solve", &solve);
    module.def("match", &match);
    py::class_<SparseMatch>(module, "SparseMatch")
        .def(py::init<const Array<std::int32_t>&, int, double>())
        .def("refill", &SparseMatch::refill)
        .def("run", &SparseMatch::run)
        .def("headroom", &SparseMatch::headroom)
        .def("solution", &SparseMatch::solution);
    module.def("limit_instruction_set", &limit_instruction_set);
#ifdef NDEBUG
    module.attr("checked") = false;
#else
    module.attr("checked") = true;
#endif
}
