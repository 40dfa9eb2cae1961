#include "solver/solver.hpp"

#include <utility>

#include "solver/linear.hpp"
#include "solver/merger.hpp"
#include "solver/start.hpp"
#include "solver/verify.hpp"

namespace wm {
namespace {

using std::size_t;

// A problem up to this size is one working set, and keeps no rows.
constexpr size_t kFewestCached = 384;

// So little work that float32 would save nothing. Such data gets the same answer dense or sparse.
bool is_small(const Matrix& data) { return data.rows <= 512 && data.entries() <= 100000; }

}  // namespace

Solver::Solver(Team& team, const Matrix& data, const Kernel& kernel, const Settings& settings,
               Indices segment_of_row, bool several)
    : team_(team),
      data_(data),
      kernel_(kernel),
      settings_(settings),
      replicates_(team, data, kernel, segment_of_row),
      segments_(data.rows, segment_of_row, replicates_),
      shared_bytes_(several ? settings.cache_bytes / 4 : 0),
      own_bytes_(settings.cache_bytes - shared_bytes_) {
    const bool by_weights =
        kernel.kind == KernelKind::linear && segment_of_row.empty() && needs_only_weights(data);
    if (suits_float32(data, kernel) && !by_weights) try_float32();
    wide_.emplace(Points<double>(team, data, kernel), narrow_ ? 0 : shared_bytes_);
}

void Solver::try_float32() {
    if (!settings_.allow_float32 || is_small(data_)) return;
    Points<float> points(team_, data_, kernel_, centre_for(data_, kernel_));
    if (points.all_representable()) narrow_.emplace(std::move(points), shared_bytes_);
}

void Solver::store_matrix() {
    const size_t rows = data_.rows, bytes = rows * stored_stride() * sizeof(float);
    if (bytes > own_bytes_) return;
    const bool given = kernel_.kind == KernelKind::precomputed;
    if (given) try_float32();
    if (!narrow_ || data_.entry_cost() < 30 || kernel_.kind == KernelKind::linear) return;
    own_bytes_ = settings_.cache_bytes - bytes;  // no rows will be shared
    if (given) return;
    kernel_square<float>(team_, {narrow_->points, first_indices(rows)},
                         narrow_->matrix.reserve(rows * stored_stride()), stored_stride());
}

bool Solver::keeps_rows(size_t variables) const {
    if (narrow_ && narrow_->matrix.data()) return false;
    if (kernel_.kind == KernelKind::precomputed || variables <= kFewestCached) return false;
    // The linear kernel needs no rows to update the residuals, only for the working set.
    if (kernel_.kind == KernelKind::linear && variables > 16 * data_.entry_cost()) return false;
    return data_.has_dear_entries();
}

bool Solver::shares_segments(size_t variables) const {
    return segments_.members.size() > 3 && variables <= kFewestCached && data_.has_dear_entries() &&
           kernel_.kind != KernelKind::precomputed &&
           data_.rows * variables * sizeof(double) <= shared_bytes_;
}

// The working set's matrix and its Cholesky factor may take a quarter of the memory, but always
// 4 MB: with less room than there are free variables, a badly conditioned problem never finishes.
size_t Solver::most_variables() const {
    return std::clamp<size_t>(std::sqrt(own_bytes_ / 64), 512, kMostSubproblemVariables / 2);
}

size_t Solver::lanes(size_t variables) const {
    const double side = std::min({variables, most_variables(), size_t(1536)}) + 64.0;
    double bytes = 8 * side * side + 200.0 * variables;
    if (keeps_rows(variables)) bytes += (narrow_ ? 4.0 : 8.0) * variables * variables;
    return std::clamp<size_t>(own_bytes_ / bytes, 1, team_.threads());
}

template <class T>
std::unique_ptr<Gram<T>> Solver::plain_gram(const Points<T>& points) const {
    if (kernel_.kind != KernelKind::precomputed)
        return std::make_unique<ComputedGram<T>>(team_, points);
    return std::make_unique<StoredGram<T>>(team_, points.dense_row(0), data_.rows, data_.rows);
}

template <class T>
Status Solver::solve_in(Precision<T>& precision, const Problem& problem, Workspace& workspace,
                        std::atomic<float>& progress, Variables& variables, Solution& solution) {
    const auto exact = plain_gram(wide_->points);
    auto gram = plain_gram(precision.points);
    if (const T* stored = precision.matrix.data()) {
        gram = std::make_unique<StoredGram<T>>(team_, stored, data_.rows, stored_stride());
    } else if (const size_t n = variables.size(); keeps_rows(n)) {
        const size_t bytes =
            std::min<double>(own_bytes_ * 0.9, (narrow_ ? 4.0 : 8.0) * n * (n + 64));
        gram = std::make_unique<CachedGram<T>>(team_, precision.points, problem.rows, segments_,
                                               precision.shared, workspace.rows, bytes);
    } else if (shares_segments(n)) {
        gram =
            std::make_unique<SharingGram<T>>(team_, precision.points, segments_, precision.shared);
    }
    const Resources<T> resources{
        team_, precision.points, *gram, workspace.seating, most_variables(), settings_, progress};
    return descend_and_verify(resources, *exact, problem, variables, solution);
}

Solve Solver::series(Workspace& workspace, std::atomic<float>& progress) {
    workspace.seating.forget();  // or the results would depend on which thread had what before
    workspace.tiny_is_filled = false;
    return [&](const Problem& problem) { return solve(problem, workspace, progress); };
}

Solution Solver::solve(const Problem& problem, Workspace& workspace, std::atomic<float>& progress) {
    if (segments_.members.size() >= kManyClasses && TinyProblem::suits(problem)) {
        team_.checkpoint();
        if (!std::exchange(workspace.tiny_is_filled, true))
            plain_gram(wide_->points)
                ->block(problem.rows, problem.rows, workspace.tiny.lines().data());
        if (auto solution = workspace.tiny.solve(problem, settings_.max_iterations)) {
            progress = 1;
            return std::move(*solution);
        }
    }
    if (!replicates_.any()) return solve_merged(problem, workspace, progress);
    const Merger merger(problem, replicates_);
    return merger.shared_out(solve_merged(merger.merged(), workspace, progress));
}

Solution Solver::solve_merged(Problem problem, Workspace& workspace, std::atomic<float>& progress) {
    LinearStart start;
    if (kernel_.kind == KernelKind::linear)
        start = start_from_weights(team_, data_, problem, settings_, progress);
    std::atomic<float> unheard;
    if (start.beta.empty())
        start.beta = start_from_sample(problem, [&](const Problem& sample) {
            return solve_from_start(sample, workspace, unheard);
        });
    if (!start.beta.empty()) problem.start = start.beta;
    return solve_from_start(problem, workspace, progress, start.iterations);
}

Solution Solver::solve_from_start(const Problem& problem, Workspace& workspace,
                                  std::atomic<float>& progress, std::int64_t iterations) {
    Variables variables(problem);
    Solution solution;
    solution.iterations = iterations;
    bool settled = false;
    if (narrow_) {
        solution.status = solve_in(*narrow_, problem, workspace, progress, variables, solution);
        settled =
            solution.status == Status::converged || solution.status == Status::iteration_limit;
        if (solution.status == Status::overflow) variables = Variables(problem);
    }
    if (!settled)
        solution.status = solve_in(*wide_, problem, workspace, progress, variables, solution);

    solution.thresholds = variables.thresholds();
    solution.beta.resize(variables.size());
    std::ranges::transform(variables.state, solution.beta.begin(), &Variable::beta);
    solution.residual = std::move(variables.residual);
    progress = 1;
    return solution;
}

std::vector<Solution> Solver::solve_all(std::span<const Problem> problems,
                                        std::span<std::atomic<float>> progress) {
    std::vector<Solution> solutions(problems.size());
    if (problems.empty()) return solutions;
    const auto size = [&](size_t k) { return problems[k].rows.size(); };
    std::vector<std::int32_t> order = first_indices(problems.size());
    std::ranges::stable_sort(order, std::greater{}, size);

    // Threads without a lane help within the problems.
    std::atomic<size_t> next = 0;
    team_.for_each(std::min(lanes(size(order[0])), problems.size()), [&](size_t) {
        Workspace workspace;
        for (size_t turn; (turn = next++) < order.size();)
            solutions[order[turn]] =
                series(workspace, progress[order[turn]])(problems[order[turn]]);
    });
    return solutions;
}

}  // namespace wm
