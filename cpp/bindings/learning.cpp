#include <nanobind/stl/tuple.h>

#include "bindings/arrays.hpp"
#include "learning/episode.hpp"

namespace wm {

using namespace nb::literals;

namespace {
struct Episodes {
    Buffer<float> scratch;
};
}  // namespace

void bind_learning(nb::module_& m) {
    nb::class_<Episodes>(m, "Episodes", "The steps of one thread in learning a kernel.")
        .def(nb::init<>())
        .def(
            "differentiate",
            [](Episodes& self, const Input<float, 2>& points, const Input<float, 2>& targets,
               const Input<float>& costs, std::size_t fitted, bool logistic, const Kernel& kernel,
               double C, Output<float, 2> by_point) {
                const std::size_t rows = points.shape(0), features = points.shape(1);
                require(0 < fitted && fitted <= rows, "the fitted rows must be some of the points");
                require(targets.shape(1) == rows && costs.size() == rows &&
                            by_point.shape(0) == rows && by_point.shape(1) == features,
                        "the arrays do not match the points");
                const bool manhattan = kernel.kind == KernelKind::laplacian;
                require((manhattan || kernel.kind == KernelKind::matern) && kernel.gamma == 1,
                        "the kernel must be Laplacian or Matern, with a gamma of 1");
                const Episode episode{
                    rows,          fitted,         features,           targets.shape(0),
                    points.data(), targets.data(), costs.data(),       logistic,
                    manhattan,     float(C),       float(kernel.coef0)};
                nb::gil_scoped_release released;
                const EpisodeLoss loss = differentiate(episode, self.scratch, by_point.data());
                return std::tuple(loss.value, loss.by_log_C, loss.by_smoothness);
            },
            "points"_a, "targets"_a, "costs"_a, "fitted"_a, "logistic"_a, "kernel"_a, "C"_a,
            "by_point"_a.noconvert(),
            "Fit a machine for each row of the targets to the first points. Give its loss on the "
            "rest, "
            "and the derivatives in log C and coef0; and write those in the points.");
}

}  // namespace wm
