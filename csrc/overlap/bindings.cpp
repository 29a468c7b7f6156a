// Bounds on the distances between rasterised shapes, and single distances, as Python calls them.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "cells.hpp"
#include "common/binding.hpp"
#include "common/measure.hpp"
#include "merging.hpp"
#include "shape_spans.hpp"
#include "signature_order.hpp"
#include "signatures.hpp"

using namespace shapebench;

namespace {

using Words = py::array_t<Word, py::array::c_style>;

// A view of an overlap.spans.Spans, which must outlive it.
SpanGroups groups_of(py::handle spans) {
    const auto data = [&](const char* name, auto kind) {
        using Exact = py::array_t<decltype(kind), py::array::c_style>;
        require(py::isinstance<Exact>(spans.attr(name)), "the spans are malformed");
        return Exact(spans.attr(name)).data();
    };
    const int groups = int(py::len(spans.attr("offsets"))), padded = int(py::len(spans.attr("areas")));
    require(groups > 0 && padded % (groups * at_once) == 0, "the spans are malformed");
    return {data("items", Word{}),
            data("hulls", Word{}),
            data("offsets", std::int64_t{}),
            data("areas", std::int32_t{}),
            int(py::len(spans)),
            spans.attr("rows").cast<int>(),
            padded / groups};
}

// Returns how many spans each shape had.
Array<std::int32_t> merge_spans(py::handle spans) {
    const SpanGroups all = groups_of(spans);
    std::vector<std::int32_t> counts(all.n + all.lanes);
    without_gil([&] {
        for (int first = 0; first < all.n; first += all.lanes)
            merge_touching(const_cast<Word*>(all.items), const_cast<Word*>(all.hulls),
                           const_cast<std::int64_t*>(all.from(first).offsets), all.rows, all.lanes,
                           &counts[first]);
    });
    return Array<std::int32_t>(all.n, counts.data());
}

// The cells of two sets' signatures, and the unit of their values.
struct Scheme {
    Cells cells;
    int exponent, rows;
};

Scheme scheme_for(py::handle first, py::handle second, const Array<int>& bands, const Array<int>& heights,
                  int wanted) {
    const SpanGroups a = groups_of(first), b = groups_of(second);
    require(a.rows == b.rows && bands.size() == a.rows && heights.size() == a.rows, "the rows differ");
    std::vector<int> band_of(bands.data(), bands.data() + a.rows),
        height_of(heights.data(), heights.data() + a.rows);
    return without_gil([&] {
        const Cells cells(a, b, std::move(band_of), std::move(height_of), wanted);
        require(cells.size() <= Signatures::most_cells, "there are too many cells");
        return Scheme{cells, unit_exponent(cells, a, b), a.rows};
    });
}

Array<std::int64_t> order(const Signatures& all, py::handle checkpoint) {
    Interrupt interrupt = interrupt_from(checkpoint);
    return to_array<std::int64_t>(without_gil([&] { return SignatureOrder(all, interrupt).indices(); }));
}

std::unique_ptr<SignatureBlocks> take(const Signatures& all, const Array<std::int64_t>& chosen) {
    require_within(chosen, all.n);
    const int count = int(chosen.size());
    return without_gil([&] { return std::make_unique<SignatureBlocks>(all, chosen.data(), count); });
}

void fill_bounds(const SignatureBlocks& rows, const SignatureBlocks& columns, Words out) {
    const SignatureView a = rows.view(), b = columns.view();
    require(out.ndim() == 2 && out.shape(0) >= a.n && out.shape(1) >= columns.padded_size(),
            "out is too small");
    require(a.cells == b.cells, "the signatures differ in length");
    Word* to = out.mutable_data();
    without_gil([&] { with_scans([&](auto scans) { scans.bounds(a, b, to, out.shape(1)); }); });
}

using Values = Array<std::int32_t>;

// The hits' bounds, row after row; their columns; and where each row starts.
py::tuple by_row(const std::vector<Hit>& hits, int rows) {
    Words bounds(hits.size());
    Values columns(hits.size());
    Word* const to_bounds = bounds.mutable_data();
    std::int32_t* const to_columns = columns.mutable_data();
    std::vector<std::int64_t> starts(rows + 2);
    without_gil([&] {  // a counting sort
        for (const Hit& hit : hits) ++starts[hit.row + 2];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const Hit& hit : hits) {
            const std::int64_t place = starts[hit.row + 1]++;
            to_bounds[place] = hit.bound, to_columns[place] = hit.column;
        }
    });
    starts.pop_back();
    return py::make_tuple(bounds, columns, to_array<std::int64_t>(starts));
}

py::list sift(const SignatureBlocks& rows, const SignatureBlocks& columns,
              const std::vector<std::pair<Values, Values>>& limits_and_prices) {
    const SignatureView a = rows.view(), b = columns.view();
    require(a.cells == b.cells, "the signatures differ in length");
    require(0 < a.n && a.n <= 0xFFFF, "the number of rows is out of range");
    std::vector<Condition> conditions;
    for (const auto& [limits, prices] : limits_and_prices) {
        require(limits.size() == a.n && prices.size() == columns.n_in_set, "a condition has the wrong size");
        conditions.push_back({{limits.data(), limits.data() + a.n}, prices.data(), {}});
        conditions.back().limits.resize(rows.padded_size(), limits.data()[a.n - 1]);
    }
    without_gil([&] { with_scans([&](auto scans) { scans.sift(a, b, conditions); }); });
    py::list found;
    for (const Condition& condition : conditions) found.append(by_row(condition.hits, a.n));
    return found;
}

Measure measure_of(const ShapeSpans& a, const ShapeSpans& b) {
    require(a.chunks() == b.chunks(), "the rows differ");
    return {[&](int row, const std::int32_t* columns, int count, Word* out) {
        for (int k = 0; k < count; ++k) b.expect_starts(columns[k]);
        constexpr int ahead = 3;
        for (int k = 0; k < lesser(ahead, count); ++k) b.expect(columns[k]);
        for (int k = 0; k < count; ++k) {
            if (k + ahead < count) b.expect(columns[k + ahead]);
            out[k] = a.distance(row, b, columns[k]) | 1;
        }
    }};
}

Words measured(const ShapeSpans& a, const Array<std::int64_t>& rows, const ShapeSpans& b,
               const Array<std::int64_t>& columns) {
    require_within(rows, a.size()), require_within(columns, b.size());
    require(a.chunks() == b.chunks(), "the rows differ");
    Words costs({rows.size(), columns.size()});
    Word* out = costs.mutable_data();
    without_gil([&] {
        for (py::ssize_t i = 0; i < rows.size(); ++i)
            for (py::ssize_t j = 0; j < columns.size(); ++j)
                *out++ = a.distance(int(rows.data()[i]), b, int(columns.data()[j])) | 1;
    });
    return costs;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    py::class_<ShapeSpans>(module, "ShapeSpans", py::module_local())
        .def_static("room", [](py::handle spans) { return ShapeSpans::room(groups_of(spans)); })
        .def(py::init([](py::handle spans, Words room) {
                 const SpanGroups groups = groups_of(spans);
                 require(std::size_t(room.size()) >= ShapeSpans::room(groups), "there is too little room");
                 Word* layers = room.mutable_data();
                 return without_gil([&] { return std::make_unique<ShapeSpans>(groups, layers); });
             }),
             py::arg("spans"), py::arg("room").noconvert(), py::keep_alive<1, 3>())
        .def("measured", &measured)
        .def("measure", [](const ShapeSpans& a, const ShapeSpans& b) {  // both must outlive it
            return py::capsule(new Measure(measure_of(a, b)), Measure::capsule_name,
                               [](void* measure) { delete static_cast<Measure*>(measure); });
        });

    py::class_<Scheme>(module, "Scheme", py::module_local()).def(py::init(&scheme_for));

    py::class_<Signatures>(module, "Signatures", py::module_local())
        .def(py::init([](py::handle spans, const Scheme& scheme) {
            const SpanGroups groups = groups_of(spans);
            require(groups.rows == scheme.rows, "the rows differ");
            return without_gil(
                [&] { return std::make_unique<Signatures>(groups, scheme.cells, scheme.exponent); });
        }))
        .def("order", &order)
        .def("take", &take, py::keep_alive<0, 1>());

    py::class_<SignatureBlocks>(module, "SignatureBlocks", py::module_local())
        .def("fill_bounds", &fill_bounds, py::arg("columns"), py::arg("out").noconvert())
        .def("sift", &sift);

    module.def("merge_touching", &merge_spans);
    module.def("limit_instruction_set", &limit_instruction_set);
}
