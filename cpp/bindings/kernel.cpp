#include "bindings/arrays.hpp"
#include "kernel/tournament.hpp"

namespace wm {
namespace {

using namespace nb::literals;

void require_comparable(const Matrix& a, const Matrix& b) {
    require(a.sparse() == b.sparse() && a.columns == b.columns,
            "the two matrices differ in their columns or their storage");
}

void kernel_matrix(const HeldMatrix& a, const HeldMatrix& b, const Kernel& kernel,
                   Output<double, 2> out, int threads) {
    require_comparable(a.matrix, b.matrix);
    require(out.shape(0) == a.matrix.rows && out.shape(1) == b.matrix.rows,
            "out has the wrong shape");
    require(kernel.kind != KernelKind::precomputed, "a precomputed kernel cannot be evaluated");
    without_gil(threads, [&](Team& team) {
        const Points<double> sources(team, a.matrix, kernel), targets(team, b.matrix, kernel);
        const auto rows = first_indices(a.matrix.rows), columns = first_indices(b.matrix.rows);
        if (&a == &b) return kernel_square<double>(team, {sources, rows}, out.data(), rows.size());
        std::vector<double*> lines(rows.size());
        for (const std::size_t row : rows) lines[row] = out.data() + row * columns.size();
        kernel_block<double>(team, {sources, rows}, {targets, columns}, lines.data());
    });
}

}  // namespace

void bind_kernel(nb::module_& m) {
    nb::enum_<KernelKind> kinds(m, "KernelKind", "The kernel functions, by name.");
    for (const KernelEntry& entry : kKernels)
        if (entry.name) kinds.value(entry.name, entry.kind);

    nb::enum_<Measure>(m, "Measure", "The sum over two rows' features that a kernel depends on.")
        .value("dot", Measure::dot)
        .value("squared_distance", Measure::squared_distance)
        .value("manhattan_distance", Measure::manhattan_distance);

    nb::class_<Kernel>(m, "Kernel", "A kernel function with its parameters.")
        .def(
            "__init__",
            [](Kernel* self, KernelKind kind, double gamma, double coef0, int degree) {
                require(degree >= 0 && gamma >= 0, "degree and gamma must not be negative");
                new (self) Kernel{kind, gamma, coef0, degree};
            },
            "kind"_a, "gamma"_a, "coef0"_a, "degree"_a, "A kind ignores the parameters it lacks.")
        .def_prop_ro("measure", &Kernel::measure, "What the kernel is a function of.")
        .def_prop_ro("smooth", &Kernel::smooth, "Whether gamma multiplies the squared distance.");

    nb::class_<HeldMatrix>(m, "Matrix", "A dense matrix, or a CSR one without duplicate entries.")
        .def(nb::init<const Input<double, 2>&>(), "dense"_a, "View a dense matrix.")
        .def(nb::init<const Input<double>&, const Input<std::int32_t>&, const Input<std::int64_t>&,
                      std::size_t>(),
             "data"_a, "indices"_a, "indptr"_a, "columns"_a, "View the arrays of a CSR matrix.");

    m.def(
        "measure_matrix",
        [](const HeldMatrix& a, const HeldMatrix& b, Measure measure, Output<double, 2> out,
           int threads) { kernel_matrix(a, b, bare(measure), out, threads); },
        "a"_a, "b"_a, "measure"_a, "out"_a.noconvert(), "threads"_a,
        "Write the measure of a's rows against b's, in float64. It is half the work if a is b.");

    m.def("kernel_matrix", kernel_matrix, "a"_a, "b"_a, "kernel"_a, "out"_a.noconvert(),
          "threads"_a,
          "Write the kernel of a's rows against b's, in float64. It is half the work if a is b.");

    nb::class_<Expansion>(m, "Expansion", "Weighted sums of kernels at the same vectors.")
        .def(
            "__init__",
            [](Expansion* self, const HeldMatrix& vectors, const Kernel& kernel,
               const HeldMatrix& weights, double accuracy, int threads) {
                require(kernel.kind != KernelKind::precomputed,
                        "a precomputed kernel cannot be evaluated");
                require(weights.matrix.sparse() && weights.matrix.columns == vectors.matrix.rows,
                        "the weights must be sparse, with a column for each vector");
                without_gil(threads, [&](Team& team) {
                    new (self) Expansion(team, vectors.matrix, kernel, weights.matrix, accuracy);
                });
            },
            "vectors"_a, "kernel"_a, "weights"_a, "accuracy"_a, "threads"_a, nb::keep_alive<1, 2>(),
            "The weights are CSR, with a row for each function. Values will be within accuracy of "
            "the float64 formula, and 0 asks for float64 itself.")
        .def(
            "evaluate",
            [](const Expansion& self, const HeldMatrix& rows, Output<double, 2> out, int threads,
               std::optional<Input<double>> cuts) {
                require(!cuts || cuts->size() == self.functions(), "each function needs one cut");
                const auto sides = cuts ? view(*cuts) : std::span<const double>{};
                require_comparable(self.vectors(), rows.matrix);
                require(out.shape(0) == rows.matrix.rows && out.shape(1) == self.functions(),
                        "out has the wrong shape");
                without_gil(threads, [&](Team& team) {
                    self.evaluate(team, rows.matrix, sides, out.data());
                });
            },
            "rows"_a, "out"_a.noconvert(), "threads"_a, "cuts"_a = nb::none(),
            "Write each function's value at each row. Given a cut for each function, a value need "
            "only lie on the right side of it.");

    nb::class_<Tournament>(m, "Tournament", "Finds a one-vs-one vote's winner from a few pairs.")
        .def(
            "__init__",
            [](Tournament* self, const Expansion& whole, const HeldMatrix& weights,
               const HeldMatrix& centres, Input<double> cuts, int threads) {
                const std::size_t classes = centres.matrix.rows, pairs = whole.functions();
                require_comparable(whole.vectors(), centres.matrix);
                require(classes > 1 && pairs == classes * (classes - 1) / 2 && cuts.size() == pairs,
                        "there must be a function and a cut for each pair of centres");
                require(weights.matrix.sparse() && weights.matrix.rows == pairs &&
                            weights.matrix.columns == whole.vectors().rows,
                        "the weights must be those of the expansion");
                without_gil(threads, [&](Team& team) {
                    new (self) Tournament(team, whole, weights.matrix, centres.matrix, view(cuts));
                });
            },
            "expansion"_a, "weights"_a, "centres"_a, "cuts"_a, "threads"_a, nb::keep_alive<1, 2>(),
            nb::keep_alive<1, 4>(),
            "A row first tries the class of the nearest centre. A pair's earlier class wins above "
            "its cut.")
        .def(
            "play",
            [](const Tournament& self, const HeldMatrix& rows, Output<std::int32_t, 1> out,
               int threads) {
                require_comparable(self.centres(), rows.matrix);
                require(out.size() == rows.matrix.rows, "out has the wrong shape");
                without_gil(threads, [&](Team& team) { self.play(team, rows.matrix, out.data()); });
            },
            "rows"_a, "out"_a.noconvert(), "threads"_a,
            "Write each row's winning class, or -1 if it is left to the full vote.");
}

}  // namespace wm
