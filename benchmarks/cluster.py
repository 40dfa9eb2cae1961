"""Times a fit on Dask workers of one thread each, against one process with as many threads.

python benchmarks/cluster.py                             SVC, on 300,000 rows
python benchmarks/cluster.py NuSVC --rows 200000
python benchmarks/cluster.py SVC --sparse --rows 80000
python benchmarks/cluster.py AutoSVR --rows 30000        the default model
"""

import argparse
import logging
import time
from typing import Any

import dask
import numpy as np
import scipy.sparse as sp
from dask.distributed import Client, LocalCluster
from sklearn.base import clone, is_regressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.preprocessing import scale

import widemargin
from widemargin.distributed import fit

MODELS = "SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "AutoSVC", "AutoSVR"


def data_for(model: Any, rows: int, sparse: bool, seed: int) -> tuple[Any, np.ndarray]:
    if is_regressor(model):
        X, y = make_friedman1(rows, 10, noise=1, random_state=seed)
        y = scale(y)
    else:
        X, y = make_classification(rows, 20, n_informative=10, flip_y=0.02, random_state=seed)
    if not sparse:
        return scale(X), y
    # Each column becomes an indicator for each of six ranges.
    columns = np.digitize(scale(X), [-1.2, -0.6, 0, 0.6, 1.2]) + 6 * np.arange(X.shape[1])
    return sp.csr_array((np.ones(X.size), columns.ravel(), np.arange(rows + 1) * X.shape[1])), y


def clocks() -> np.ndarray:
    """The time; this thread's processor time; and the process's, which has the scheduler too."""
    return np.array([time.perf_counter(), time.thread_time(), time.process_time()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=MODELS, default="SVC")
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--sparse", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", action="store_true", help="print each round")
    parser.add_argument("--no-trim", action="store_true", help="workers keep memory that they free")
    arguments = parser.parse_args()
    if arguments.no_trim:
        dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
    # LocalCluster sets OMP_NUM_THREADS=1 in this process too.
    model = getattr(widemargin, arguments.model)(n_jobs=arguments.workers)
    X, y = data_for(model, arguments.rows, arguments.sparse, arguments.seed)

    cluster = LocalCluster(
        n_workers=arguments.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        fit(clone(model), X[:200], y[:200], client=client, max_rows=150)  # the workers' imports
        if arguments.rounds:
            logger = logging.getLogger("widemargin.distributed")
            logger.addHandler(logging.StreamHandler())
            logger.setLevel(logging.INFO)
        began = clocks()
        fit(model, X, y, client=client)
        seconds, driver, process = clocks() - began
    began = clocks()
    local = clone(model).fit(X, y)
    alone = (clocks() - began)[0]

    print(
        f"{seconds:.1f} s on the workers, {alone:.1f} s without: a ratio of {seconds / alone:.2f}"
    )
    print(f"The driver's share is {driver / seconds:.1%}", end="")
    print(f", or {process / seconds:.1%} with Dask's scheduler and messages", flush=True)
    if arguments.model.startswith("Auto"):
        same = np.array_equal(model.predict(X[:1000]), local.predict(X[:1000]))
        print("The two models", "predict alike" if same else "differ")
    else:
        gap = widemargin.certify(model, X, y).problems[0].kkt_violation
        print(f"{len(model.support_):,} support vectors, and a KKT gap of {gap:.2g} in float64")


if __name__ == "__main__":
    main()
