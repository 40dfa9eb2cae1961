// Newton's method on the free variables. It crosses, in one step, the long flat valleys along which
// pairs of variables would zigzag for hours.
#pragma once

#include "solver/smo.hpp"
#include "threads/team.hpp"

namespace wm {

// Minimises over the variables that are free now, fixing each one that meets a bound on the way.
// Returns the work done, in the units of `newton_cost`.
template <class T>
double newton_step(Team& team, const Subproblem<T>& problem);

// The least work that a step on this many free variables takes, in processor cycles, roughly.
inline double newton_cost(double free) { return free * free * (free / 20 + 12) + 3000; }

}  // namespace wm
