"""From `train`'s settings to a fitted estimator: which one, and what is left to search."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

import widemargin
from widemargin.cli.settings import Settings, flag
from widemargin.preparation.categories import as_text, positions
from widemargin.preparation.notes import listed
from widemargin.tuning import SubsampleWarning

_SHARE_OF_OUTLIERS = 0.1
_SEARCH_OPTIONS = "metric", "folds", "groups"
# These options are the estimators' parameters of the same names.
_PARAMETERS = (
    "C", "gamma", "epsilon", "nu", "degree", "coef0", "loss", "multi_class", "probability",
    "class_weight", "tol", "cache_size",
)  # fmt: skip
_GRIDS = {"C": "Cs", "gamma": "gammas", "epsilon": "epsilons"}


@dataclass(frozen=True)
class Problem:
    """The prepared training rows. `y` is None for one-class."""

    task: str
    kernels: list[str]
    X: Any
    y: Any
    weights: Any
    groups: Any


def fit(problem: Problem, settings: Settings, notes: list[str]) -> Any:
    """Fit the estimator that the settings describe, searching for what they leave open."""
    estimator = _formulation(problem, settings)
    given = _given(estimator, problem, settings)
    estimator.set_params(
        **given, **_accepted(estimator, n_jobs=settings.jobs, random_state=settings.seed)
    )
    asked = [flag(name) for name in _SEARCH_OPTIONS if getattr(settings, name)]
    if problem.kernels == ["series"] or problem.task == "one-class":
        if len(problem.kernels) > 1:
            raise ValueError("a one-class model has no labels to search with: give one kernel")
        if asked:
            _warn(f"{listed(asked)} has no effect: {type(estimator).__name__} is not searched")
        return _fitted(estimator, problem, settings)

    estimator.set_params(kernel=problem.kernels[0])
    left_open = _left_open(estimator, problem, given)
    if not left_open and (not asked or settings.nu):
        return _fitted(estimator, problem, settings)
    search = _searched(problem, settings, given)
    rows = len(problem.y) if problem.weights is None else np.count_nonzero(problem.weights)
    if search.n_search_samples_ < rows:
        notes.append(
            f"the search used a subsample of {search.n_search_samples_:,} of the "
            f"{rows:,} rows (a larger --cache-size allows more); the model is fitted on them all"
        )
    if settings.nu is None:
        return search
    # The nu and C formulations have the same solutions, so they suit the same kernel.
    notes.append(f"{listed(left_open)} came from a search with the C formulation")
    best = search.best_estimator_.get_params()
    return _fitted(estimator.set_params(**{k: best[k] for k in left_open}), problem, settings)


def _formulation(problem: Problem, settings: Settings) -> Any:
    if problem.task == "one-class":
        if problem.kernels == ["series"]:
            raise ValueError("there is no one-class model with the series kernel; use --kernel rbf")
        return widemargin.OneClassSVM(kernel=problem.kernels[0], nu=_SHARE_OF_OUTLIERS)
    family = "Series" if problem.kernels == ["series"] else "Nu" if settings.nu else ""
    return getattr(widemargin, family + ("SVC" if problem.task == "classification" else "SVR"))()


def _given(estimator: Any, problem: Problem, settings: Settings) -> dict[str, Any]:
    """The parameters that the user fixed."""
    given = {name: getattr(settings, name) for name in _PARAMETERS}
    given = {name: value for name, value in given.items() if value is not None}
    if foreign := [flag(name) for name in given if name not in estimator.get_params()]:
        model = f"{problem.task} with {type(estimator).__name__}"
        raise ValueError(f"{listed(foreign)} does not apply to {model}")
    kernels = set(problem.kernels)
    users = {"gamma": kernels - {"linear"}, "degree": kernels & {"poly"}}
    for name, using in {**users, "coef0": kernels & {"poly", "sigmoid"}}.items():
        if name in given and not using:
            _warn(f"{flag(name)} has no effect on the {listed(problem.kernels)} kernel")
    if "class_weight" in given:
        given["class_weight"] = _class_weight(settings.weights(), problem.y)
    return given


def _left_open(estimator: Any, problem: Problem, given: dict[str, Any]) -> list[str]:
    names = [name for name in _GRIDS if name in estimator.get_params() and name not in given]
    if problem.kernels == ["linear"]:
        return [name for name in names if name != "gamma"]
    return names + ["kernel"] * (len(problem.kernels) > 1)


def _searched(problem: Problem, settings: Settings, given: dict[str, Any]) -> Any:
    search = _search(problem, settings, given)
    try:
        with warnings.catch_warnings(action="ignore", category=SubsampleWarning):
            return _fitted(search, problem, settings, problem.groups)
    except ValueError as error:
        if settings.metric is None:
            raise
        # A scorer that does not suit the target fails in words of its own.
        cause = str(error).replace("set probability=True", "add --probability")
        raise ValueError(
            f"{problem.task} with --metric {settings.metric} failed: {cause}"
        ) from error


def _search(problem: Problem, settings: Settings, given: dict[str, Any]) -> Any:
    classifies = problem.task == "classification"
    search = widemargin.TunedSVC() if classifies else widemargin.TunedSVR()
    fixed = {_GRIDS[name]: [value] for name, value in given.items() if name in _GRIDS}
    return search.set_params(
        **fixed,
        **_accepted(search, **given),
        kernel=problem.kernels if len(problem.kernels) > 1 else problem.kernels[0],
        cv=_splitter(problem, settings),
        scoring=settings.metric,
        n_jobs=settings.jobs,
        random_state=settings.seed,
    )


def _splitter(problem: Problem, settings: Settings) -> Any:
    if settings.folds is None:
        return None
    classifies, grouped = problem.task == "classification", problem.groups is not None
    units, noun = (len(set(problem.groups)), "groups") if grouped else (len(problem.y), "rows")
    if settings.folds > units:
        raise ValueError(f"--folds {settings.folds} is more than the {units:,} {noun}")
    stratified = classifies and settings.folds <= pd.Series(problem.y).value_counts().max()
    splitters = (GroupKFold, StratifiedGroupKFold) if grouped else (KFold, StratifiedKFold)
    return splitters[bool(stratified)](settings.folds, shuffle=True, random_state=settings.seed)


def _fitted(estimator: Any, problem: Problem, settings: Settings, groups: Any = None) -> Any:
    arguments = {"sample_weight": problem.weights} | ({} if groups is None else {"groups": groups})
    if settings.scheduler is None:
        return estimator.fit(problem.X, problem.y, **arguments)
    try:
        from dask.distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs `pip install 'widemargin[dask]'`") from None
    from widemargin.distributed import fit as fit_on_cluster

    with Client(settings.scheduler) as client:
        return fit_on_cluster(estimator, problem.X, problem.y, client=client, **arguments)


def _class_weight(weights: Any, y: np.ndarray) -> Any:
    if not isinstance(weights, dict):
        return weights
    classes = np.unique(y).tolist()
    found = positions(as_text(list(weights)), as_text(classes).tolist())
    if unknown := [label for label, position in zip(weights, found, strict=True) if position < 0]:
        raise ValueError(f"--class-weight: no class {listed(unknown)} among {listed(classes, 10)}")
    return {classes[position]: x for position, x in zip(found, weights.values(), strict=True)}


def _accepted(estimator: Any, **parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in estimator.get_params()}


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
