"""From checked data and options to a model: which estimator, and what is left to search."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.device.named import sent
from widemargin.engine.conformal import Errors, error_sizes
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import Folds
from widemargin.engine.metrics import positive_class
from widemargin.engine.samples import Samples
from widemargin.io import Dataset, Layout
from widemargin.preparation import Model, Preparation
from widemargin.preparation.categories import as_text, positions
from widemargin.preparation.cutoff import Cutoff, learns_its_kernel
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.kept import taken
from widemargin.preparation.model import Selection
from widemargin.preparation.notes import Tally, listed
from widemargin.preparation.selection import best_columns, narrowed
from widemargin.preparation.sources import Sources
from widemargin.preparation.target import spellings
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.text import Notes, option
from widemargin.tuning import SubsampleWarning, TunedSVC, TunedSVR
from widemargin.tuning.scorers import OF_ONE_CLASS, scorer_of
from widemargin.workflow.cutoff import asked_cutoff, placed, positive_of
from widemargin.workflow.held_out import Refitting, count_units, pooled_score, samples_of
from widemargin.workflow.learnt import has_ordered_header, own_held_out
from widemargin.workflow.options import Options

_SHARE_OF_OUTLIERS = 0.1
_GRIDS = {"C": "Cs", "gamma": "gammas", "epsilon": "epsilons"}
_KERNELS_THAT_USE = {"degree": {"poly"}, "coef0": {"poly", "sigmoid"}}


def with_kernel(options: Options, data: Dataset) -> Options:
    """Series get their own kernel, unless the options are such as only flat rows have."""
    flat = {"gamma", "nu"} & options.parameters.keys() or options.task == "one-class"
    by_default = "series" if data.is_series and not flat else "rbf"
    if options.kernel == "auto" and data.is_series:
        return replace(options, kernel="series")
    return replace(options, kernel=options.kernel or by_default)


def fit_model(
    data: Dataset, preparation: Preparation, options: Options, notes: Notes, to_keep: bool = False
) -> Model:
    """Learn from `data` and nothing else, given a preparation that was fitted to it.

    A model `to_keep` also gets what says how sure it is, which takes a few more fits.
    """
    tally, y = Tally(), None if options.task == "one-class" else data.y
    classes = np.unique(np.asarray(y)) if options.task == "classification" else None
    cutoff = asked_cutoff(classes, options)
    options = _serving(cutoff, options)
    whole = prepared = replace(data, X=preparation.transform(data.X, tally), y=y)
    notes.add(*preparation.notes_, *tally.notes())
    if data.weights is not None:
        notes.add("the rows have the weights that came with them")
    selection = None
    if select := _selecting(prepared, preparation, options, notes):
        sources, columns = select[0], best_columns(samples_of(whole, classes), *select)
        selection = Selection([sources.names[column] for column in columns], data.layout)
        preparation = narrowed(preparation, sources, columns)
        prepared = replace(whole, X=taken(whole.X, sources.features_of(columns)))
    estimator = _fit_estimator(prepared, options, notes, to_keep)
    spelled = {} if classes is None else spellings(np.asarray(y), data.labels)
    model = Model(estimator, preparation, _layout(data, preparation), spelled, selection, cutoff)
    by_rate = cutoff is not None and cutoff.rule in ("sensitivity", "specificity")
    if y is not None and (to_keep or by_rate):
        samples = samples_of(whole, getattr(model, "classes_", None))
        refitting = Refitting.of(model.svm, samples, select, options.device)
        held_out = None if select else own_held_out(estimator, samples)
        if held_out is None:
            held_out = refitting.held_out(refitting.splits(options.seed, by_rate or bool(select)))
        _learn_from_errors(model, samples._replace(X=prepared.X), held_out, options)
    if to_keep:
        used = prepared if data.weights is None else prepared.take(data.weights > 0)
        model.familiar = Familiar.learn(
            used.X, used.groups, preparation.series, learns_its_kernel(estimator)
        )
    return model


def _serving(cutoff: Cutoff | None, options: Options) -> Options:
    """A cut-off at a probability needs probabilities."""
    if cutoff and cutoff.rule == "probability" and hasattr(_formulation(options), "probability"):
        return replace(options, parameters=options.parameters | {"probability": True})
    return options


def _selecting(
    prepared: Dataset, preparation: Preparation, options: Options, notes: Notes
) -> tuple[Sources, int] | None:
    """The columns to choose from and how many to keep, if there is a choice to make."""
    if options.select is None:
        return None
    if options.task == "one-class":
        raise ValueError(f"{option('select')} needs labels, and a one-class model has none")
    if preparation.series:
        flat = option("kernel", "rbf")
        raise ValueError(
            f"the series kernel takes whole series: for {option('select')}, use {flat}"
        )
    sources = Sources.of(preparation, prepared.X, prepared.layout.index_base)
    if options.select < len(sources.names):
        return sources, options.select
    asked = option("select", options.select)
    notes.add(f"{asked} keeps every column, as there are only {len(sources.names):,}")
    return None


def _layout(data: Dataset, preparation: Preparation) -> Layout:
    """Later files need no columns but those in use, if they name these."""
    layout, table = data.layout, preparation.table
    if not (table and layout.header and not data.is_series):
        return layout
    used = set(table.used_columns)
    return replace(layout, columns=tuple(c for c in layout.columns if c.name in used))


def _learn_from_errors(model: Model, samples: Samples, held_out: HeldOut, options: Options) -> None:
    rows = held_out.rows
    sizes = np.sort(error_sizes(samples.y[rows], held_out.values))
    grouped_by = None if samples.groups is None else options.group_column or ""
    model.errors = Errors(sizes, count_units(samples, rows), grouped_by)
    if model.cutoff:
        model.cutoff = placed(model.cutoff, model.estimator, samples, held_out)
    if model.selection:
        metric, score = pooled_score(_metric(options), samples, held_out, model.cutoff)
        model.selection = replace(model.selection, metric=metric, cv_score=score)


def _metric(options: Options) -> str | None:
    """Where the cut-off is going to move, what matters is the order that the rows are put in."""
    return options.metric or ("roc_auc" if options.threshold else None)


def _scoring(data: Dataset, options: Options) -> Any:
    metric = _metric(options)
    if options.positive is None or metric not in OF_ONE_CLASS:
        return metric
    classes = np.unique(np.asarray(data.y))
    positive = positive_of(classes, options)
    return metric if positive == positive_class(classes) else scorer_of(metric, classes[positive])


def _fit_estimator(data: Dataset, options: Options, notes: Notes, to_keep: bool) -> Any:
    """Fit the estimator that the options describe, searching for what they leave open."""
    estimator = _formulation(options)
    given = _given(estimator, data, options)
    _set_accepted(estimator, options, given)
    asking = {"metric": options.metric, "folds": options.folds, "groups": data.groups}
    if data.layout.windows and not data.layout.windows.group:  # nobody asked for these groups
        del asking["groups"]
    # They ask for a cross-validated score, which a fold's model has no use for.
    asked = [name for name, value in asking.items() if value is not None and to_keep]
    if options.kernel == "series" or options.task == "one-class":
        if idle := [option(name) for name in asked if not has_fit_parameter(estimator, name)]:
            _warn(f"{listed(idle)} has no effect: {type(estimator).__name__} is not searched")
        return _fitted(estimator, data, options)

    if options.kernel == "auto":
        if options.folds:
            _warn(f"{option('folds')} has no effect: the learnt kernel makes its own")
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


def _formulation(options: Options) -> Any:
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
    """The parameters that the caller fixed, as the estimator takes them."""
    given = dict(options.parameters)
    if isinstance(estimator, AutoSVC):  # it always has probabilities
        given.pop("probability", None)
    accepted = (
        estimator.get_params().keys() - {"loss"}
        if options.task == "regression"
        else estimator.get_params()
    )
    if foreign := [option(name) for name in given if name not in accepted]:
        model = f"{options.task} with {type(estimator).__name__}"
        raise ValueError(f"{listed(foreign)} does not apply to {model}")
    kernels = options.kernel if isinstance(options.kernel, list) else [str(options.kernel)]
    for name, users in {"gamma": {*kernels} - {"linear"}, **_KERNELS_THAT_USE}.items():
        if name in given and users.isdisjoint(kernels):
            _warn(f"{option(name)} has no effect on the {listed(kernels)} kernel")
    if isinstance(weights := given.get("class_weight"), dict):
        classes = np.unique(np.asarray(data.y)).tolist()
        found = positions(as_text(list(weights)), as_text(classes).tolist())
        if unknown := [label for label, at in zip(weights, found, strict=True) if at < 0]:
            known = listed(classes, 10)
            raise ValueError(f"{option('class_weight')}: no class {listed(unknown)} among {known}")
        given["class_weight"] = {
            classes[i]: x for i, x in zip(found, weights.values(), strict=True)
        }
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


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
