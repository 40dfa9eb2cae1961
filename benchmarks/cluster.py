"""Times each round of a distributed fit, and projects the total to more workers.

python benchmarks/cluster.py DATA_FOLDER             a9a, with 4,096 rows on the driver
python benchmarks/cluster.py --rows 100000           scikit-learn's make_classification
"""

import argparse
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
from dask.distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file, make_classification
from sklearn.preprocessing import scale

from widemargin import SVC, certify
from widemargin.distributed import fit
from widemargin.engine.outer_loop import Round

LINK_BYTES_PER_SECOND = 1.25e9  # 10 Gbit/s


class Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.rounds: list[Any] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.rounds.append(record.msg)


def problem(arguments: argparse.Namespace) -> tuple[SVC, Any, np.ndarray]:
    if arguments.data:
        return SVC(C=1, gamma=0.05), *load_svmlight_file(arguments.data / "bench/a9a.gz")
    X, y = make_classification(arguments.rows, 20, n_informative=10, flip_y=0.02, random_state=0)
    return SVC(), scale(X), y


def line(name: object, r: Round) -> str:
    share = r.driver_seconds / (r.driver_seconds + r.cluster_seconds)
    return (
        f"| {name} | {r.gap:.2g} | {r.moved_rows:,} | {r.fetched_bytes / 1e6:.2f} "
        f"| {r.broadcast_bytes / 1e6:.2f} | {r.returned_bytes / 1e6:.2f} "
        f"| {r.driver_seconds + r.cluster_seconds:.2f} | {share:.0%} |"
    )


def projected_seconds(rounds: list[Round], measured_on: int, workers: int) -> float:
    """The driver's time stays, and so does the latency of a round, taken as the shortest wait.
    The rest of the waiting divides among the workers. All the bytes cross one link."""
    latency = min(r.cluster_seconds for r in rounds)
    return sum(
        r.driver_seconds
        + latency
        + (r.cluster_seconds - latency) * measured_on / workers
        + (r.fetched_bytes + workers * r.broadcast_bytes + r.returned_bytes) / LINK_BYTES_PER_SECOND
        for r in rounds
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--max-rows", type=int, help="default: 4096 for a9a, and otherwise 32768")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    model, X, y = problem(arguments)
    max_rows = arguments.max_rows or (4096 if arguments.data else 32768)

    model.set_params(n_jobs=arguments.workers)  # LocalCluster sets OMP_NUM_THREADS=1 here too
    logger, recorder = logging.getLogger("widemargin.distributed"), Recorder()
    logger.setLevel(logging.INFO)
    cluster = LocalCluster(
        n_workers=arguments.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        fit(clone(model), X[:200], y[:200], client=client, max_rows=100)  # the workers' imports
        logger.addHandler(recorder)
        began = time.perf_counter()
        fit(model, X, y, client=client, max_rows=max_rows)
        seconds = time.perf_counter() - began
    began = time.perf_counter()
    clone(model).fit(X, y)
    alone = time.perf_counter() - began

    rounds = recorder.rounds
    print(
        "| Round | KKT gap | Rows moved | MB fetched | MB to each worker | MB returned | Seconds "
        "| Driver's share |\n|---|---|---|---|---|---|---|---|"
    )
    for number, r in enumerate(rounds, 1):
        print(line(number, r))
    print(line("All", Round(*map(sum, zip(*rounds, strict=True)))._replace(gap=rounds[-1].gap)))
    violation = certify(model, X, y).problems[0].kkt_violation
    print(f"\n{len(model.support_):,} support vectors; certified KKT violation {violation:.2g}")
    print(f"Measured: {seconds:.2f} s on {arguments.workers} workers; {alone:.2f} s without Dask")
    for workers in (10, 100):
        total = projected_seconds(rounds, arguments.workers, workers)
        print(f"Projected, for the rounds alone: {total:.2f} s on {workers} workers")


if __name__ == "__main__":
    main()
