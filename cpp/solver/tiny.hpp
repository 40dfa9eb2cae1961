// A problem of a few variables, with its matrix in float64.
//
// Hundreds of classes make so many of these that working sets and error bounds would take most of
// the time. They need neither.
#pragma once

#include <optional>

#include "solver/smo.hpp"
#include "solver/variables.hpp"

namespace wm {

// From this many classes, the pairs are so many that what each costs to set up matters.
constexpr std::size_t kManyClasses = 8;

class TinyProblem {
  public:
    static constexpr std::size_t kMost = 32;  // variables

    static bool suits(const Problem& problem) {
        const std::size_t size = problem.rows.size();
        return size <= kMost && problem.split == size && problem.ridge.empty() &&
               !problem.relative_tol;
    }

    // The caller fills these with the kernel of the problem's rows.
    std::array<double*, kMost> lines();

    // Nothing if the problem proves hard, or rounding might matter.
    std::optional<Solution> solve(const Problem& problem, std::int64_t max_iterations) const;

  private:
    alignas(64) std::array<double, kMost * kMost> matrix_;
};

}  // namespace wm
