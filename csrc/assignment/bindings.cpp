// The solver, as Python calls it.
#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "common/binding.hpp"
#include "cost_scaling.hpp"
#include "cost_summary.hpp"
#include "entries.hpp"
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

using Values = Array<std::int32_t>;
using GivenEntries = std::tuple<Words, std::optional<Values>, std::optional<Array<std::int64_t>>>;

// Those of some `rows` of a matrix of n.
Entries entries_of(const GivenEntries& given, const Array<std::int64_t>& rows, int n) {
    const auto& [costs, columns, starts] = given;
    const int count = int(rows.size());
    require_within(rows, n);
    if (columns) require_within(*columns, n);
    const std::int32_t* const chosen = columns ? columns->data() : nullptr;
    const py::ssize_t width = columns ? columns->size() : n;
    if (!starts) {
        const auto block = rows_of<std::uint16_t, std::int32_t>(costs);
        require(block.n_columns == width && block.n_rows == count, "costs have the wrong shape");
        return {{block.costs, chosen, block.n_columns}, count, block.stride, nullptr};
    }
    require(columns && costs.ndim() == 1 && costs.size() == width && costs.flags() & py::array::c_style &&
                starts->size() == count + 1 && std::is_sorted(starts->data(), starts->data() + count + 1),
            "the entries are malformed");
    require_within(*starts, costs.size() + 1);
    return {{costs.data(), chosen, 0}, count, 0, starts->data()};
}

// The least true cost among each row's entries. Lowers the `column_minima` to theirs.
Array<std::uint16_t> minima(const Array<std::int64_t>& rows, const GivenEntries& given, py::handle capsule,
                            py::array_t<std::uint16_t, py::array::c_style> column_minima) {
    const Entries entries = entries_of(given, rows, int(column_minima.size()));
    const Measure measure = measure_of(capsule);
    Array<std::uint16_t> row_minima(rows.size());
    std::uint16_t *by_row = row_minima.mutable_data(), *by_column = column_minima.mutable_data();
    without_gil([&] {
        entries.for_each(by_column, [&](int k, const RowEntries& row, std::uint16_t* gathered) {
            by_row[k] = least_in_row(int(rows.data()[k]), row, measure, gathered, by_column);
        });
    });
    return row_minima;
}

// The solver on shortlists. What takes `rows` may be called from several threads, for different ones.
class SparseMatch {
public:
    SparseMatch(py::handle measure, const Array<std::int32_t>& prices, double gap)
        : n_(int(prices.size())),
          levels_(n_, -unreachable<std::int32_t>),
          lists_(n_, measure_of(measure)),
          solver_(lists_, {prices.data(), prices.data() + n_}, Goal{gap * n_, 0}) {}

    Values limits(const Array<std::int64_t>& rows, const GivenEntries& given, int wanted) {
        require(wanted > 0, "the lists' lengths are out of range");
        return each_row(rows, given, [&](int, int row, const RowOfValues& values, auto) {
            return Shortlists::limit(values, levels_[row], wanted);
        });
    }

    Values relist(const Array<std::int64_t>& rows, const GivenEntries& given, const Values& limits, int least,
                  int most) {
        require(0 < least && least <= most, "the lists' lengths are out of range");
        require(limits.size() == rows.size(), "each row needs a limit");
        return each_row(rows, given, [&](int k, int row, const RowOfValues& values, auto columns) {
            return lists_.relist(row, values, columns, limits.data()[k], least, most);
        });
    }

    void extend(const Array<std::int64_t>& rows, const GivenEntries& given, const Values& ceilings) {
        require(ceilings.size() == rows.size(), "each row needs a ceiling");
        each_row(rows, given, [&](int k, int row, const RowOfValues& values, auto columns) {
            return lists_.extend(row, values, columns, ceilings.data()[k]), 0;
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

    // f(k, the k-th row, its entries' values, their columns) for each of the rows, without the GIL.
    template <class F>
    Values each_row(const Array<std::int64_t>& rows, const GivenEntries& given, F f) {
        const Entries entries = entries_of(given, rows, n_);
        Values results(rows.size());
        std::int32_t* out = results.mutable_data();
        without_gil([&] {
            entries.for_each(price(), [&](int k, const RowEntries& own, const std::int32_t* prices) {
                const int row = int(rows.data()[k]);
                out[k] = f(k, row, RowOfValues{own.cost, prices, own.n, row}, own.columns);
            });
        });
        return results;
    }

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
        .def("limits", &SparseMatch::limits)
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
