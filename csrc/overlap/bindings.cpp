// Bounds on the distances between rasterised shapes, and single distances, as Python calls them.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "cells.hpp"
#include "common/binding.hpp"
#include "common/measure.hpp"
#include "merging.hpp"
#include "shape_spans.hpp"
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

// The cells of two sets' signatures, and the scale of their bytes.
struct Scheme {
    Cells cells;
    ByteScale scale;
    int rows;
};

Scheme scheme_for(py::handle first, py::handle second, const Array<int>& bands, const Array<int>& heights,
                  int wanted) {
    const SpanGroups a = groups_of(first), b = groups_of(second);
    require(a.rows == b.rows && bands.size() == a.rows && heights.size() == a.rows, "the rows differ");
    std::vector<int> band_of(bands.data(), bands.data() + a.rows),
        height_of(heights.data(), heights.data() + a.rows);
    return without_gil([&] {
        const Cells cells(a, b, std::move(band_of), std::move(height_of), wanted);
        return Scheme{cells, ByteScale(cells, a, b), a.rows};
    });
}

void fill_bounds(const Signatures& a, const Array<std::int64_t>& rows, const Signatures& b, Words out) {
    const int columns = (b.n + SignatureView::block - 1) / SignatureView::block * SignatureView::block;
    require(out.ndim() == 2 && out.shape(0) >= rows.size() && out.shape(1) >= columns, "out is too small");
    require(a.view().words == b.view().words, "the signatures differ in length");
    require_within(rows, a.n);
    Word* to = out.mutable_data();
    without_gil([&] {
        with_scans([&](auto scans) {
            scans.bounds(a.view(), rows.data(), int(rows.size()), b.view(), columns, to, out.shape(1));
        });
    });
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
                [&] { return std::make_unique<Signatures>(groups, scheme.cells, scheme.scale); });
        }))
        .def("take",
             [](const Signatures& all, const Array<std::int64_t>& chosen) {
                 require_within(chosen, all.n);
                 return std::make_unique<Signatures>(all, chosen.data(), int(chosen.size()));
             })
        .def("fill_bounds", &fill_bounds, py::arg("rows"), py::arg("other"), py::arg("out").noconvert());

    module.def("merge_touching", &merge_spans);
    module.def("limit_instruction_set", &limit_instruction_set);
}
