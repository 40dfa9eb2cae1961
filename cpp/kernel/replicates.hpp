// Rows that are equal bit for bit, as many are in a table of categories. One stands for them all.
#pragma once

#include "kernel/points.hpp"

namespace wm {

class Replicates {
  public:
    Replicates() = default;  // none

    // Rows of different segments are never replicates; `segment_of_row` may be empty, for one
    // segment. None are sought among a few hundred rows, where they would save nothing.
    Replicates(Team& team, const Matrix& matrix, const Kernel& kernel, Indices segment_of_row = {});

    bool any() const { return !first_.empty(); }

    // The first row that equals this one.
    std::int32_t first(std::int32_t row) const { return any() ? first_[row] : row; }

    // Whether any other row equals this one.
    bool has_twin(std::int32_t row) const { return any() && copied_[first_[row]]; }

  private:
    std::vector<std::int32_t> first_;
    std::vector<char> copied_;
};

}  // namespace wm
