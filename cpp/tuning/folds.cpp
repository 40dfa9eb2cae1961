#include "tuning/folds.hpp"

#include <mutex>
#include <utility>

#include "tuning/path.hpp"
#include "tuning/votes.hpp"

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

// The kernel of every row against a fold's held-out ones, where many problems need each value.
class HeldOutKernel {
  public:
    void compute(Team& team, const Points<double>& points, Indices targets) {
        const size_t rows = points.matrix().rows;
        stride_ = round_up(targets.size(), kWidth);
        std::fill_n(values_.reserve(rows * stride_), rows * stride_, 0);
        std::vector<double*> lines(rows);
        for (size_t i = 0; i < rows; ++i) lines[i] = row(i);
        fill(team, points, first_indices(rows), targets, lines.data());
    }

    bool known() const { return stride_ > 0; }
    double* row(size_t i) const { return values_.data() + i * stride_; }

  private:
    Buffer<double> values_;
    size_t stride_ = 0;
};

// A linear step's rows collapse into one vector, and no kernel value is needed.
std::vector<double> evaluate_linear(Team& team, const Points<double>& points, Indices rows,
                                    std::span<const Step> steps, Indices targets) {
    std::vector<double> values;
    for (const Step& step : steps) {
        values.insert(values.end(), targets.size(), step.intercept);
        kernel_product<double>(team, {points, rows}, step.beta, {points, targets},
                               values.data() + values.size() - targets.size());
    }
    return values;
}

// The values as [step][target]. The steps share one pass over the kernel.
std::vector<double> evaluate(Team& team, const Points<double>& points, const HeldOutKernel& kernel,
                             Indices rows, std::span<const Step> steps, Indices targets) {
    if (points.kernel().kind == KernelKind::linear && !kernel.known())
        return evaluate_linear(team, points, rows, steps, targets);
    std::vector<int32_t> used, sources;
    used.reserve(rows.size()), sources.reserve(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
        if (std::ranges::all_of(steps, [&](const Step& s) { return s.beta[i] == 0; })) continue;
        used.push_back(i);
        sources.push_back(rows[i]);
    }
    std::vector<double> tile(kernel.known() ? 0 : used.size() * kWidth);
    std::vector<double*> lines(used.size());
    for (size_t s = 0; s < used.size(); ++s)
        lines[s] = kernel.known() ? kernel.row(sources[s]) : &tile[s * kWidth];

    std::vector<const double*> terms;
    std::vector<double> weights;
    std::vector<size_t> starts{0};
    terms.reserve(steps.size() * used.size()), weights.reserve(terms.capacity());
    for (const Step& step : steps) {
        for (size_t s = 0; s < used.size(); ++s) {
            if (step.beta[used[s]] == 0) continue;
            terms.push_back(lines[s]);
            weights.push_back(step.beta[used[s]]);
        }
        starts.push_back(terms.size());
    }

    const size_t width = targets.size();
    std::vector<double> values(steps.size() * width + kWidth);
    const auto add_rows = tile_loops<double>().add_rows;
    for (size_t k = 0; k < steps.size(); ++k)
        std::fill_n(&values[k * width], width, steps[k].intercept);
    for (size_t first = 0; first < width; first += kWidth) {
        const Indices panel = targets.subspan(first, std::min(kWidth, width - first));
        if (!tile.empty()) {
            team.checkpoint();
            if (panel.size() < kWidth) std::ranges::fill(tile, 0);  // to add nothing past the end
            fill(team, points, sources, panel, lines.data());
        }
        for (size_t k = 0; k < steps.size(); ++k)
            add_rows(terms.data() + starts[k], weights.data() + starts[k],
                     starts[k + 1] - starts[k], tile.empty() ? first : 0,
                     &values[k * width + first]);
    }
    return values;
}

// Whether a problem's values lie so scattered in a stored kernel that one copy repays its cost.
bool is_scattered(const Problem& problem, const Points<double>& points) {
    const size_t size = problem.rows.size(), all = points.matrix().rows;
    return points.kernel().kind == KernelKind::precomputed && all > 256 &&
           size > TinyProblem::kMost && size <= 768 && 2 * size <= all;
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
    solver.store_matrix();
    std::atomic<float> unheard;
    return walk(solver.series(workspace, unheard), problem, Cs);
}

// Gathers one fold's paths. It adds up only whole numbers, so their order does not matter.
class Collector {
  public:
    void prepare(const Fold& fold, size_t Cs, size_t rows) {
        fold_ = &fold;
        rows_ = rows;
        outcome_.values.resize(Cs * fold.outputs() * fold.held_out.size());
        outcome_.support.resize(Cs);
        outcome_.effort.resize(Cs);
        for (size_t first = 0; first < fold.voted_classes; ++first)
            for (size_t second = first + 1; second < fold.voted_classes; ++second)
                pairs_.emplace_back(first, second);
    }

    // `values` is [step][held-out row].
    void add(size_t problem, const Path& path, std::span<const double> values) {
        const size_t Cs = outcome_.support.size(), solved = path.steps.size();
        const size_t width = fold_->held_out.size();
        std::lock_guard lock(mutex_);
        supports_.resize(Cs * rows_);
        for (size_t k = 0; k < Cs; ++k) {
            double* out = outcome_.values.data() + k * fold_->outputs() * width;
            if (k >= solved && !path.settled) {
                std::fill_n(out, fold_->outputs() * width, NAN);
                continue;
            }
            const size_t step = std::min(k, solved - 1);
            enter(problem, values.subspan(step * width, width), out);
            count(fold_->problems[problem].rows, path.steps[step], k);
        }
        if (++added_ == fold_->problems.size()) supports_ = std::vector<char>();
    }

    Outcome take() { return std::move(outcome_); }

  private:
    void enter(size_t problem, std::span<const double> values, double* out) const {
        const size_t width = values.size();
        if (!fold_->voted_classes) {
            for (size_t t = 0; t < width; ++t) out[problem * width + t] += values[t];
            return;
        }
        const auto [first, second] = pairs_[problem];
        add_votes<1>(values.data(), width, out + first * width, out + second * width);
    }

    void count(Indices rows, const Step& step, size_t k) {
        size_t support = 0, unseen = 0;
        for (size_t i = 0; i < rows.size(); ++i) {
            if (step.beta[i] == 0) continue;
            ++support;
            unseen += !std::exchange(supports_[k * rows_ + rows[i]], true);
        }
        outcome_.support[k] += unseen;
        outcome_.effort[k] += (support + step.iterations) * rows.size();
    }

    const Fold* fold_ = nullptr;
    size_t rows_ = 0, added_ = 0;
    std::vector<std::pair<int32_t, int32_t>> pairs_;  // of classes, for each problem that votes
    Outcome outcome_;
    std::mutex mutex_;
    std::vector<char> supports_;  // [C][row]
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
        collectors[f].prepare(folds[f], Cs.size(), data.rows);
        for (size_t p = 0; p < folds[f].problems.size(); ++p) {
            tasks.emplace_back(f, p);
            largest = std::max(largest, folds[f].problems[p].rows.size());
        }
    }

    const Points<double> points(team, data, kernel);
    Settings within = settings;
    std::vector<HeldOutKernel> held_out(folds.size());
    for (size_t f = 0; f < folds.size(); ++f) {
        const size_t bytes =
            sizeof(double) * data.rows * round_up(folds[f].held_out.size(), kWidth);
        if (folds[f].voted_classes < kManyClasses || 2 * bytes > within.cache_bytes) continue;
        held_out[f].compute(team, points, folds[f].held_out);
        within.cache_bytes -= bytes;
    }
    Solver solver(team, data, kernel, within, segment_of_row, true);
    solver.store_matrix();
    std::atomic<size_t> next = 0, reach = Cs.size();
    team.for_each(std::min(solver.lanes(largest), tasks.size()), [&](size_t) {
        Workspace workspace;
        Buffer<double> copy;
        std::atomic<float> unheard;
        for (size_t turn; (turn = next++) < tasks.size(); ++done) {
            const auto [f, p] = tasks[turn];
            const Problem& problem = folds[f].problems[p];
            const auto open = Cs.first(reach);
            const Path path =
                is_scattered(problem, points)
                    ? walk_on_copy(team, points, settings, workspace, copy, problem, open)
                    : walk(solver.series(workspace, unheard), problem, open);
            // A race can only leave `reach` too high, which costs time and changes no result.
            if (!path.settled && path.steps.size() < reach) reach = path.steps.size();
            collectors[f].add(
                p, path,
                evaluate(team, points, held_out[f], problem.rows, path.steps, folds[f].held_out));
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
        double spare[kTile] = {};  // for a last tile that is not full
        for (size_t first = begin; first < end; first += kTile) {
            const size_t count = std::min(kTile, end - first);
            double* const tile = count == kTile ? out + first : spare;
            std::copy_n(&measures[first], count, tile);
            tile_loops<double>().apply_kernel(kernel, kLines, kWidth, tile);
            if (tile == spare) std::copy_n(spare, count, out + first);
        }
    });
}

}  // namespace wm
