"""Which estimator the options describe, what is left to search, and fitting it."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.device.named import sent
from widemargin.engine.folds import Folds
from widemargin.engine.metrics import positive_class
from widemargin.io import Dataset
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.text import Notes, listed, option
from widemargin.tuning import SubsampleWarning, TunedSVC, TunedSVR
from widemargin.tuning.scorers import OF_ONE_CLASS, scorer_of
from widemargin.workflow.cutoff import positive_of
from widemargin.workflow.learnt import has_ordered_header
from widemargin.workflow.options import Options

_SHARE_OF_OUTLIERS = 0.1
_GRIDS = {"C": "Cs", "gamma": "gammas", "epsilon": "epsilons"}


def tuned_for(options: Options) -> str | None:
    """Where the cut-off is going to move, what matters is the order that the rows are put in."""
    return options.metric or ("roc_auc" if options.threshold else None)


def _scoring(data: Dataset, options: Options) -> Any:
    metric = tuned_for(options)
    if options.positive is None or metric not in OF_ONE_CLASS:
        return metric
    classes = np.unique(np.asarray(data.y))
    positive = positive_of(classes, options)
    return metric if positive == positive_class(classes) else scorer_of(metric, classes[positive])


def fit_estimator(data: Dataset, options: Options, notes: Notes, to_keep: bool) -> Any:
    """Fit the estimator that the options describe, searching for what they leave open."""
    estimator = formulation(options)
    given = _given(estimator, data, options)
    _set_accepted(estimator, options, given)
    asking = {"metric": options.metric, "folds": options.folds, "groups": data.groups}
    if data.layout.windows and not data.layout.windows.group:  # nobody asked for these groups
        del asking["groups"]
    # They ask for a cross-validated score, which a fold's model has no use for.
    asked = [name for name, value in asking.items() if value is not None and to_keep]
    if options.kernel == "series" or options.task == "one-class":
        if idle := [option(name) for name in asked if not has_fit_parameter(estimator, name)]:
            warnings.warn(
                f"{listed(idle)} has no effect: {type(estimator).__name__} is not searched",
                stacklevel=2,
            )
        return _fitted(estimator, data, options)

    if options.kernel == "auto":
        if options.folds:
            warnings.warn(
                f"{option('folds')} has no effect: the learnt kernel makes its own", stacklevel=2
            )
        ordered = has_ordered_header(data) or None
        estimator.set_params(scoring=_scoring(data, options), ordered=ordered)
        return _chosen(estimator, data, options, notes)

    searchable = [name for name in _GRIDS if (name, options.kernel) != ("gamma", "linear")]
    left_open = [name for name in searchable if hasattr(estimator, name) and name not in given]
    left_open += ["kernel"] * isinstance(options.kernel, list)
    if not left_open and (not asked or "nu" in given):
        return _fitted(estimator, data, options)
    search = _chosen(_search(data, options, given), data, options, notes)
    if "nu" not in given:
        return search
    # The nu and C formulations have the same solutions, so they suit the same kernel.
    notes.add(f"{listed(left_open)} came from a search with the C formulation")
    best = search.best_estimator_.get_params()
    return _fitted(estimator.set_params(**{k: best[k] for k in left_open}), data, options)


def formulation(options: Options) -> Any:
    """The estimator for the task and kernel, before any parameter is set or searched."""
    if options.task == "one-class":
        if options.kernel in ("series", "auto"):
            raise ValueError(
                f"there is no one-class {options.kernel} model; use {option('kernel', 'rbf')}"
            )
        if isinstance(options.kernel, list):
            raise ValueError("a one-class model has no labels to search with: give one kernel")
        return OneClassSVM(nu=_SHARE_OF_OUTLIERS)
    classifies = options.task == "classification"
    if options.kernel == "series":
        return SeriesSVC() if classifies else SeriesSVR()
    if options.kernel == "auto":
        return AutoSVC() if classifies else AutoSVR()
    if "nu" in options.parameters:
        return NuSVC() if classifies else NuSVR()
    return SVC() if classifies else SVR()


def _given(estimator: Any, data: Dataset, options: Options) -> dict[str, Any]:
    """The parameters that the caller fixed, as this estimator and these rows take them."""
    given = {k: v for k, v in options.parameters.items() if hasattr(estimator, k)}
    if options.threshold and options.threshold[0] == "probability":
        given["probability"] = True
    if isinstance(weights := given.get("class_weight"), dict):  # a fold may lack a class
        present = {*np.asarray(data.y).tolist()}
        given["class_weight"] = {k: weight for k, weight in weights.items() if k in present}
    return given


def _search(data: Dataset, options: Options, given: dict[str, Any]) -> Any:
    classifies = options.task == "classification"
    grids = {_GRIDS[name]: [value] for name, value in given.items() if name in _GRIDS}
    search = (TunedSVC if classifies else TunedSVR)(scoring=_scoring(data, options)).set_params(
        **grids
    )
    if folds := options.folds:
        most, noun = (len(data), "rows") if data.groups is None else (len({*data.groups}), "groups")
        if folds > most:
            raise ValueError(f"{option('folds', folds)} is more than the {most:,} {noun}")
        search.set_params(cv=Folds(folds, stratified=classifies, seed=options.seed))
    return _set_accepted(search, options, given)


def _chosen(search: Any, data: Dataset, options: Options, notes: Notes) -> Any:
    """Fit an estimator that chooses by cross-validation."""
    try:
        with warnings.catch_warnings(action="ignore", category=SubsampleWarning):
            _fitted(search, data, options)
    except ValueError as error:
        if options.metric is None:
            raise
        # A scorer that does not suit the target fails in words of its own.
        cause = str(error).replace("probability=True", option("probability", True))
        metric = option("metric", options.metric)
        raise ValueError(f"{options.task} with {metric} failed: {cause}") from error
    rows = len(data) if data.weights is None else np.count_nonzero(data.weights)
    if search.n_search_samples_ < rows:
        more = f" (a larger {option('cache_size')} allows more)" * hasattr(search, "cache_size")
        notes.add(
            f"the search used a subsample of {search.n_search_samples_:,} of the {rows:,} rows"
            f"{more}; the model is fitted on them all"
        )
    return search


def _set_accepted(estimator: Any, options: Options, given: dict[str, Any]) -> Any:
    wanted = given | {
        "kernel": options.kernel,
        "n_jobs": options.jobs,
        "random_state": options.seed,
    }
    return estimator.set_params(**{k: wanted[k] for k in estimator.get_params() if k in wanted})


def _fitted(estimator: Any, data: Dataset, options: Options) -> Any:
    arguments: dict[str, Any] = {"sample_weight": data.weights}
    if has_fit_parameter(estimator, "groups"):
        arguments["groups"] = data.groups
    if options.scheduler is None:
        with sent(data.X, options.device, estimator) as X:
            return estimator.fit(X, data.y, **arguments)
    try:
        from dask.distributed import Client
    except ImportError:
        raise ValueError(f"{option('scheduler')} needs `pip install 'widemargin[dask]'`") from None
    from widemargin.distributed import fit

    with Client(options.scheduler) as client:
        return fit(estimator, data.X, data.y, client=client, **arguments)
