// A problem whose replicates are merged. Variables with the same row, target and group differ only
// in their bounds, so one variable with the sum of their bounds serves for them all.
#pragma once

#include "kernel/replicates.hpp"
#include "solver/problem.hpp"

namespace wm {

class Merger {
  public:
    // The problem must outlive this.
    Merger(const Problem& problem, const Replicates& replicates);

    // Each of its rows is the first of its replicates.
    Problem merged() const;

    // Deals out each merged coefficient, filling one variable after another to its bound. That
    // makes the fewest support vectors, and the gap no wider.
    Solution shared_out(Solution solution) const;

  private:
    const Problem& problem_;
    std::vector<std::int32_t> places_;  // of each variable, among the merged ones
    std::vector<std::int32_t> rows_;
    std::vector<double> target_, lower_, upper_, start_, ridge_;
    std::size_t split_ = 0;
};

}  // namespace wm
