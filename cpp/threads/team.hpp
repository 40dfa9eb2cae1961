// The threads that work for one call into the core, drawn from a pool that survives fork.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace wm {

// How long the pool's threads have spent on tasks, in all. The rest of a call's time is serial.
double helped_seconds();

class Team {
  public:
    // `poll` runs on the calling thread some twenty times a second. It cancels the work by
    // throwing.
    explicit Team(int threads, std::function<void()> poll = {});

    int threads() const { return threads_; }

    // Runs task(0) ... task(count - 1), started in that order, and returns when all have ended.
    // Calls may nest. The first exception cancels the whole team and is thrown again here.
    template <class Task>
    void for_each(std::size_t count, const Task& task) {
        run(count, &task, [](const void* f, std::size_t i) { (*static_cast<const Task*>(f))(i); });
    }

    // Runs task(begin, end) over [0, count) in pieces of `grain`. The pieces do not depend on the
    // number of threads, so neither do sums made piece by piece.
    template <class Task>
    void for_ranges(std::size_t count, std::size_t grain, const Task& task) {
        for_each((count + grain - 1) / grain, [&](std::size_t piece) {
            const std::size_t begin = piece * grain;
            task(begin, count - begin < grain ? count : begin + grain);
        });
    }

    // Throws if the team has been cancelled. A task that can run long calls this now and then.
    void checkpoint();

  private:
    friend class Pool;
    using Call = void (*)(const void*, std::size_t);

    void run(std::size_t count, const void* task, Call call);
    void poll_if_due();
    void cancel(std::exception_ptr reason);

    const int threads_;
    int free_seats_;  // guarded by the pool's lock
    const std::function<void()> poll_;
    const std::thread::id owner_ = std::this_thread::get_id();
    std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
    std::atomic<bool> cancelled_{false};
    std::mutex cancelling_;
    std::exception_ptr reason_;
};

}  // namespace wm
