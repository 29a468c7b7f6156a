// What every bindings.cpp needs. Long calls release the GIL. They take it back now and then to hear Ctrl-C,
// and to call `checkpoint`, which raises if the work is no longer wanted.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <vector>

#include "interrupt.hpp"

namespace shapebench {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline void require(bool condition, const char* message) {
    if (!condition) throw py::value_error(message);
}

template <class Indices>
void require_within(const Indices& indices, py::ssize_t n) {
    const auto within = [n](py::ssize_t index) { return 0 <= index && index < n; };
    require(std::all_of(indices.data(), indices.data() + indices.size(), within), "an index is out of range");
}

inline Interrupt interrupt_from(py::handle checkpoint) {
    return Interrupt([checkpoint] {
        py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!checkpoint.is_none()) checkpoint();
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

}  // namespace shapebench
