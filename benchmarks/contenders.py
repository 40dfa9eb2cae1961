"""widemargin and its peers behind one interface, each timed in a process of its own."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from statistics import median
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

T = TypeVar("T")

# The optional ones come from `pip install scikit-learn-intelex libsvm-official`.
PACKAGES = {"sklearn": "sklearn", "intel": "sklearnex", "intel32": "sklearnex", "libsvm": "libsvm"}
CACHE_MB = 2000


def installed_peers() -> list[str]:
    return [peer for peer, package in PACKAGES.items() if find_spec(package)]


class Libsvm:
    """LIBSVM's own OpenMP build."""

    def __init__(self, estimator: str, params: dict[str, Any]) -> None:
        flag = {"C": "c", "gamma": "g", "nu": "n", "epsilon": "p", "degree": "d", "coef0": "r"}
        kind = ["SVC", "NuSVC", "OneClassSVM", "SVR"].index(estimator)
        kernel = ["linear", "poly", "rbf"].index(params.get("kernel", "rbf"))
        given = " ".join(f"-{flag[name]} {value}" for name, value in params.items() if name in flag)
        self.options = f"-q -m {CACHE_MB} -s {kind} -t {kernel} {given}"
        self.library = import_module("libsvm.svmutil")

    def fit(self, X: Any, y: np.ndarray) -> None:
        self.model = self.library.svm_train(y, sp.csr_matrix(X), self.options)

    def predict(self, X: Any) -> np.ndarray:
        return np.array(self.library.svm_predict([], sp.csr_matrix(X), self.model, "-q")[0])


def build(contender: str, estimator: str, params: dict[str, Any]) -> Any:
    """The contender's estimator, or None if it has none of that name."""
    if contender == "libsvm":
        return Libsvm(estimator, params)
    module = "widemargin" if contender == "widemargin" else f"{PACKAGES[contender]}.svm"
    kind = getattr(import_module(module), estimator, None)
    return kind and kind(**{"cache_size": CACHE_MB, **params})


def as_preferred(contender: str, X: Any) -> Any:
    """The data in the form that the contender is fastest on."""
    if contender.startswith("intel") and sp.issparse(X) and X.shape[1] <= 1000:
        X = X.toarray()
    return X.astype(np.float32) if contender == "intel32" else X


def seconds(call: Callable[[], object], most: int = 5, budget: float = 3.0) -> float:
    """The median of up to `most` calls, as many as start within the budget."""
    times: list[float] = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """Call in a new process, so that no library's idle threads or memory count against another."""
    with ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *arguments).result()
