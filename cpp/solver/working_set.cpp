#include "solver/working_set.hpp"

#include "solver/newton.hpp"

namespace wm {

using std::int32_t;
using std::int64_t;
using std::size_t;

template <class T>
void WorkingSet<T>::load(const Variables& v, const Ranges& ranges, Indices chosen) {
    // Each group is padded to whole vectors with copies of its last member, which cannot move.
    const size_t step = smo_loops<T>().step;
    const auto pad = [&] {
        if (!members_.empty()) members_.resize(round_up(members_.size(), step), members_.back());
        return members_.size();
    };
    members_.clear();
    places_.clear();
    size_t split = 0;
    for (int group = 0; group < 2; ++group) {
        split = pad();
        for (const int32_t i : chosen) {
            if (v.group(i) != group) continue;
            places_.push_back(members_.size());
            members_.push_back(i);
        }
    }
    const size_t size = pad();
    const size_t stride =
        size + (size * sizeof(T) % 512 == 0 ? 64 / sizeof(T) : 0);  // spread over cache sets

    std::vector<int32_t> rows(size);
    std::ranges::transform(members_, rows.begin(), [&](int32_t i) { return v.rows[i]; });
    T* matrix = reinterpret_cast<T*>(memory_.reserve(size * stride * sizeof(T)));
    if (rows != rows_) {
        rows_ = std::move(rows);
        gram_.square(rows_, matrix, stride);
        for (size_t k = 0; k < size; ++k) matrix[k * stride + k] += v.ridge[members_[k]];
    }

    T* const diagonal = columns_.reserve(4 * size);
    state_.assign(size, {0, 0, 0});
    problem_ = {size,
                split,
                matrix,
                stride,
                diagonal,
                state_.data(),
                diagonal + size,
                diagonal + 2 * size,
                diagonal + 3 * size,
                v.epsilon};
    for (const int32_t k : places_) state_[k] = v.state[members_[k]];
    const double middles[] = {ranges[0].middle(), ranges[1].middle()};
    for (size_t k = 0; k < size; ++k) {
        diagonal[k] = matrix[k * stride + k];
        problem_.residual[k] = v.residual[members_[k]] - middles[k >= split];
        problem_.rise[k] = state_[k].rise(v.epsilon);
        problem_.fall[k] = state_[k].fall(v.epsilon);
    }
}

template <class T>
double WorkingSet<T>::free_count() const {
    return std::ranges::count_if(state_,
                                 [&](const Variable& x) { return x.is_free(problem_.epsilon); });
}

template <class T>
int64_t WorkingSet<T>::optimise(double goal, int64_t limit, bool ill_conditioned) {
    const double iteration_cost = 100 + problem_.size * sizeof(T) / 4.0;
    const int64_t spell = 30 + problem_.size * (ill_conditioned ? 0.25 : 2);
    // The time that Newton steps may take, for each unit that pairs have taken.
    const double newton_share = ill_conditioned ? 1 : 0.3;
    if (!ill_conditioned) newton_credit_ = 0;
    for (int64_t done = 0;;) {
        const int64_t allowed = std::min<int64_t>(flat_ ? 32 : spell, limit - done);
        const int64_t made = smo_loops<T>().iterate(problem_, goal, allowed);
        done += made;
        work_ += made * iteration_cost;
        newton_credit_ += made * iteration_cost * newton_share;
        const bool finished = made < allowed || done == limit;
        const double free = free_count();
        if (flat_ || ((ill_conditioned || !finished) && newton_credit_ >= newton_cost(free))) {
            const double work = newton_step(team_, problem_);
            work_ += work;
            newton_credit_ = flat_ ? 0 : newton_credit_ - work;
            const double left = free_count();
            flat_ = (flat_ || left < 0.75 * free) && left < 200;
        }
        if (finished) return done;
        team_.checkpoint();
    }
}

template <class T>
void WorkingSet<T>::polish() {
    if (free_count() <= 48) newton_step(team_, problem_);
}

template <class T>
void WorkingSet<T>::product(Indices moved, std::span<const double> steps, double* out) {
    std::vector<int32_t> sources(moved.size());
    std::ranges::transform(moved, sources.begin(), [&](int32_t k) { return places_[k]; });
    StoredGram<T>(team_, problem_.matrix, problem_.size, problem_.stride)
        .product(sources, steps, places_, out);
}

template class WorkingSet<float>;
template class WorkingSet<double>;

}  // namespace wm
