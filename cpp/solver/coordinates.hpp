// Dual coordinate descent (Hsieh et al. 2008), in which a step reads one row. One variable cannot
// keep its group's sum, so the objective has the terms of an augmented Lagrangian: threshold *
// surplus + stiffness / 2 * surplus^2.
#pragma once

#include "solver/linear_dual.hpp"

namespace wm {

// Given how many variables are active, how many visits to them may be spent on halving the gap.
using Patience = std::function<double(std::size_t)>;

// Returns how many variables were active when it gave up, or 0 if it reached the goal.
std::size_t descend_by_coordinates(LinearDual& dual, const Settings& settings,
                                   const Patience& patience, std::atomic<float>& progress);

}  // namespace wm
