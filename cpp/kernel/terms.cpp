#include "kernel/terms.hpp"

#include <algorithm>
#include <utility>

namespace wm {

using std::size_t;

namespace {

// Up to this many targets are summed one by one, and not as a whole panel.
constexpr size_t kFewTargets = 3;

// Vectors come class by class. With one function, taking them from both ends in turn mixes the
// signs, which keeps the partial sums and their rounding errors small.
std::vector<std::int32_t> summing_order(const Matrix& weights, const Replicates& replicates,
                                        Indices functions) {
    std::vector<char> used(weights.columns);
    for (const size_t function : functions)
        for (size_t k = weights.offset(function); k < weights.offset(function + 1); ++k)
            used[replicates.first(weights.indices[k])] = true;
    std::vector<std::int32_t> order = first_indices(weights.columns);
    std::erase_if(order, [&](std::int32_t vector) { return !used[vector]; });
    if (functions.size() > 1) return order;
    const std::vector<std::int32_t> plain = order;
    for (size_t k = 0; k < order.size(); ++k)
        order[k] = plain[k % 2 ? order.size() - 1 - k / 2 : k / 2];
    return order;
}

}  // namespace

Terms::Terms(const Matrix& weights, const Replicates& replicates, Indices functions)
    : functions_(functions.size()),
      order_(summing_order(weights, replicates, functions)),
      runs_((order_.size() + kSourceBlock - 1) / kSourceBlock) {
    std::vector<size_t> position(weights.columns);
    for (size_t k = 0; k < order_.size(); ++k) position[order_[k]] = k;
    std::vector<std::pair<size_t, double>> terms;
    for (size_t function = 0; function < functions_; ++function) {
        terms.clear();
        const size_t row = functions[function];
        for (size_t k = weights.offset(row); k < weights.offset(row + 1); ++k)
            terms.emplace_back(position[replicates.first(weights.indices[k])], weights.values[k]);
        if (!std::ranges::is_sorted(terms)) std::ranges::sort(terms);
        for (size_t last = -1; const auto& [at, weight] : terms) {
            if (std::exchange(last, at) == at) {
                weights_.back() += weight;
                continue;
            }
            std::vector<Run>& runs = runs_[at / kSourceBlock];
            if (runs.empty() || runs.back().function != function)
                runs.push_back({function, places_.size(), places_.size()});
            ++runs.back().end;
            places_.push_back(at % kSourceBlock);
            weights_.push_back(weight);
        }
    }
}

void Terms::evaluate(Team& team, const Points<double>& vectors, Selection<double> targets,
                     double* out) const {
    if (targets.size() > kFewTargets) {
        const auto add = [&, add_rows = tile_loops<double>().add_rows](auto values, Run run,
                                                                       double* totals) {
            add_rows(values, &weights_[run.begin], run.size(), 0, totals);
        };
        return evaluate<double>(team, vectors, targets, std::array{out}, add);
    }
    std::fill_n(out, targets.size() * functions_, 0);
    sweep<double>(team, {vectors, order_}, targets, [&](auto first, auto count, auto* tile) {
        std::array<double, kSourceBlock> values;
        for (size_t s = 0; s < count; s += kSourceBlock)
            for (size_t t = 0; t < targets.size(); ++t) {
                for (size_t k = s; k < std::min(s + kSourceBlock, count); ++k)
                    values[k - s] = tile[k * kPanel<double> + t];
                const std::vector<Run>& runs = runs_[(first + s) / kSourceBlock];
                tile_build().add_runs(runs.data(), runs.size(), weights_.data(), places_.data(),
                                      values.data(), out + t * functions_);
            }
    });
}

Indices Terms::vectors_of(size_t block) const {
    const size_t first = block * kSourceBlock;
    return Indices(order_).subspan(first, std::min(kSourceBlock, order_.size() - first));
}

}  // namespace wm
