"""Looks for leaked memory over ten thousand fits, some of which fail. It needs glibc 2.33.

python benchmarks/leaks.py [FITS]
"""

import contextlib
import ctypes
import gc
import sys
import warnings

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
    lambda: SVC(kernel="poly", gamma=1e200),  # fails or gives up, inside the solver
]


def bytes_in_use() -> int:
    """What malloc and Python have handed out. Resident memory also counts what they keep spare."""

    class Usage(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Usage
    gc.collect()
    counts = mallinfo2().counts
    mapped, in_heaps = counts[4], counts[7]
    return mapped + in_heaps + 64 * sys.getallocatedblocks()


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
    warnings.simplefilter("ignore")
    fit_many(700)  # every kind of model, so that caches and scratch space are full
    before = bytes_in_use()
    fit_many(fits)
    growth = bytes_in_use() - before
    print(f"In use: {before / 1e6:.1f} MB, and {growth / 1e6:+.2f} MB over {fits:,} fits")
    return growth > MOST_BYTES_A_FIT * fits


if __name__ == "__main__":
    sys.exit(main())
