#include "solver/solver.hpp"

#include <nanobind/stl/function.h>

#include "bindings/problems.hpp"

namespace wm {
namespace {

using namespace nb::literals;

nb::list solve(const HeldMatrix& held, const Kernel& kernel, nb::list given,
               const Settings& settings, std::optional<Input<std::int32_t>> segments, int threads,
               const std::function<void(double)>& report) {
    const Matrix& data = held.matrix;
    require(kernel.kind != KernelKind::precomputed || (!data.sparse() && data.rows == data.columns),
            "a precomputed kernel must be a dense square matrix");
    const Indices segment_of_row = segments ? view(*segments) : Indices{};
    require(!segments || (segments->size() == data.rows && all_below(segment_of_row, data.rows)),
            "the segments do not fit the rows");
    ProblemReader reader;
    std::vector<Problem> problems;
    for (const nb::handle problem : given) problems.push_back(reader.read(problem, data.rows));

    std::vector<std::atomic<float>> progress(problems.size());
    std::vector<Solution> solutions = without_gil(
        threads,
        [&](Team& team) {
            return Solver(team, data, kernel, settings, segment_of_row, problems.size() > 1)
                .solve_all(problems, progress);
        },
        [&] {
            double done = 0;
            for (const auto& fraction : progress) done += fraction / progress.size();
            report(done);
        });

    nb::list results;
    for (Solution& s : solutions)
        results.append(nb::make_tuple(to_numpy(std::move(s.beta)), to_numpy(std::move(s.residual)),
                                      nb::make_tuple(s.thresholds[0], s.thresholds[1]), s.gap,
                                      s.iterations, int(s.status)));
    return results;
}

}  // namespace

void bind_solver(nb::module_& m) {
    nb::class_<Settings>(m, "Settings")
        .def(nb::init<std::int64_t, std::size_t, bool, bool>(), "max_iterations"_a, "cache_bytes"_a,
             "shrinking"_a, "allow_float32"_a);
    m.def("solve", solve, "data"_a, "kernel"_a, "problems"_a, "settings"_a, "segments"_a.none(),
          "threads"_a, "report"_a,
          "Solve each problem. Each result holds the fields of widemargin.svm.dual.Solution.");
}

}  // namespace wm
