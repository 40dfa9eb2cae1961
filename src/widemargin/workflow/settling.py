"""The options held against all the data, so that no refusal waits for a fit or speaks of a fold."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from widemargin.comparison.outcomes import is_for_quantities
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, positions
from widemargin.text import listed, option
from widemargin.workflow.cutoff import asked_cutoff, class_of_rate
from widemargin.workflow.estimators import formulation
from widemargin.workflow.held_out import samples_of
from widemargin.workflow.options import Options

_KERNELS_THAT_USE = {"degree": {"poly"}, "coef0": {"poly", "sigmoid"}}
_OF_MANY_CLASSES = {
    "roc_auc": "roc_auc_ovr",
    **{name: f"{name}_macro" for name in ("f1", "precision", "recall", "jaccard")},
}


def settled(options: Options, data: Dataset) -> Options:
    """The options with a kernel, and with class weights under the classes' own labels."""
    options = replace(options, kernel=_kernel(options, data))
    classes = np.unique(np.asarray(data.y)) if options.task == "classification" else None
    _check_parameters(options)
    _check_selection(options)
    _check_metric(options, classes)
    if (cutoff := asked_cutoff(classes, options)) and cutoff.rule not in (None, "probability"):
        samples = samples_of(data, classes)
        class_of_rate(cutoff, samples, np.flatnonzero(samples.weights))
    if classes is None or not isinstance(weights := options.parameters.get("class_weight"), dict):
        return options
    by_class = _by_class(weights, classes.tolist())
    return replace(options, parameters=options.parameters | {"class_weight": by_class})


def _kernel(options: Options, data: Dataset) -> str | list[str]:
    """Series get their own kernel, unless the options are such as only flat rows have."""
    if options.kernel == "auto" and data.is_series:
        return "series"
    flat = {"gamma", "nu"} & options.parameters.keys() or options.task == "one-class"
    return options.kernel or ("series" if data.is_series and not flat else "rbf")


def _check_parameters(options: Options) -> None:
    estimator, given = formulation(options), options.parameters
    accepted = {*estimator.get_params()}
    if options.task == "regression":
        accepted.discard("loss")
    elif options.kernel == "auto":  # it always has probabilities
        accepted.add("probability")
    if foreign := [option(name) for name in given if name not in accepted]:
        model = f"{options.task} with {type(estimator).__name__}"
        raise ValueError(f"{listed(foreign)} does not apply to {model}")
    kernels = options.kernel if isinstance(options.kernel, list) else [str(options.kernel)]
    for name, users in {"gamma": {*kernels} - {"linear"}, **_KERNELS_THAT_USE}.items():
        if name in given and users.isdisjoint(kernels):
            message = f"{option(name)} has no effect on the {listed(kernels)} kernel"
            warnings.warn(message, stacklevel=2)


def _check_selection(options: Options) -> None:
    if options.select and options.task == "one-class":
        raise ValueError(f"{option('select')} needs labels, and a one-class model has none")
    if options.select and options.kernel == "series":
        flat = option("kernel", "rbf")
        raise ValueError(
            f"the series kernel takes whole series: for {option('select')}, use {flat}"
        )


def _check_metric(options: Options, classes: np.ndarray | None) -> None:
    """Classes that are numbers, such as grades, may be scored as quantities."""
    if not (metric := options.metric):
        return
    graded = classes is not None and classes.dtype.kind in "iuf"
    if is_for_quantities(metric) != (options.task == "regression") and not graded:
        raise ValueError(f"{option('metric', metric)} is not for {options.task}")
    if classes is not None and len(classes) > 2 and metric in _OF_MANY_CLASSES:
        raise ValueError(
            f"{option('metric', metric)} is for two classes: for {len(classes):,}, use "
            f"{_OF_MANY_CLASSES[metric]}"
        )


def _by_class(weights: dict[Any, float], classes: list[Any]) -> dict[Any, float]:
    found = positions(as_text(list(weights)), as_text(classes).tolist())
    if unknown := [label for label, at in zip(weights, found, strict=True) if at < 0]:
        known = listed(classes, 10)
        raise ValueError(f"{option('class_weight')}: no class {listed(unknown)} among {known}")
    return {classes[at]: weight for at, weight in zip(found, weights.values(), strict=True)}
