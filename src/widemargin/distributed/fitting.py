"""The distributed counterpart of an estimator's `fit`."""

from numbers import Integral
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, default_client
from sklearn.utils.validation import has_fit_parameter

from widemargin.auto.estimators import BaseAuto
from widemargin.distributed.cluster import Cluster
from widemargin.distributed.workers import ClusterWorkers
from widemargin.svm.base import BaseSVM
from widemargin.svm.parameters import check_parameters
from widemargin.threads import thread_count
from widemargin.tuning.base import BaseSearch
from widemargin.tuning.parameters import RULES

Estimator = TypeVar("Estimator", bound=BaseSVM | BaseSearch | BaseAuto)

FEWEST_ROWS = 16
SECONDS_TO_WAIT_FOR_A_WORKER = 60
# Rows travel in tasks on purpose: the scheduler can then restore what a lost worker held.
LARGE_TASKS = {"distributed.admin.large-graph-warning-threshold": "1 PB"}


def fit(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    client: Client | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    max_rows: int = 32_768,
) -> Estimator:
    """Fit an estimator on a Dask cluster, to the same `tol` as its own `fit`, and return it.

    Parameters
    ----------
    estimator : estimator
        One of the five SVMs or a tuned one, whose search is spread over the workers too; with any
        kernel but a precomputed or callable one. Or AutoSVC or AutoSVR, for which all of X comes to
        this process. A fit that fails or is interrupted leaves it as it was.
    X : Dask array, or anything that the estimator takes
        A Dask array's blocks are dense, or SciPy's sparse matrices. Convert a Dask data frame with
        its `to_dask_array`.
    y, sample_weight, groups : array-like or Dask array
        As for the estimator's `fit`. They are brought to this process.
    client : Client, optional
        By default, the current one. Its first worker is awaited for a minute.
    max_rows : int, default=32768
        The most rows of X that this process works on at a time, and the usual number that one
        worker solves for at a time. It takes up to four times as many if it needs them.

    Examples
    --------
    >>> from widemargin import SVC
    >>> X = da.arange(100, chunks=25)[:, None]
    >>> with Client(processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp"):
    ...     fit(SVC(), X, X[:, 0] > 50).predict([[90]])
    array([ True])
    """
    if not isinstance(max_rows, Integral) or max_rows < FEWEST_ROWS:
        raise ValueError(f"max_rows must be an integer, {FEWEST_ROWS} or more, not {max_rows!r}.")
    if dask.is_dask_collection(X) and not isinstance(X, da.Array):
        raise ValueError("X must be an array: convert a Dask data frame with to_dask_array().")
    name = type(estimator).__name__
    if not isinstance(estimator, BaseSVM | BaseSearch | BaseAuto):
        raise ValueError(f"{name} cannot be fitted on a cluster.")
    if groups is not None and not has_fit_parameter(estimator, "groups"):
        raise ValueError(f"{name} makes no folds, so it takes no groups.")
    kernel = "auto" if isinstance(estimator, BaseAuto) else estimator.kernel
    if callable(kernel) or "precomputed" in np.ravel(kernel).tolist():
        raise ValueError("A precomputed or callable kernel cannot be fitted on a cluster.")
    client = client or default_client()
    # An adaptive cluster starts a worker only when there is a task, and keeps one with a result.
    first_task = client.submit(int, pure=False)
    client.wait_for_workers(1, timeout=SECONDS_TO_WAIT_FOR_A_WORKER)
    given = {"y": y, "sample_weight": sample_weight}
    if groups is not None:
        given["groups"] = groups
    given = {name: _in_memory(column, client) for name, column in given.items()}
    with dask.config.set(LARGE_TASKS):
        if isinstance(estimator, BaseAuto):
            _learn(estimator, X, given, client)
        else:
            estimator.fit(Cluster.of(X, client, max_rows), **given)
    first_task.release()
    return estimator


def _learn(estimator: BaseAuto, X: Any, given: dict[str, Any], client: Client) -> None:
    """The rows are here, and each task takes those that it needs."""
    check_parameters(estimator, RULES)
    if isinstance(X, da.Array):
        rows = Cluster.of(X, client, FEWEST_ROWS)
        X = rows[np.arange(rows.shape[0])]
    count, threads = max(sum(client.nthreads().values()), 1), thread_count(estimator.n_jobs)
    with ClusterWorkers(count, client=client, threads=threads).employed():
        estimator.fit(X, **given)


def _in_memory(column: Any, client: Client) -> Any:
    return client.compute(column, sync=True) if dask.is_dask_collection(column) else column
