#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/problems.hpp"
#include "tuning/folds.hpp"

namespace wm {
namespace {

using namespace nb::literals;

// The problems for C = 1, the rows held out, and the number of classes that vote or 0.
using GivenFold = std::tuple<nb::object, Input<std::int32_t>, std::uint32_t>;
using Numbers = decltype(to_numpy(std::vector<double>()));

auto validate(const HeldMatrix& held, const Kernel& kernel, const std::vector<GivenFold>& given,
              Input<double> Cs, const Settings& settings, const OptionalIndices& segments,
              int threads, const std::function<void(double)>& report) {
    const Matrix& data = held.matrix;
    const Indices segment_of_row = checked_segments(data, kernel, segments);
    require(Cs.size() > 0 && Cs(0) > 0 && std::ranges::is_sorted(view(Cs)),
            "the values of C must be positive and rising");

    ProblemReader reader;
    std::vector<Fold> folds;
    std::size_t problems = 0;
    for (const auto& [source, held_out, classes] : given) {
        require(all_below(view(held_out), data.rows), "a fold's rows are out of range");
        const Fold& fold =
            folds.emplace_back(Fold{reader.read(source, data.rows), view(held_out), classes});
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

    std::vector<std::tuple<Numbers, Numbers, Numbers>> results;
    for (Outcome& outcome : outcomes)
        results.emplace_back(to_numpy(std::move(outcome.values)),
                             to_numpy(std::move(outcome.support)),
                             to_numpy(std::move(outcome.effort)));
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
