// A start for nu-classification and the one-class SVM. Their own only fixes each group's sum, and
// nearly all of it would have to be undone.
#pragma once

#include "solver/problem.hpp"

namespace wm {

// Solves the problem roughly on a sample, and gives each group's sum to the variables that this
// leaves most in want of it. Returns nothing where that would not repay its cost.
std::vector<double> start_from_sample(const Problem& problem, const Solve& solve);

}  // namespace wm
