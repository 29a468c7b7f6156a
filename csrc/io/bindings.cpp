// Reading and writing tables, as Python calls it. These loops read a few hundred megabytes a second, and a
// file's size is limited, so they keep the GIL.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "cell_store.hpp"
#include "common/binding.hpp"
#include "delimited.hpp"

using namespace shapebench;

namespace {

using Cells = Array<CellIndex>;

constexpr std::size_t most_bytes = std::numeric_limits<CellIndex>::max() - 4;

const CellIndex* checked(const CellStore& store, const Cells& cells) {
    require(std::all_of(cells.data(), cells.data() + cells.size(),
                        [&](CellIndex i) { return i >= 0 && i < store.size(); }),
            "there is no such cell");
    return cells.data();
}

// `f` of each cell's text, in an array shaped like `cells`.
template <class Out, class F>
Array<Out> each(const CellStore& store, const Cells& cells, F f) {
    const CellIndex* first = checked(store, cells);
    Array<Out> result(std::vector<py::ssize_t>(cells.shape(), cells.shape() + cells.ndim()));
    std::transform(first, first + cells.size(), result.mutable_data(),
                   [&](CellIndex i) { return f(store[i]); });
    return result;
}

// NaN, unless the whole cell is a number as programs write them, with this decimal mark.
double plain_number(std::string_view cell, char mark, std::string& scratch) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    while (!cell.empty() && cell.back() == ' ') cell.remove_suffix(1);
    if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-' && cell[1] != '+') cell.remove_prefix(1);
    if (mark != '.') {
        if (cell.find('.') != cell.npos) return nan;
        scratch = cell;
        std::replace(scratch.begin(), scratch.end(), mark, '.');
        cell = scratch;
    }
#ifdef __cpp_lib_to_chars
    double value = nan;
    const char* end = std::from_chars(cell.data(), cell.data() + cell.size(), value).ptr;
    return end == cell.data() + cell.size() ? value : nan;
#else  // Apple's library has no from_chars for doubles. Python's parser rounds alike, and is slower.
    const std::string text(cell);
    char* end = nullptr;
    const double value = PyOS_string_to_double(text.c_str(), &end, nullptr);
    PyErr_Clear();
    return !text.empty() && end == text.c_str() + text.size() ? value : nan;
#endif
}

CellStore store_of(const py::iterable& cells) {
    CellStore store;
    for (const py::handle cell : cells) {
        const auto encoded =
            py::reinterpret_steal<py::bytes>(PyUnicode_AsEncodedString(cell.ptr(), "utf-8", "surrogatepass"));
        if (!encoded) throw py::error_already_set();
        store.add(std::string_view(encoded));
        require(store.bytes.size() < most_bytes && store.bounds.size() < most_bytes, "too much text");
    }
    return store;
}

py::str text_of(const CellStore& store, CellIndex i) {
    require(i >= 0 && i < store.size(), "there is no such cell");
    PyObject* text = PyUnicode_DecodeUTF8(store[i].data(), store[i].size(), "surrogatepass");
    if (!text) throw py::error_already_set();
    return py::reinterpret_steal<py::str>(text);
}

py::list texts(const CellStore& store, const Cells& cells) {
    py::list found(cells.size());
    for (py::ssize_t i = 0; i < cells.size(); ++i) found[i] = text_of(store, cells.data()[i]);
    return found;
}

// The first byte of each cell, or 0 if it is empty.
Array<std::uint8_t> initials(const CellStore& store, const Cells& cells) {
    return each<std::uint8_t>(store, cells, [](auto cell) { return cell.empty() ? 0 : cell[0]; });
}

Array<bool> blank(const CellStore& store, const Cells& cells) { return each<bool>(store, cells, is_blank); }

Array<bool> holding(const CellStore& store, const Cells& cells, char mark) {
    const bool anywhere = store.bytes.find(mark) != store.bytes.npos;
    return each<bool>(store, cells, [&](auto cell) { return anywhere && cell.find(mark) != cell.npos; });
}

Array<double> numbers(const CellStore& store, const Cells& cells, char mark) {
    std::string scratch;
    return each<double>(store, cells, [&](auto cell) { return plain_number(cell, mark, scratch); });
}

py::tuple codes(const CellStore& store, const Cells& cells) {
    Array<std::int64_t> found(cells.size());
    const auto firsts = number_texts(store, checked(store, cells), cells.size(), found.mutable_data());
    return py::make_tuple(found, to_array<std::int64_t>(firsts));
}

// The number of cells in each row, less the blank ones at its end.
Cells widths(const CellStore& store, const Cells& starts) {
    require(starts.size() > 0, "starts must end with the end of the last row");
    Cells found(starts.size() - 1);
    CellIndex* out = found.mutable_data();
    for (const CellIndex *start = starts.data(), *last = start + found.size(); start < last; ++start) {
        CellIndex end = start[1];
        require(0 <= *start && *start <= end && end <= store.size(), "there is no such cell");
        while (end > *start && is_blank(store[end - 1])) --end;
        *out++ = end - *start;
    }
    return found;
}

// As Python's repr writes it: the fewest digits that give the number back.
void append_number(std::string& text, double value) {
#ifdef __cpp_lib_to_chars
    char digits[32];
    const bool fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
    const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
    text.append(digits, std::to_chars(digits, digits + sizeof digits, value, format).ptr);
    if (fixed && value == std::floor(value)) text += ".0";
#else
    text += std::string(py::repr(py::float_(value)));
#endif
}

// A line for each row of `values`, which begins with `prefix`.
py::bytes format_rows(const Array<double>& values, const py::bytes& prefix, char delimiter) {
    require(values.ndim() == 2, "values must have rows and columns");
    const std::string_view start(prefix);
    const py::ssize_t width = values.shape(1);
    std::string text;
    for (const double *row = values.data(), *end = row + values.size(); row < end; row += width) {
        text += start;
        for (py::ssize_t k = 0; k < width; ++k) {
            append_number(text, row[k]);
            text += k + 1 < width ? delimiter : '\n';
        }
    }
    return text;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    py::class_<CellStore>(module, "CellStore", py::module_local())
        .def(py::init(&store_of))
        .def("__len__", &CellStore::size)
        .def("text", &text_of)
        .def("texts", &texts)
        .def("initials", &initials)
        .def("blank", &blank)
        .def("holding", &holding)
        .def("numbers", &numbers)
        .def("codes", &codes)
        .def("widths", &widths);

    module.def("format_rows", &format_rows);
    module.def("split", [](const py::bytes& bytes, char delimiter, bool multiline) {
        const std::string_view text(bytes);
        require(text.size() < most_bytes, "too much text");
        SplitText found = split(text, delimiter, multiline);
        return py::make_tuple(std::move(found.store), to_array<CellIndex>(found.starts),
                              to_array<CellIndex>(found.lines), found.spanning);
    });
}
