#include <atomic>

#include "bindings/python.hpp"
#include "simd/dispatch.hpp"

namespace {
std::atomic<int> thread_limit{0};
}

// threadpoolctl finds the library, and sets its limit, through these two symbols. 0 is no limit.
extern "C" NB_EXPORT int widemargin_thread_limit() { return thread_limit; }
extern "C" NB_EXPORT void widemargin_set_thread_limit(int limit) { thread_limit = limit; }

namespace wm {
void bind_kernel(nb::module_& m);
void bind_passes(nb::module_& m);
void bind_solver(nb::module_& m);
void bind_tuning(nb::module_& m);
void bind_io(nb::module_& m);
void bind_series(nb::module_& m);
void bind_learning(nb::module_& m);
void bind_sequences(nb::module_& m);
}  // namespace wm

NB_MODULE(_core, m) {
    m.def(
        "instruction_set", [] { return wm::isa_name(wm::active_isa()); },
        "The instruction set in use: baseline, avx2 or avx512.");
    m.def("thread_limit", widemargin_thread_limit,
          "The limit that threadpoolctl has set, or 0 for none.");
    m.def("helped_seconds", wm::helped_seconds,
          "How long the pool's threads have spent on tasks, for benchmarks.");
    wm::bind_kernel(m);
    wm::bind_passes(m);
    wm::bind_solver(m);
    wm::bind_tuning(m);
    wm::bind_io(m);
    wm::bind_series(m);
    wm::bind_learning(m);
    wm::bind_sequences(m);
}
