// The terms of several functions over the same vectors, in the order in which they are summed.
#pragma once

#include <array>

#include "kernel/replicates.hpp"
#include "kernel/sweep.hpp"

namespace wm {

class Terms {
  public:
    // `weights` is sparse, with a row for each function and a column for each vector. The terms of
    // replicates become one.
    Terms(const Matrix& weights, const Replicates& replicates)
        : Terms(weights, replicates, first_indices(weights.rows)) {}
    // Only these functions, on the vectors that they use.
    Terms(const Matrix& weights, const Replicates& replicates, Indices functions);

    std::size_t functions() const { return functions_; }
    std::span<const double> weights() const { return weights_; }

    std::size_t vectors() const { return order_.size(); }
    std::size_t blocks() const { return runs_.size(); }
    Indices vectors_of(std::size_t block) const;
    std::span<const Run> runs_of(std::size_t block) const { return runs_[block]; }
    // A term's vector, among those of its block.
    std::size_t place(std::size_t term) const { return places_[term]; }

    // Sweeps the vectors past at most kPanel<T> targets, and makes a sum for each of `outs`, as
    // out[target * functions() + function]. add(values, run, totals) adds one run's terms, given
    // each one's kernel values, to the kPanel<T> totals of each sum in turn.
    template <class T, class Add>
    void evaluate(Team& team, const Points<T>& vectors, Selection<T> targets,
                  std::span<double* const> outs, const Add& add) const;

    // The same in float64, with the terms' own weights.
    void evaluate(Team& team, const Points<double>& vectors, Selection<double> targets,
                  double* out) const;

  private:
    std::size_t functions_;
    std::vector<std::int32_t> order_;
    std::vector<std::vector<Run>> runs_;
    std::vector<std::uint8_t> places_;
    std::vector<double> weights_;
};

template <class T, class Add>
void Terms::evaluate(Team& team, const Points<T>& vectors, Selection<T> targets,
                     std::span<double* const> outs, const Add& add) const {
    // The padding spreads the functions over cache sets.
    const std::size_t stride = outs.size() * kPanel<T> + 8, width = functions_;
    std::vector<double> totals(width * stride);
    sweep<T>(team, {vectors, order_}, targets, [&](auto first, auto count, const T* tile) {
        std::array<const T*, kSourceBlock> all, some;
        for (std::size_t s = 0; s < count; s += kSourceBlock) {
            for (std::size_t k = 0; k < kSourceBlock; ++k) all[k] = tile + (s + k) * kPanel<T>;
            for (const Run run : runs_[(first + s) / kSourceBlock]) {
                const bool whole = run.size() == kSourceBlock;
                for (std::size_t k = run.begin; !whole && k < run.end; ++k)
                    some[k - run.begin] = all[places_[k]];
                add((whole ? all : some).data(), run, &totals[run.function * stride]);
            }
        }
    });
    for (std::size_t k = 0; double* out : outs) {
        const double* const sums = totals.data() + k++ * kPanel<T>;
        for (std::size_t t = 0; t < targets.size(); ++t)
            for (std::size_t function = 0; function < width; ++function)
                *out++ = sums[function * stride + t];
    }
}

}  // namespace wm
