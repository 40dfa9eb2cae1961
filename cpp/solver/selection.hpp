// Which variables to work on next.
#pragma once

#include "solver/variables.hpp"

namespace wm {

// The variables that belong to some violating pair, in ascending order. The rest can be set aside.
std::vector<std::int32_t> active_set(const Variables& variables, const Ranges& ranges);

// The free variables of the `previous` set, newest first, and then the worst violators from both
// ends of each group. At most `most_uncached` of them are new to the cache.
std::vector<std::int32_t> choose_working_set(Team& team, const Variables& variables,
                                             const Ranges& ranges, Indices candidates,
                                             Indices previous, std::size_t capacity,
                                             std::size_t most_uncached);

// The free candidates and this many of the worst violators, in ascending order.
std::vector<std::int32_t> choose_band(Team& team, const Variables& variables, const Ranges& ranges,
                                      Indices candidates, std::size_t violators);

}  // namespace wm
