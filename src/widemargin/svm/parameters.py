"""What each parameter of the estimators may be."""

from collections.abc import Callable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from widemargin.engine.kernels import NAMES

Rule = tuple[Callable[[Any], bool], str]


class ParameterError(ValueError, TypeError):
    """Both kinds of error, as scikit-learn's own is."""


def _number(test: Callable[[Any], bool], description: str, kind: type = Real) -> Rule:
    return (lambda value: isinstance(value, kind) and test(value)), description


def _one_of(*names: str) -> Rule:
    listed = ", ".join(map(repr, names))
    return (lambda value: isinstance(value, str) and value in names), f"one of {listed}"


def _either(*rules: Rule) -> Rule:
    return (lambda value: any(test(value) for test, _ in rules)), " or ".join(d for _, d in rules)


_NONE: Rule = (lambda value: value is None), "None"
_BOOLEAN: Rule = (lambda value: isinstance(value, bool | np.bool_)), "True or False"
_NOT_NEGATIVE = _number(lambda value: 0 <= value < inf, "a finite number, 0 or more")
_POSITIVE = _number(lambda value: 0 < value < inf, "a finite number above 0")

RULES: dict[str, Rule] = {
    "C": _number(lambda value: value > 0, "a number above 0"),
    "break_ties": _BOOLEAN,
    "cache_size": _POSITIVE,
    "class_weight": _either(_NONE, _one_of("balanced"), (lambda v: isinstance(v, dict), "a dict")),
    "coef0": _number(lambda value: -inf < value < inf, "a finite number"),
    "decision_function_shape": _one_of("ovr", "ovo"),
    "degree": _number(lambda value: 0 <= value < 2**31, "an integer, 0 or more", Integral),
    "epsilon": _NOT_NEGATIVE,
    "gamma": _either(_NOT_NEGATIVE, _one_of("scale", "auto")),
    "kernel": _either(_one_of(*NAMES), (callable, "a callable")),
    "loss": _one_of("hinge", "squared_hinge"),
    "max_iter": _number(lambda value: value >= -1, "an integer, or -1 for no limit", Integral),
    "multi_class": _one_of("ovo", "ovr"),
    "n_jobs": _either(_NONE, _number(lambda value: value != 0, "an integer but 0", Integral)),
    "nu": _number(lambda value: 0 < value <= 1, "a number above 0 and at most 1"),
    "ordered": _either(_NONE, _BOOLEAN),
    "precision": _one_of("auto", "float64"),
    # "deprecated" is scikit-learn's default, and comes along when its parameters are copied.
    "probability": (_either(_BOOLEAN, _one_of("deprecated"))[0], "True or False"),
    "random_state": _either(
        _NONE,
        _number(lambda value: 0 <= value < 2**32, "an integer from 0 to 2**32 - 1", Integral),
        (lambda value: isinstance(value, np.random.RandomState), "a RandomState"),
    ),
    "shrinking": _BOOLEAN,
    "tol": _POSITIVE,
    "verbose": _either(_BOOLEAN, _number(lambda value: value >= 0, "a level", Integral)),
    "warm_start": _BOOLEAN,
}


_REGRESSION_LOSS = {"loss": _one_of("epsilon_insensitive", "squared_epsilon_insensitive")}


def check_parameters(estimator: object, rules: Mapping[str, Rule] = RULES) -> None:
    rules = {**rules, **_REGRESSION_LOSS} if hasattr(estimator, "epsilon") else rules
    for name, value in vars(estimator).items():
        if name in rules and not rules[name][0](value):
            raise ParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {rules[name][1]}. "
                f"Got {value!r} instead."
            )
