#include "solver/working_set.hpp"

#include <bit>

#include "solver/newton.hpp"

namespace wm {

using std::int32_t;
using std::int64_t;
using std::size_t;

template <class T>
void WorkingSet<T>::load(const Variables& v, const Ranges& ranges, Indices chosen) {
    // Each group is padded to whole vectors, with variables that cannot move.
    const size_t step = smo_loops<T>().step;
    const size_t first = std::ranges::lower_bound(chosen, int32_t(v.split)) - chosen.begin();
    const size_t split = round_up(first, step),
                 size = split + round_up(chosen.size() - first, step);
    auto& seats = seating_.seats;
    if (size + kSpacing > seating_.stride) {
        seating_.stride = round_up(size, size > 256 ? 128 : 1) + kSpacing;
        seats.clear();
    }
    const size_t stride = seating_.stride;
    T* const matrix = reinterpret_cast<T*>(seating_.matrix.reserve(stride * stride * sizeof(T)));

    places_.resize(chosen.size());
    std::vector<int32_t> fresh;
    const size_t known = std::min(seats.size(), size);
    seats.resize(size, {v.rows[chosen.back()], 0});
    seat(v, chosen.first(first), 0, split, known, places_.data(), fresh);
    seat(v, chosen.subspan(first), split, size, known, places_.data() + first, fresh);
    renew(fresh, matrix);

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
    std::fill_n(problem_.residual, size, 0);
    for (size_t k = 0; k < size; ++k) diagonal[k] = seats[k].diagonal;
    const double middles[] = {ranges[0].middle(), ranges[1].middle()};
    for (size_t k = 0; k < chosen.size(); ++k) {
        state_[places_[k]] = v.state[chosen[k]];
        problem_.residual[places_[k]] = v.residual[chosen[k]] - middles[k >= first];
        diagonal[places_[k]] += v.ridge[chosen[k]];
    }
    for (size_t k = 0; k < size; ++k) {
        matrix[k * stride + k] = diagonal[k];
        problem_.rise[k] = state_[k].rise(v.epsilon);
        problem_.fall[k] = state_[k].fall(v.epsilon);
    }
}

template <class T>
void WorkingSet<T>::seat(const Variables& v, Indices members, size_t begin, size_t end,
                         size_t known, int32_t* places, std::vector<int32_t>& fresh) {
    auto& seats = seating_.seats;
    // The known places by row, in open addressing.
    const size_t last = std::clamp(known, begin, end), mask = std::bit_ceil(4 * (last - begin)) - 1;
    const auto bucket = [&](int32_t row) { return (row * 0x9e3779b9u >> 12) & mask; };
    std::vector<int32_t> table(mask + 1, -1);
    for (size_t place = begin; place < last; ++place) {
        size_t at = bucket(seats[place].row);
        while (table[at] >= 0) at = (at + 1) & mask;
        table[at] = place;
    }
    std::vector<char> taken(end);
    for (size_t k = 0; k < members.size(); ++k) {
        const int32_t wanted = v.rows[members[k]];
        size_t at = bucket(wanted);
        while (table[at] >= 0 && (taken[table[at]] || seats[table[at]].row != wanted))
            at = (at + 1) & mask;
        if ((places[k] = table[at]) >= 0) taken[places[k]] = true;
    }
    for (size_t place = begin, k = 0; place < end; ++place) {
        if (taken[place]) continue;
        while (k < members.size() && places[k] >= 0) ++k;
        if (k < members.size()) seats[places[k] = place].row = v.rows[members[k]];
        if (k < members.size() || place >= known) fresh.push_back(place);
    }
}

template <class T>
void WorkingSet<T>::renew(std::vector<int32_t> fresh, T* matrix) {
    auto& seats = seating_.seats;
    const size_t size = seats.size(), stride = seating_.stride;
    std::vector<int32_t> rows(size);
    std::ranges::transform(seats, rows.begin(), &Seating::Seat::row);
    if (fresh.size() > gram_.most_renewed() * size) {
        fresh = first_indices(size);
        gram_.square(rows, matrix, stride);
    } else if (!fresh.empty()) {
        std::vector<int32_t> fresh_rows;
        std::vector<T*> lines;
        for (const int32_t k : fresh)
            fresh_rows.push_back(rows[k]), lines.push_back(matrix + k * stride);
        gram_.block(fresh_rows, rows, lines.data());
        // The new rows are mirrored into the others, a few of which stay in the cache meanwhile.
        std::vector<int32_t> kept;
        std::ranges::set_difference(first_indices(size), fresh, std::back_inserter(kept));
        constexpr size_t kTogether = 8;
        kept.resize(round_up(kept.size(), kTogether), kept.back());
        team_.for_ranges(kept.size(), 16 * kTogether, [&](size_t begin, size_t end) {
            for (; begin < end; begin += kTogether) {
                std::array<size_t, kTogether> at;
                std::copy_n(&kept[begin], kTogether, at.begin());
                for (const size_t k : fresh)
#pragma GCC unroll 8
                    for (const size_t i : at) matrix[i * stride + k] = matrix[k * stride + i];
            }
        });
    }
    for (const int32_t k : fresh) seats[k].diagonal = matrix[k * stride + k];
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
