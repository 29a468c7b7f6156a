// The solver, as Python calls it.
#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "common/binding.hpp"
#include "cost_scaling.hpp"
#include "cost_summary.hpp"
#include "minima.hpp"
#include "rows.hpp"
#include "shortlists.hpp"

using namespace shapebench;

namespace {

using Words = py::array_t<std::uint16_t, 0>;  // its rows may be padded

template <class Cost, class Value, class Matrix>
DenseRows<Cost, Value> rows_of(const Matrix& cost) {
    require(cost.ndim() == 2 && cost.size() > 0 && (cost.shape(1) == 1 || cost.strides(1) == sizeof(Cost)),
            "costs must be a matrix with contiguous rows");
    require(std::max(cost.shape(0), cost.shape(1)) < INT_MAX / 2, "costs have too many rows or columns");
    return {cost.data(), int(cost.shape(0)), int(cost.shape(1)), cost.strides(0) / py::ssize_t(sizeof(Cost))};
}

// Each row's column, and the prices that prove the matching. None if the costs hold NaN or -inf, or if
// double precision cannot reach the goal.
py::object solve(const Array<double>& cost, double relative, int threads, py::handle checkpoint) {
    const auto rows = rows_of<double, double>(cost);
    require(rows.n_rows <= rows.n_columns, "costs have more rows than columns");
    Interrupt interrupt = interrupt_from(checkpoint);
    CostSummary summary = without_gil([&] { return summarise(rows, threads, interrupt); });
    if (summary.invalid) return py::none();
    // Whole costs have whole totals, so a gap below 1 proves the optimum.
    const Goal goal{summary.whole ? 0.9 : 0.0, relative};
    std::vector<double>& prices = summary.column_minima;
    for (double& price : prices) price = rows.n_rows == rows.n_columns && std::isfinite(price) ? -price : 0.0;
    CostScaling solver(rows, std::move(prices), goal);
    if (!without_gil([&] { return solver.run(threads, interrupt); })) return py::none();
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
        require(solver.run(threads, interrupt), "gap is out of reach");
        return Solution(solver);
    });
    return found.arrays();
}

Measure measure_of(py::handle capsule) {
    if (capsule.is_none()) return {};
    const void* held = PyCapsule_GetPointer(capsule.ptr(), Measure::capsule_name);
    if (!held) throw py::error_already_set();
    return *static_cast<const Measure*>(held);
}

// Some `rows` of a matrix of n, in so many `columns`.
auto block_of(const Words& cost, const Array<std::int64_t>& rows, int n, py::ssize_t columns) {
    const auto block = rows_of<std::uint16_t, std::int32_t>(cost);
    require(block.n_columns == columns && block.n_rows == rows.size(), "costs have the wrong shape");
    require_within(rows, n);
    return block;
}

// The least true cost of each of some rows. Lowers the `column_minima` to theirs.
Array<std::uint16_t> minima(const Array<std::int64_t>& rows, const Words& cost, py::handle capsule,
                            py::array_t<std::uint16_t, py::array::c_style> column_minima) {
    const auto block = block_of(cost, rows, int(column_minima.size()), column_minima.size());
    const Measure measure = measure_of(capsule);
    Array<std::uint16_t> row_minima(rows.size());
    std::uint16_t *by_row = row_minima.mutable_data(), *by_column = column_minima.mutable_data();
    without_gil([&] {
        for (int k = 0; k < block.n_rows; ++k)
            by_row[k] =
                least_in_row(int(rows.data()[k]), block.begin(k), block.n_columns, measure, by_column);
    });
    return row_minima;
}

// The solver on shortlists. `relist` and `extend` may be called from several threads, for different rows.
class SparseMatch {
public:
    SparseMatch(py::handle measure, const Array<std::int32_t>& prices, double gap)
        : n_(int(prices.size())),
          levels_(n_, -unreachable<std::int32_t>),
          lists_(n_, measure_of(measure)),
          solver_(lists_, {prices.data(), prices.data() + n_}, Goal{gap * n_, 0}) {}

    Array<std::int32_t> relist(const Array<std::int64_t>& rows, const Words& cost, int usual, int most) {
        require(8 <= usual && usual <= most, "the lists' lengths are out of range");
        const auto block = block_of(cost, rows, n_, n_);
        Array<std::int32_t> ceilings(rows.size());
        std::int32_t* out = ceilings.mutable_data();
        without_gil([&] {
            for (int k = 0; k < block.n_rows; ++k) {
                const int row = int(rows.data()[k]);
                out[k] = lists_.relist(row, {block.begin(k), price(), n_, row}, levels_[row], usual, most);
            }
        });
        return ceilings;
    }

    void extend(const Array<std::int64_t>& rows, const Array<std::int32_t>& columns, const Words& cost,
                const Array<std::int32_t>& ceilings) {
        const auto block = block_of(cost, rows, n_, columns.size());
        require_within(columns, n_), require(ceilings.size() == rows.size(), "each row needs a ceiling");
        without_gil([&] {
            std::vector<std::int32_t> prices(block.n_columns);
            for (int j = 0; j < block.n_columns; ++j) prices[j] = price()[columns.data()[j]];
            for (int k = 0; k < block.n_rows; ++k)
                lists_.extend(int(rows.data()[k]), {block.begin(k), prices.data(), block.n_columns, 0},
                              columns.data(), ceilings.data()[k]);
        });
    }

    // The least value in each row's list.
    Array<std::int32_t> admit(int threads, py::handle checkpoint) {
        Array<std::int32_t> least(n_);
        std::int32_t* out = least.mutable_data();
        Interrupt interrupt = interrupt_from(checkpoint);
        without_gil([&] {
            parallel_for(n_, 16384, threads, interrupt, [&](int, int begin, int end) {
                for (int row = begin; row < end; ++row) out[row] = lists_.admit(row, price(), levels_[row]);
            });
        });
        return least;
    }

    // Whether the edges' best matching was found; each row's level; and each column's price.
    py::tuple solve(double reach, int threads, py::handle checkpoint) {
        Interrupt interrupt = interrupt_from(checkpoint);
        const bool solved = without_gil([&] { return solver_.run(threads, interrupt, reach); });
        for (int row = 0; row < n_; ++row) {
            const int column = solver_.columns()[row];
            levels_[row] =
                column < 0 ? solver_.best_candidate(row) : solver_.matched_costs()[row] + price()[column];
            require(levels_[row] < unreachable<std::int32_t> / 2, "gap is out of reach");
        }
        return py::make_tuple(solved, to_array<std::int32_t>(levels_),
                              to_array<std::int32_t>(solver_.prices()));
    }

    py::tuple solution() const { return Solution(solver_).arrays(); }

private:
    const std::int32_t* price() const { return solver_.prices().data(); }

    const int n_;
    std::vector<std::int32_t> levels_;  // the value of each row's own column, or of a free row's best
    Shortlists lists_;
    CostScaling<Shortlists> solver_;
};

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.def("solve", &solve);
    module.def("match", &match);
    module.def("minima", &minima, py::arg(), py::arg(), py::arg(), py::arg().noconvert());
    py::class_<SparseMatch>(module, "SparseMatch")
        .def(py::init<py::handle, const Array<std::int32_t>&, double>())
        .def("relist", &SparseMatch::relist)
        .def("extend", &SparseMatch::extend)
        .def("admit", &SparseMatch::admit)
        .def("solve", &SparseMatch::solve)
        .def("solution", &SparseMatch::solution);
    module.def("limit_instruction_set", &limit_instruction_set);
#ifdef NDEBUG
    module.attr("checked") = false;
#else
    module.attr("checked") = true;
#endif
}
