"""Looks for leaked memory over ten thousand fits, some of which fail. Linux only.

python benchmarks/leaks.py [FITS]
"""

import contextlib
import gc
import resource
import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM

# A leak of one small array in each fit would come to more than this.
MOST_BYTES_A_FIT = 200

MODELS = [
    SVC,
    SVR,
    NuSVC,
    NuSVR,
    OneClassSVM,
    lambda: SVC(kernel="linear", probability=True),
    lambda: SVC(kernel="poly", gamma=1e200),  # overflows, inside the solver
]


def resident_bytes() -> int:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def fit_many(count: int) -> None:
    rng = np.random.default_rng(0)
    for turn in range(count):
        rows, features = (900, 80) if turn % 100 == 0 else (60, 5)  # with float32 and the cache
        y = np.arange(rows) % 3
        X = rng.normal(size=(rows, features)) + y[:, None]
        X = sp.csr_array(X) if turn % 3 == 0 else X
        with contextlib.suppress(ValueError):
            MODELS[turn % len(MODELS)]().fit(X, y).predict(X)


def main() -> int:
    fits = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    fit_many(2100)  # every kind of fit, so that the allocator's pools are full
    before = resident_bytes()
    fit_many(fits)
    growth = resident_bytes() - before
    print(f"Resident memory: {before / 1e6:.1f} MB, and {growth / 1e6:+.2f} MB over {fits:,} fits")
    return growth > MOST_BYTES_A_FIT * fits


if __name__ == "__main__":
    sys.exit(main())
