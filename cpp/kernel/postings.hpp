// Sparse rows parted for products with many other rows, as suits text. A panel multiplies a
// source's entry by all its targets, which is wasted on a word that hardly any of them has. So rare
// features list the rows that have them, and a target visits only those.
#pragma once

#include <memory>
#include <vector>

#include "kernel/tile.hpp"

namespace wm {

class Postings {
  public:
    // Of all the rows, whose `chosen` is not read. It is null unless much of their work is saved.
    static std::unique_ptr<Postings> of(const Sources<float>& rows);

    // These rows with their common features alone.
    Sources<float> common(Sources<float> rows) const;

    // out[row * stride] += the product of each row with the target, over the rare features
    void add_rare(SparseRow<float> target, float* out, std::size_t stride) const;

  private:
    std::vector<std::int64_t> common_starts_{0}, rare_starts_;
    std::vector<std::int32_t> common_features_, rare_rows_;
    std::vector<float> common_values_, rare_values_;
};

}  // namespace wm
