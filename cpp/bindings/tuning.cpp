#include <nanobind/stl/function.h>

#include "bindings/problems.hpp"
#include "tuning/folds.hpp"

namespace wm {
namespace {

using namespace nb::literals;

nb::list validate(const HeldMatrix& held, const Kernel& kernel, nb::list given, Input<double> Cs,
                  const Settings& settings, const OptionalIndices& segments, int threads,
                  const std::function<void(double)>& report) {
    const Matrix& data = held.matrix;
    const Indices segment_of_row = checked_segments(data, kernel, segments);
    require(Cs.size() > 0 && Cs(0) > 0 && std::ranges::is_sorted(view(Cs)),
            "the values of C must be positive and rising");

    ProblemReader reader;
    std::vector<Input<std::int32_t>> held_out;
    std::vector<Fold> folds;
    std::size_t problems = 0;
    for (const nb::handle source : given) {
        Fold& fold = folds.emplace_back();
        fold.held_out =
            view(held_out.emplace_back(nb::cast<Input<std::int32_t>>(source.attr("held_out"))));
        require(all_below(fold.held_out, data.rows), "a fold's rows are out of range");
        for (const nb::handle problem : source.attr("problems"))
            fold.problems.push_back(reader.read(problem, data.rows));
        const auto classes = fold.voted_classes =
            nb::cast<std::uint32_t>(source.attr("voted_classes"));
        require(!classes || fold.problems.size() == classes * (classes - 1) / 2,
                "a fold's problems are not the pairs of its classes");
        problems += fold.problems.size();
    }

    std::atomic<std::size_t> done = 0;
    std::vector<Outcome> outcomes = without_gil(
        threads,
        [&](Team& team) {
            return cross_validate(team, data, kernel, settings, segment_of_row, folds, view(Cs),
                                  done);
        },
        [&] { report(double(done) / std::max<std::size_t>(problems, 1)); });

    nb::list results;
    for (Outcome& outcome : outcomes)
        results.append(nb::make_tuple(to_numpy(std::move(outcome.values)),
                                      to_numpy(std::move(outcome.support)),
                                      to_numpy(std::move(outcome.effort))));
    return results;
}

}  // namespace

void bind_tuning(nb::module_& m) {
    m.def("cross_validate", validate, "data"_a, "kernel"_a, "folds"_a, "Cs"_a, "settings"_a,
          "segments"_a.none(), "threads"_a, "report"_a,
          "Walk each fold's problems along C. Each result is (values, support, effort).");
    m.def(
        "kernel_from_measures",
        [](Input<double, 2> measures, const Kernel& kernel, Output<double, 2> out, int threads) {
            require(out.size() == measures.size(), "out has the wrong shape");
            without_gil(threads, [&](Team& team) {
                kernel_from_measures(team, kernel, view(measures), out.data());
            });
        },
        "measures"_a, "kernel"_a, "out"_a.noconvert(), "threads"_a,
        "Write the kernel values for these dot products, squared distances or L1 distances.");
}

}  // namespace wm
