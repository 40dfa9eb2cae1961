"""The distributed counterpart of an estimator's `fit`."""

from copy import copy
from numbers import Integral
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, default_client

from widemargin.distributed.searching import ClusterSpread, rows_to_search
from widemargin.distributed.shards import Shards
from widemargin.distributed.training import ClusterRows
from widemargin.svm import validation
from widemargin.svm.base import BaseSVM
from widemargin.svm.parameters import RULES, check_parameters
from widemargin.tuning.base import BaseSearch
from widemargin.tuning.parameters import RULES as SEARCH_RULES

Estimator = TypeVar("Estimator", bound=BaseSVM | BaseSearch)

FEWEST_ROWS = 16
SECONDS_TO_WAIT_FOR_A_WORKER = 60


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
    """Fit `estimator` on a Dask cluster, to the same `tol` as its own `fit`, and return it.

    X is a Dask array, dense or of SciPy's sparse blocks, or anything that the estimator takes.
    The driver works on at most `max_rows` of its rows at a time. `client` defaults to the current
    one. `groups` is for `TunedSVC` and `TunedSVR`, whose searches are spread over the workers too.
    A fit that fails or is interrupted leaves the estimator as it was.
    """
    if not isinstance(max_rows, Integral) or max_rows < FEWEST_ROWS:
        raise ValueError(f"max_rows must be an integer, {FEWEST_ROWS} or more, not {max_rows!r}.")
    if dask.is_dask_collection(X) and not isinstance(X, da.Array):
        raise ValueError("X must be an array: convert a Dask data frame with to_dask_array().")
    if not isinstance(estimator, BaseSVM | BaseSearch):
        raise ValueError(f"{type(estimator).__name__} cannot be fitted on a cluster.")
    if groups is not None and not isinstance(estimator, BaseSearch):
        raise ValueError("groups is only for the folds of TunedSVC and TunedSVR.")
    if callable(estimator.kernel) or "precomputed" in np.ravel(estimator.kernel).tolist():
        raise ValueError("A precomputed or callable kernel cannot be fitted on a cluster.")
    check_parameters(estimator, SEARCH_RULES if isinstance(estimator, BaseSearch) else RULES)
    client = client or default_client()
    client.wait_for_workers(1, timeout=SECONDS_TO_WAIT_FOR_A_WORKER)
    y, sample_weight, groups = (_in_memory(a, client) for a in (y, sample_weight, groups))

    model = copy(estimator)
    # Rows travel in tasks on purpose: the scheduler can then restore what a lost worker held.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        X = Shards.of(X, client) if isinstance(X, da.Array) else X
        if isinstance(model, BaseSearch):
            _fit_search(model, X, y, sample_weight, groups, client, max_rows)
        else:
            _fit_svm(model, X, y, sample_weight, client, max_rows)
    estimator.__dict__ = vars(model)
    return estimator


def _in_memory(column: Any, client: Client) -> Any:
    return client.compute(column, sync=True) if dask.is_dask_collection(column) else column


def _fit_svm(
    model: BaseSVM, X: Any, y: Any, sample_weight: Any, client: Client, max_rows: int
) -> BaseSVM:
    if isinstance(X, Shards):
        model.__dict__.pop("feature_names_in_", None)
        shards, model.n_features_in_ = X, X.features
    else:
        shards = Shards.of(validation.check_rows(model, X, reset=True, threads=1), client)
    y = model._check_targets(y, shards.rows)
    weights = validation.check_weights(sample_weight, shards.rows)
    model._set_gamma(shards.features, shards.variance)
    rows = ClusterRows(shards, model._kernel(), model._settings(), model._balanced, max_rows)
    model._fit_rows(rows, y, weights)
    model.shape_fit_ = shards.rows, shards.features
    return model


def _fit_search(
    search: BaseSearch, X: Any, y: Any, weights: Any, groups: Any, client: Client, max_rows: int
) -> None:
    searched = X, y, weights, groups
    if isinstance(X, Shards):
        searched = rows_to_search(search, X, y, weights, groups, max_rows)
    search._fit(
        *searched,
        spread=ClusterSpread(client),
        refit=lambda best, *_: _fit_svm(best, X, y, weights, client, max_rows),
    )
