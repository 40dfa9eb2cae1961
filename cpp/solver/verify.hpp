// The precision promise: descend until the gap is under tol with the rounding errors counted in.
#pragma once

#include "solver/descent.hpp"

namespace wm {

// Continues from the present values of `variables`. `exact` is the same matrix in float64, for the
// rows whose residual is too close to call. Sets the solution's gap and adds to its iterations.
template <class T>
Status descend_and_verify(const Resources<T>& resources, Gram<double>& exact,
                          const Problem& problem, Variables& variables, Solution& solution);

}  // namespace wm
