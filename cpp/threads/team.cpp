#include "threads/team.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

namespace wm {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Waking a sleeping thread costs as much as a short task, so an idle one stays awake this long.
constexpr auto kSpin = 1ms;
constexpr auto kPollInterval = 50ms;

thread_local int nesting = 0;
std::atomic<Clock::rep> helped_ticks{0};

// A thread's variables are allocated at their first use, and glibc ends the process if that fails.
// Without this, the first use of the C++ runtime's could be to throw std::bad_alloc.
void allocate_thread_variables() {
    [[maybe_unused]] volatile int used = nesting + std::uncaught_exceptions();
}

bool has_spare_memory() {
    void* volatile memory = std::malloc(1 << 16);
    const bool found = memory != nullptr;
    std::free(memory);
    return found;
}

}  // namespace

// Holds the open jobs of every team. Teams share the workers, so that calls from several Python
// threads do not multiply them.
class Pool {
  public:
    struct Job {
        Team& team;
        std::size_t count;
        const void* task;
        Team::Call call;
        int depth;
        std::atomic<std::size_t> next{0};
        std::atomic<int> helpers{0};
    };

    // Never destroyed: workers outlive main, and a forked child abandons its parent's pool, whose
    // threads it does not have and whose lock may be held.
    static Pool& instance() {
        static Pool* pool = [] {
#ifndef _WIN32
            pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif
            return new Pool;
        }();
        return *pool;
    }

    void run(Job& job) {
        {
            std::lock_guard lock(mutex_);
            hire(job.team.threads_ - 1);
            jobs_.push_back(&job);
            ++news_;
        }
        changed_.notify_all();
        work_on(job);
        {
            std::lock_guard lock(mutex_);
            std::erase(jobs_, &job);
        }
        // While the last tasks end, help with the jobs that they open.
        for (;;) {
            const unsigned seen = news_;
            if (job.helpers == 0) return;
            if (!help(&job)) wait_for_news(seen, kPollInterval);
            job.team.poll_if_due();
        }
    }

  private:
    // At a limit on threads or memory, fewer do the same work.
    void hire(int wanted) {
        while (workers_ < wanted && hire_one()) ++workers_;
    }

    bool hire_one() {
        enum Answer { none, yes, no };
        std::atomic<Answer> answer{none};
        try {
            std::thread([this, &answer] {
                if (!has_spare_memory()) return answer.store(no);
                allocate_thread_variables();
                answer = yes;
                serve();
            }).detach();
        } catch (const std::system_error&) {
            return false;
        }
        while (answer == none) std::this_thread::yield();
        return answer == yes;
    }

    [[noreturn]] void serve() {
        for (;;) {
            const unsigned seen = news_;
            if (!help(nullptr)) wait_for_news(seen, 1h);
        }
    }

    // Joins one open job. A thread that waits for a job of its own has a seat in that team already,
    // and takes only deeper jobs, which are short.
    bool help(const Job* waiting) {
        std::unique_lock lock(mutex_);
        const auto found = std::find_if(jobs_.begin(), jobs_.end(), [&](const Job* job) {
            return job->next < job->count &&
                   (waiting ? &job->team == &waiting->team && job->depth > waiting->depth
                            : job->team.free_seats_ > 0);
        });
        if (found == jobs_.end()) return false;
        Job& job = **found;
        job.team.free_seats_ -= !waiting;
        ++job.helpers;
        lock.unlock();
        const auto start = Clock::now();
        work_on(job);
        if (!waiting) helped_ticks += (Clock::now() - start).count();
        lock.lock();
        job.team.free_seats_ += !waiting;
        --job.helpers;  // the job may be gone after this
        ++news_;
        lock.unlock();
        changed_.notify_all();
        return true;
    }

    static void work_on(Job& job) {
        const int outer = std::exchange(nesting, job.depth + 1);
        try {
            for (std::size_t i; (i = job.next++) < job.count;) {
                job.team.checkpoint();
                job.call(job.task, i);
            }
        } catch (...) {
            job.next = job.count;
            job.team.cancel(std::current_exception());
        }
        nesting = outer;
    }

    void wait_for_news(unsigned seen, Clock::duration longest) {
        for (const auto start = Clock::now(); Clock::now() - start < kSpin;) {
            for (int i = 0; i < 2000; ++i)
                if (news_.load(std::memory_order_relaxed) != seen) return;
            std::this_thread::yield();
        }
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, longest, [&] { return news_ != seen; });
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<unsigned> news_{0};  // counts jobs opened and helpers that left
    std::vector<Job*> jobs_;
    int workers_ = 0;
};

double helped_seconds() {
    return std::chrono::duration<double>(Clock::duration(helped_ticks.load())).count();
}

Team::Team(int threads, std::function<void()> poll)
    : threads_(std::max(threads, 1)), free_seats_(threads_ - 1), poll_(std::move(poll)) {
    allocate_thread_variables();
}

void Team::run(std::size_t count, const void* task, Call call) {
    if (threads_ == 1 || count < 2) {
        for (std::size_t i = 0; i < count; ++i) {
            checkpoint();
            call(task, i);
        }
        return;
    }
    Pool::Job job{*this, count, task, call, nesting};
    Pool::instance().run(job);
    checkpoint();
}

void Team::checkpoint() {
    poll_if_due();
    if (cancelled_) std::rethrow_exception(reason_);
}

void Team::poll_if_due() {
    if (!poll_ || std::this_thread::get_id() != owner_ || cancelled_) return;
    if (Clock::now() - last_poll_ < kPollInterval) return;
    try {
        poll_();
    } catch (...) {
        cancel(std::current_exception());
    }
    last_poll_ = Clock::now();
}

// Not std::call_once, whose thread variables Clang and MinGW's libstdc++ keep in different ways.
void Team::cancel(std::exception_ptr reason) {
    std::lock_guard lock(cancelling_);
    if (cancelled_) return;
    reason_ = reason;
    cancelled_ = true;
}

}  // namespace wm
