#include "solver/solver.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>

#include <cstring>

#include "bindings/problems.hpp"

namespace wm {
namespace {

using namespace nb::literals;

// The layout of widemargin.engine.dual.OUTCOME.
struct Summary {
    std::array<double, 2> thresholds;
    double gap;
    std::int64_t iterations, status;
};

auto solve(const HeldMatrix& data, const Kernel& kernel, nb::handle given, const Settings& settings,
           const OptionalIndices& segments, int threads,
           const std::function<void(double)>& report) {
    const Indices segment_of_row = checked_segments(data.matrix, kernel, segments);
    ProblemReader reader;
    const std::vector<Problem> problems = reader.read(given, data.matrix.rows);
    std::vector<std::atomic<float>> progress(problems.size());
    std::vector<Solution> solutions = without_gil(
        threads,
        [&](Team& team) {
            return Solver(team, data.matrix, kernel, settings, segment_of_row, problems.size() > 1)
                .solve_all(problems, progress);
        },
        [&] {
            double done = 0;
            for (const auto& fraction : progress) done += fraction / progress.size();
            report(done);
        });

    std::size_t variables = 0;
    for (const Problem& problem : problems) variables += problem.rows.size();
    std::vector<double> beta, residual;
    beta.reserve(variables), residual.reserve(variables);
    std::vector<std::uint8_t> outcomes(solutions.size() * sizeof(Summary));
    for (std::size_t k = 0; k < solutions.size(); ++k) {
        const Solution s = std::move(solutions[k]);
        beta.insert(beta.end(), s.beta.begin(), s.beta.end());
        residual.insert(residual.end(), s.residual.begin(), s.residual.end());
        const Summary outcome{s.thresholds, s.gap, s.iterations, std::int64_t(s.status)};
        std::memcpy(&outcomes[k * sizeof outcome], &outcome, sizeof outcome);
    }
    return std::tuple(to_numpy(std::move(beta)), to_numpy(std::move(residual)),
                      to_numpy(std::move(outcomes)));
}

}  // namespace

void bind_solver(nb::module_& m) {
    nb::class_<Settings>(m, "Settings", "The limits that the solver works within.")
        .def(nb::init<std::int64_t, std::size_t, bool, bool>(), "max_iterations"_a, "cache_bytes"_a,
             "shrinking"_a, "allow_float32"_a);
    m.def(
        "solve", solve, "data"_a, "kernel"_a, "problems"_a, "settings"_a, "segments"_a.none(),
        "threads"_a, "report"_a,
        "Solve dual.Problems, and give the fields of dual.Solutions, with the outcomes as bytes.");
}

}  // namespace wm
