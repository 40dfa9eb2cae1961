#include "solver/solver.hpp"

#include <nanobind/stl/function.h>

#include "bindings/problems.hpp"

namespace wm {
namespace {

using namespace nb::literals;

using Report = std::function<void(double)>;

std::vector<Solution> solve_all(std::span<const Problem> problems, const Matrix& data,
                                const Kernel& kernel, const Settings& settings,
                                const OptionalIndices& segments, int threads,
                                const Report& report) {
    const Indices segment_of_row = checked_segments(data, kernel, segments);
    std::vector<std::atomic<float>> progress(problems.size());
    return without_gil(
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
}

nb::list solve(nb::list given, const HeldMatrix& data, const Kernel& kernel,
               const Settings& settings, const OptionalIndices& segments, int threads,
               const Report& report) {
    ProblemReader reader;
    std::vector<Problem> problems;
    for (const nb::handle problem : given)
        problems.push_back(reader.read(problem, data.matrix.rows));
    nb::list results;
    for (Solution& s :
         solve_all(problems, data.matrix, kernel, settings, segments, threads, report))
        results.append(nb::make_tuple(to_numpy(std::move(s.beta)), to_numpy(std::move(s.residual)),
                                      nb::make_tuple(s.thresholds[0], s.thresholds[1]), s.gap,
                                      s.iterations, int(s.status)));
    return results;
}

nb::tuple solve_stack(nb::handle given, Input<std::int64_t> ends, const HeldMatrix& data,
                      const Kernel& kernel, const Settings& settings,
                      const OptionalIndices& segments, int threads, const Report& report) {
    ProblemReader reader;
    const Problem stack = reader.read(given, data.matrix.rows);
    std::vector<Problem> problems;
    std::size_t begin = 0;
    for (const std::size_t end : view(ends)) {
        require(begin < end && end <= stack.rows.size(), "the ends do not fit the stack");
        Problem& p = problems.emplace_back(stack);
        p.rows = p.rows.subspan(begin, p.split = end - begin);
        for (auto* column : {&p.target, &p.lower, &p.upper, &p.start, &p.ridge})
            if (!column->empty()) *column = column->subspan(begin, end - begin);
        begin = end;
    }
    const auto solutions =
        solve_all(problems, data.matrix, kernel, settings, segments, threads, report);

    const std::size_t count = solutions.size();
    std::vector<double> beta, summary(4 * count);
    beta.reserve(begin);
    for (std::size_t k = 0; k < count; ++k) {
        const Solution& s = solutions[k];
        beta.insert(beta.end(), s.beta.begin(), s.beta.end());
        const double fields[] = {s.thresholds[0], s.gap, double(s.iterations), double(s.status)};
        for (std::size_t row = 0; row < 4; ++row) summary[row * count + k] = fields[row];
    }
    return nb::make_tuple(to_numpy(std::move(beta)), to_numpy(std::move(summary)));
}

}  // namespace

void bind_solver(nb::module_& m) {
    nb::class_<Settings>(m, "Settings")
        .def(nb::init<std::int64_t, std::size_t, bool, bool>(), "max_iterations"_a, "cache_bytes"_a,
             "shrinking"_a, "allow_float32"_a);
    m.def("solve", solve, "problems"_a, "data"_a, "kernel"_a, "settings"_a, "segments"_a.none(),
          "threads"_a, "report"_a,
          "Solve each problem. Each result holds the fields of widemargin.svm.dual.Solution.");
    m.def("solve_stack", solve_stack, "stack"_a, "ends"_a, "data"_a, "kernel"_a, "settings"_a,
          "segments"_a.none(), "threads"_a, "report"_a,
          "See widemargin.svm.training.LocalRows.solve_stack.");
}

}  // namespace wm
