// What every binding shares: array types, and running work without the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>

#include "threads/team.hpp"

namespace wm {

namespace nb = nanobind;

template <class T, int Dimensions = 1>
using Input = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

// Declare such an argument `.noconvert()`, or the results may go into a temporary copy.
template <class T, int Dimensions = 1>
using Output = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

// Runs work(team) with the GIL released. Ctrl-C cancels it; `report` runs now and then with the
// GIL.
template <class Work>
auto without_gil(int threads, const Work& work, const std::function<void()>& report = {}) {
    Team team(threads, [&] {
        nb::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (report) report();
    });
    nb::gil_scoped_release released;
    return work(team);
}

}  // namespace wm
