// Newton's method on w and the thresholds, for a linear kernel with few columns. Neither C nor the
// columns' scales slow it much.
//
// With a ridge, each variable follows from its row's value, and the primal is piecewise quadratic
// (Keerthi and DeCoste 2005). A variable without one is lent one, which rounds the hinge's corner
// over a band. The band narrows until few variables are in it, or it is within the tolerance.
#pragma once

#include "solver/linear_dual.hpp"

namespace wm {

// It needs room for a square matrix of the columns, and cannot keep a hard margin.
bool suits_primal(const LinearDual& dual);

// The work that it usually takes, in visits to a row.
double primal_cost(const LinearDual& dual, std::size_t active);

void descend_in_primal(LinearDual& dual, const Settings& settings);

}  // namespace wm
