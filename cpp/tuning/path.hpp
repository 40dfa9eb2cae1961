// One problem solved for each of a rising series of C, each solution starting the next.
#pragma once

#include "solver/solver.hpp"

namespace wm {

// The model at one C: f(x) = sum_i beta_i K(row_i, x) + intercept.
struct Step {
    std::vector<double> beta;
    double intercept;
    std::int64_t iterations;
};

struct Path {
    std::vector<Step> steps;
    // Whether the last step solves every larger C too. If not, any C that is left was given up.
    bool settled = false;
};

// `unit` is the problem for C = 1: its bounds grow with C, and its ridge shrinks.
Path walk(const Solve& solve, const Problem& unit, std::span<const double> Cs);

}  // namespace wm
