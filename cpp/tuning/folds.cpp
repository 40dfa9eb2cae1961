#include "tuning/folds.hpp"

#include <mutex>
#include <utility>

#include "tuning/path.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

constexpr size_t kWidth = kPanel<double>;

// out[s][t] = K(sources[s], targets[t])
void fill(Team& team, const Points<double>& points, Indices sources, Indices targets,
          double* const* out) {
    if (points.kernel().kind != KernelKind::precomputed)
        return kernel_block<double>(team, {points, sources}, {points, targets}, out);
    for (size_t s = 0; s < sources.size(); ++s) {
        const double* row = points.dense_row(sources[s]);
        for (size_t t = 0; t < targets.size(); ++t) out[s][t] = row[targets[t]];
    }
}

// Step k's values go to out[k * stride]. The steps share one pass over the kernel.
void evaluate(Team& team, const Points<double>& points, Indices rows, std::span<const Step> steps,
              Indices targets, double* out, size_t stride) {
    std::vector<int32_t> used, sources;
    for (size_t i = 0; i < rows.size(); ++i) {
        if (std::ranges::all_of(steps, [&](const Step& s) { return s.beta[i] == 0; })) continue;
        used.push_back(i);
        sources.push_back(rows[i]);
    }
    std::vector<double> tile(used.size() * kWidth);
    std::vector<double*> lines(used.size());
    for (size_t s = 0; s < used.size(); ++s) lines[s] = &tile[s * kWidth];

    std::vector<const double*> terms;
    std::vector<double> weights;
    std::vector<size_t> starts{0};
    for (const Step& step : steps) {
        for (size_t s = 0; s < used.size(); ++s) {
            if (step.beta[used[s]] == 0) continue;
            terms.push_back(lines[s]);
            weights.push_back(step.beta[used[s]]);
        }
        starts.push_back(terms.size());
    }

    const auto add_rows = tile_loops<double>().add_rows;
    for (size_t first = 0; first < targets.size(); first += kWidth) {
        team.checkpoint();
        const Indices panel = targets.subspan(first, std::min(kWidth, targets.size() - first));
        if (!used.empty()) fill(team, points, sources, panel, lines.data());
        for (size_t k = 0; k < steps.size(); ++k) {
            double sums[kWidth];
            std::ranges::fill(sums, steps[k].intercept);
            add_rows(terms.data() + starts[k], weights.data() + starts[k],
                     starts[k + 1] - starts[k], 0, sums);
            std::copy_n(sums, panel.size(), out + k * stride + first);
        }
    }
}

// Whether a problem's values lie so scattered in a stored kernel that one copy repays its cost.
bool is_scattered(const Problem& problem, const Points<double>& points) {
    const size_t size = problem.rows.size(), all = points.matrix().rows;
    return points.kernel().kind == KernelKind::precomputed && all > 256 && size <= 768 &&
           2 * size <= all;
}

Path walk_on_copy(Team& team, const Points<double>& points, const Settings& settings,
                  Workspace& workspace, Buffer<double>& memory, Problem problem,
                  std::span<const double> Cs) {
    const size_t size = problem.rows.size();
    double* values = memory.reserve(size * size);
    std::vector<double*> lines(size);
    for (size_t i = 0; i < size; ++i) lines[i] = values + i * size;
    fill(team, points, problem.rows, problem.rows, lines.data());
    const std::vector<int32_t> rows = first_indices(size);
    problem.rows = rows;
    Solver solver(team, {size, size, values}, points.kernel(), settings, {}, false);
    return walk(solver, workspace, problem, Cs);
}

// Gathers one fold's paths, which may end in any order.
class Collector {
  public:
    void prepare(const Fold& fold, size_t Cs) {
        fold_ = &fold;
        outcome_.values.assign(Cs * fold.problems.size() * fold.held_out.size(), NAN);
        outcome_.support.resize(Cs);
        outcome_.effort.resize(Cs);
    }

    void add(Team& team, const Points<double>& points, size_t problem, const Path& path) {
        const Indices rows = fold_->problems[problem].rows, held_out = fold_->held_out;
        const size_t solved = path.steps.size(), stride = fold_->problems.size() * held_out.size();
        const size_t known = path.settled ? outcome_.support.size() : solved;
        double* out = outcome_.values.data() + problem * held_out.size();
        evaluate(team, points, rows, path.steps, held_out, out, stride);
        for (size_t k = solved; k < known; ++k)
            std::copy_n(out + (solved - 1) * stride, held_out.size(), out + k * stride);

        const size_t count = points.matrix().rows;
        std::lock_guard lock(mutex_);
        supports_.resize(outcome_.support.size() * count);
        for (size_t k = 0; k < known; ++k) {
            const Step& step = path.steps[std::min(k, solved - 1)];
            size_t support = 0;
            for (size_t i = 0; i < rows.size(); ++i) {
                if (step.beta[i] == 0) continue;
                ++support;
                outcome_.support[k] += !std::exchange(supports_[k * count + rows[i]], true);
            }
            // Whole numbers, so their sum does not depend on the order.
            outcome_.effort[k] += (support + step.iterations) * rows.size();
        }
        if (++added_ == fold_->problems.size()) supports_ = std::vector<char>();
    }

    Outcome take() { return std::move(outcome_); }

  private:
    const Fold* fold_ = nullptr;
    Outcome outcome_;
    std::mutex mutex_;
    std::vector<char> supports_;  // [C][row]
    size_t added_ = 0;
};

}  // namespace

std::vector<Outcome> cross_validate(Team& team, const Matrix& data, const Kernel& kernel,
                                    const Settings& settings, Indices segment_of_row,
                                    std::span<const Fold> folds, std::span<const double> Cs,
                                    std::atomic<size_t>& done) {
    std::vector<Collector> collectors(folds.size());
    std::vector<std::pair<size_t, size_t>> tasks;
    size_t largest = 1;
    for (size_t f = 0; f < folds.size(); ++f) {
        collectors[f].prepare(folds[f], Cs.size());
        for (size_t p = 0; p < folds[f].problems.size(); ++p) {
            tasks.emplace_back(f, p);
            largest = std::max(largest, folds[f].problems[p].rows.size());
        }
    }

    Solver solver(team, data, kernel, settings, segment_of_row, true);
    const Points<double> points(team, data, kernel);
    std::atomic<size_t> next = 0;
    team.for_each(std::min(solver.lanes(largest), tasks.size()), [&](size_t) {
        Workspace workspace;
        Buffer<double> copy;
        for (size_t turn; (turn = next++) < tasks.size(); ++done) {
            const auto [f, p] = tasks[turn];
            const Problem& problem = folds[f].problems[p];
            const Path path =
                is_scattered(problem, points)
                    ? walk_on_copy(team, points, settings, workspace, copy, problem, Cs)
                    : walk(solver, workspace, problem, Cs);
            collectors[f].add(team, points, p, path);
        }
    });

    std::vector<Outcome> outcomes;
    for (Collector& collector : collectors) outcomes.push_back(collector.take());
    return outcomes;
}

void kernel_from_measures(Team& team, const Kernel& kernel, std::span<const double> measures,
                          double* out) {
    constexpr size_t kLines = 64, kTile = kLines * kWidth;
    team.for_ranges(measures.size(), 32 * kTile, [&](size_t begin, size_t end) {
        alignas(64) double tile[kTile] = {};
        for (size_t first = begin; first < end; first += kTile) {
            const size_t count = std::min(kTile, end - first);
            std::copy_n(&measures[first], count, tile);
            tile_loops<double>().apply_kernel(kernel, nullptr, nullptr, kLines, kWidth, tile);
            std::copy_n(tile, count, out + first);
        }
    });
}

}  // namespace wm
