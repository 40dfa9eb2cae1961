"""What a value may be. An estimator's parameter and the option of that name obey one rule."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Rule:
    """`wanted` completes the sentence "It must be ..."."""

    holds: Callable[[Any], bool]
    wanted: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.holds(value) or other.holds(value),
            f"{self.wanted} or {other.wanted}",
        )


def number(holds: Callable[[Any], bool], wanted: str) -> Rule:
    return Rule(lambda value: isinstance(value, Real) and holds(value), wanted)


def whole_number(holds: Callable[[Any], bool], wanted: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, Integral) and holds(value), f"a whole number, {wanted}"
    )


def at_least(least: int) -> Rule:
    return whole_number(lambda value: least <= value < 2**62, f"{least} or more")


def one_of(*names: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in names,
        f"one of {', '.join(map(repr, names))}",
    )


POSITIVE = number(lambda value: 0 < value < inf, "a number above 0")
NOT_NEGATIVE = number(lambda value: 0 <= value < inf, "a number, 0 or more")
SEED = whole_number(lambda value: 0 <= value < 2**32, "from 0 to 2**32 - 1")
THREADS = whole_number(lambda value: value != 0, "not 0")

# The estimators' parameters that are numbers.
NUMERIC = {
    "C": number(lambda value: value > 0, "positive"),
    "cache_size": POSITIVE,
    "coef0": number(lambda value: -inf < value < inf, "a finite number"),
    "degree": whole_number(lambda value: 0 <= value < 2**31, "0 or more"),
    "epsilon": NOT_NEGATIVE,
    "gamma": NOT_NEGATIVE,
    "nu": number(lambda value: 0 < value <= 1, "a number above 0 and at most 1"),
    "tol": POSITIVE,
}
GAMMA_FORMULAS = "scale", "auto"
LOSSES = "hinge", "squared_hinge"
MULTI_CLASS = "ovo", "ovr"
