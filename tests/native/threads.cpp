#include <algorithm>

#include "check.hpp"
#include "threads/team.hpp"

using namespace wm;

namespace {

bool nested_tasks_each_run_once(int threads) {
    Team team(threads);
    std::vector<int> visits(20 * 101);
    team.for_each(20, [&](size_t outer) {
        team.for_ranges(101, 7, [&](size_t begin, size_t end) {
            for (size_t i = begin; i < end; ++i) ++visits[outer * 101 + i];
        });
    });
    return std::ranges::all_of(visits, [](int count) { return count == 1; });
}

}  // namespace

CHECK(teams_of_several_callers_share_the_pool) {
    std::atomic<int> right = 0;
    std::vector<std::thread> callers;
    for (int threads = 1; threads <= 4; ++threads)
        callers.emplace_back([&right, threads] {
            for (int turn = 0; turn < 25; ++turn) right += nested_tasks_each_run_once(threads);
        });
    for (std::thread& caller : callers) caller.join();
    EXPECT(right == 100);
}

CHECK(a_team_never_has_more_threads_at_work_than_it_asked_for) {
    EXPECT(nested_tasks_each_run_once(6));  // so that the pool has spare workers
    Team team(2);
    std::atomic<int> working = 0;
    team.for_each(8, [&](size_t) {
        team.for_each(4, [&](size_t) {
            EXPECT(++working <= 2);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            --working;
        });
    });
}

CHECK(an_exception_in_a_task_reaches_the_caller) {
    Team team(3);
    EXPECT(throws<std::bad_alloc>([&] {
        team.for_each(9, [&](size_t outer) {
            team.for_each(9, [&](size_t inner) {
                if (outer == 4 && inner == 5) throw std::bad_alloc();
            });
        });
    }));
    EXPECT(nested_tasks_each_run_once(3));
}

CHECK(a_poll_that_throws_cancels_endless_tasks) {
    Team team(3, [] { throw std::range_error("interrupted"); });
    EXPECT(throws<std::range_error>([&] {
        team.for_each(3, [&](size_t) {
            for (;; std::this_thread::yield()) team.checkpoint();
        });
    }));
}
