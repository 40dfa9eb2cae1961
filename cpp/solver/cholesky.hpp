// A Cholesky factor from which unknowns can be struck out.
#pragma once

#include <span>
#include <vector>

#include "threads/team.hpp"

namespace wm {

class Cholesky {
  public:
    explicit Cholesky(std::size_t size);

    // Before `factor`, the caller fills each row from its diagonal onwards.
    double* row(std::size_t i) { return &upper_[i * stride_]; }

    // Strikes out any unknown whose pivot is not above its `least_pivot`.
    void factor(Team& team, std::span<const double> least_pivot);

    // Solves in place. Unknowns that are struck out come back as zero.
    void solve(std::span<double> x);

    void strike_out(std::size_t k);

  private:
    std::size_t size_, stride_;
    std::vector<double> upper_;  // a zero diagonal marks a row that is struck out
};

}  // namespace wm
