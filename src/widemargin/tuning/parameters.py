"""What each parameter of the searches may be."""

from collections.abc import Iterable
from inspect import isfunction
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from widemargin.engine.kernels import NAMES
from widemargin.rules import POSITIVE, Rule
from widemargin.svm import parameters


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (np.ndim(value) == 1)


def _grid_of(name: str) -> Rule:
    each = parameters.RULES[name]

    def holds(values: Any) -> bool:
        if values is None:
            return True
        return is_list(values) and len(values) > 0 and all(map(each.holds, values))

    return Rule(holds, f"None or a list of values, each {each.wanted}")


def _is_kernel(value: Any) -> bool:
    if not is_list(value):
        return parameters.RULES["kernel"].holds(value)
    return len(value) > 0 and all(name in NAMES and name != "precomputed" for name in value)


def _is_cv(value: Any) -> bool:
    if isinstance(value, Integral):
        return int(value) >= 2
    splits = hasattr(value, "split") or isinstance(value, Iterable)
    return value is None or (splits and not isinstance(value, str))


def _is_scoring(value: Any) -> bool:
    if isinstance(value, str):
        return value in get_scorer_names()
    is_metric = isfunction(value) and value.__module__.startswith("sklearn.metrics.")
    return value is None or (callable(value) and not is_metric)


RULES: dict[str, Rule] = parameters.RULES | {
    "Cs": _grid_of("C"),
    "gammas": _grid_of("gamma"),
    "epsilons": _grid_of("epsilon"),
    "kernel": Rule(
        _is_kernel, f"{parameters.RULES['kernel'].wanted}, or a list of built-in kernels"
    ),
    "cv": Rule(
        _is_cv, "None, a number of folds from 2, a splitter or a list of (train, test) rows"
    ),
    "scoring": Rule(
        _is_scoring,
        "None, a name in sklearn.metrics.get_scorer_names() or a callable(model, X, y), such as "
        "make_scorer makes of a metric",
    ),
    "time_limit": POSITIVE | Rule(lambda value: value is None, "None"),
}
