"""What each parameter of the estimators may be."""

from collections.abc import Mapping

import numpy as np

from widemargin import rules
from widemargin.engine.kernels import NAMES
from widemargin.rules import Rule, one_of, whole_number


class ParameterError(ValueError, TypeError):
    """Both kinds of error, as scikit-learn's own is."""


_NONE = Rule(lambda value: value is None, "None")
_BOOLEAN = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")
_DICT = Rule(lambda value: isinstance(value, dict), "a dict")
_RANDOM_STATE = Rule(lambda value: isinstance(value, np.random.RandomState), "a RandomState")

RULES: dict[str, Rule] = rules.NUMERIC | {
    "break_ties": _BOOLEAN,
    "class_weight": _NONE | one_of("balanced") | _DICT,
    "decision_function_shape": one_of(*rules.MULTI_CLASS),
    "forward": _BOOLEAN,
    "gamma": rules.NUMERIC["gamma"] | one_of(*rules.GAMMA_FORMULAS),
    "kernel": one_of(*NAMES) | Rule(callable, "a callable"),
    "loss": one_of(*rules.LOSSES),
    "max_iter": whole_number(lambda value: value >= -1, "or -1 for no limit"),
    "multi_class": one_of(*rules.MULTI_CLASS),
    "n_jobs": _NONE | rules.THREADS,
    "ordered": _NONE | _BOOLEAN,
    "precision": one_of("auto", "float64"),
    # "deprecated" is scikit-learn's default, and comes along when its parameters are copied.
    "probability": Rule((_BOOLEAN | one_of("deprecated")).holds, _BOOLEAN.wanted),
    "random_state": _NONE | _RANDOM_STATE | rules.SEED,
    "shrinking": _BOOLEAN,
    "verbose": _BOOLEAN | rules.at_least(0),
    "warm_start": _BOOLEAN,
}

_REGRESSION_LOSS = {"loss": one_of("epsilon_insensitive", "squared_epsilon_insensitive")}


def check_parameters(estimator: object, rules: Mapping[str, Rule] = RULES) -> None:
    parameters = vars(estimator)
    if "epsilon" in parameters:
        rules = {**rules, **_REGRESSION_LOSS}
    for name, value in parameters.items():
        if name in rules and not rules[name].holds(value):
            raise ParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be "
                f"{rules[name].wanted}. Got {value!r} instead."
            )
