"""Work that needs a process of its own, because it limits or forks the one that it runs in."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import threadpoolctl

from widemargin import SVC


def data(rows=1500, features=10, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, X[:, 0] + rng.normal(size=rows) > 0


def coefficients(seed=0, **parameters):
    return SVC(**parameters).fit(*data(seed=seed)).dual_coef_


def threads():
    return set(os.listdir("/proc/self/task"))


def helpers_hired(limit=None):
    """The threads that a fit starts under this kind of limit to one core."""
    os.environ.pop("OMP_NUM_THREADS", None)
    if limit == "environment":
        os.environ["OMP_NUM_THREADS"] = "1"
    elif limit == "affinity":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    elif limit == "threadpoolctl":
        threadpoolctl.threadpool_limits(1)
    before = threads()
    coefficients(n_jobs=1 if limit == "n_jobs" else None)
    return len(threads() - before)


def fits_in_threads(callers):
    """Their coefficients, and how many threads were started for them."""
    before = threads()
    with ThreadPoolExecutor(callers) as pool:
        found = list(pool.map(coefficients, range(2 * callers)))
        return found, len(threads() - before) - len(pool._threads)


def fits_after_fork(forks):
    """Each child's exit status. The parent's pool is at work while it forks."""
    expected = coefficients()
    statuses = []
    with ThreadPoolExecutor(1) as background:
        for _ in range(forks):
            busy = background.submit(coefficients)
            if (child := os.fork()) == 0:
                os._exit(0 if np.array_equal(coefficients(), expected) else 1)
            statuses.append(os.waitpid(child, 0)[1])
            busy.result()
    return statuses


def fits_in_little_memory(spare_megabytes):
    """For each allowance, whether the fit ran out of memory. Whatever the model holds afterwards,
    it must predict as it would have without the limit."""
    X, y = data(rows=7000, features=80)
    model = SVC().fit(X[:100], y[:100])
    earlier = model.decision_function(X[:5])
    outcomes = []
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    for spare in spare_megabytes:
        with open("/proc/self/statm") as file:
            used = int(file.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, hard))
        try:
            model.fit(X, y)
            failed = False
        except MemoryError:
            failed = True
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        outcomes.append((failed, model.decision_function(X[:5])))
    return outcomes, earlier, SVC().fit(X, y).decision_function(X[:5])
