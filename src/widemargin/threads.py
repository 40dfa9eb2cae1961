"""How many threads a call into the core may use."""

import os
from functools import cache

import threadpoolctl

from widemargin import _core


def thread_count(n_jobs: int | None = None) -> int:
    """Resolve `n_jobs`: None or -1 is every core allowed, -2 all but one, and so on.

    CPU affinity, container quotas, OMP_NUM_THREADS and threadpoolctl limit what is allowed.
    """
    if n_jobs is not None and n_jobs > 0:
        return min(n_jobs, _cores())
    allowed = min(_core.thread_limit() or _environment_limit() or _cores(), _cores())
    return max(1, allowed + 1 + (n_jobs or -1))


def one_thread_for_blas() -> threadpoolctl.threadpool_limits:
    """With more, BLAS would share out its sums by their number, and so round them differently."""
    return threadpoolctl.threadpool_limits(1, "blas")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return _within_quota(len(os.sched_getaffinity(0)))
    return _within_quota(os.cpu_count() or 1)


@cache
def _within_quota(cores: int) -> int:
    import joblib  # slow, both to import and to read the container's limits

    return min(cores, joblib.cpu_count())


def _environment_limit() -> int:
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else 0


class _Controller(threadpoolctl.LibController):
    """Shows our pool to threadpoolctl, among the OpenMP pools whose place it takes."""

    user_api = "openmp"
    internal_api = "widemargin"
    filename_prefixes = ("_core.",)
    check_symbols = ("widemargin_thread_limit",)

    def get_num_threads(self) -> int:
        return thread_count()

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.widemargin_set_thread_limit(num_threads)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)
