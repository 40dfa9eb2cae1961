// Solves problems on one set of training rows. It chooses the precision and whether to keep kernel
// rows, from the data's shape, and shares out the memory. No choice depends on the threads.
#pragma once

#include <memory>
#include <optional>

#include "kernel/cache.hpp"
#include "solver/descent.hpp"
#include "solver/tiny.hpp"

namespace wm {

// Memory that one thread reuses from problem to problem.
struct Workspace {
    Seating seating;
    Arena rows;
    TinyProblem tiny;
    bool tiny_is_filled = false;
};

class Solver {
  public:
    // With a precomputed kernel, `data` is the kernel matrix. See Segments for `segment_of_row`.
    // Kernel rows are shared between problems only if there are `several`.
    Solver(Team& team, const Matrix& data, const Kernel& kernel, const Settings& settings,
           Indices segment_of_row, bool several);

    // Holds the whole matrix in float32, if that is worth its memory. It is for a search, whose
    // many problems use every row again and again.
    void store_matrix();

    // Solves a series of problems on the same rows, each with what the last left in the workspace.
    // The tasks of the team may have `lanes` such series at a time.
    Solve series(Workspace& workspace, std::atomic<float>& progress);

    // How many problems of this many variables fit in the memory at once.
    std::size_t lanes(std::size_t variables) const;

    std::vector<Solution> solve_all(std::span<const Problem> problems,
                                    std::span<std::atomic<float>> progress);

  private:
    template <class T>
    struct Precision {
        Precision(Points<T> rows, std::size_t shared_bytes)
            : points(std::move(rows)), shared(points.matrix().rows, shared_bytes) {}

        Points<T> points;
        SharedRows<T> shared;
        Buffer<T> matrix;  // empty unless it is stored whole
    };

    void try_float32();
    template <class T>
    std::unique_ptr<Gram<T>> plain_gram(const Points<T>& points) const;
    Solution solve(const Problem& problem, Workspace& workspace, std::atomic<float>& progress);
    Solution solve_merged(Problem problem, Workspace& workspace, std::atomic<float>& progress);
    Solution solve_from_start(const Problem& problem, Workspace& workspace,
                              std::atomic<float>& progress, std::int64_t iterations = 0);
    template <class T>
    Status solve_in(Precision<T>& precision, const Problem& problem, Workspace& workspace,
                    std::atomic<float>& progress, Variables& variables, Solution& solution);
    std::size_t stored_stride() const { return round_up(data_.rows, 16); }
    bool keeps_rows(std::size_t variables) const;
    bool shares_segments(std::size_t variables) const;
    std::size_t most_variables() const;

    Team& team_;
    const Matrix data_;
    const Kernel kernel_;
    const Settings settings_;
    const Replicates replicates_;
    const Segments segments_;
    const std::size_t shared_bytes_;
    std::size_t own_bytes_;
    std::optional<Precision<float>> narrow_;
    std::optional<Precision<double>> wide_;
};

}  // namespace wm
