"""The options of `train`, `predict` and `compare`, checked before any file is read."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, Self

from sklearn.metrics import get_scorer_names

from widemargin.device.named import checked_device
from widemargin.engine.kernels import NAMES
from widemargin.preparation.cutoff import RULES
from widemargin.preparation.spectra import limits_of, steps_of
from widemargin.preparation.transformer import SCALINGS
from widemargin.text import option

# These options are the estimators' parameters of the same names.
_PARAMETERS = (
    "C", "gamma", "epsilon", "nu", "degree", "coef0", "loss", "multi_class", "probability",
    "class_weight", "tol", "cache_size",
)  # fmt: skip
_READING = (
    "format", "date_order", "encoding", "header", "transpose", "labels", "window", "step", "time",
)  # fmt: skip
_KERNELS = [name for name in NAMES if name != "precomputed"] + ["series", "auto"]
_ALIASES = {
    "polynomial": "poly",
    "gaussian": "rbf",
    "auc": "roc_auc",
    "sensitivity": "recall",
    "brier": "neg_brier_score",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
_CHOICES = {
    "task": ("classification", "regression", "one-class"),
    "loss": ("hinge", "squared_hinge"),
    "multi_class": ("ovo", "ovr"),
    "scaling": ("auto", *SCALINGS),
    "metric": get_scorer_names(),
}
_NUMBERS: dict[str, tuple[Any, str, Callable[[Any], bool]]] = {
    **dict.fromkeys(["tol", "cache_size"], (Real, "positive", lambda x: 0 < x < math.inf)),
    **dict.fromkeys(["seed", "random_state"], (Integral, "0 to 2³² - 1", lambda n: 0 <= n < 2**32)),
    "C": (Real, "positive", lambda x: x > 0),
    "gamma": (Real, "a number above 0, scale or auto", lambda x: 0 < x < math.inf),
    "epsilon": (Real, "zero or positive", lambda x: 0 <= x < math.inf),
    "nu": (Real, "above 0 and at most 1", lambda x: 0 < x <= 1),
    "coef0": (Real, "finite", math.isfinite),
    "class_weight": (Real, "balanced, or positive weights by label", lambda x: 0 < x < math.inf),
    "degree": (Integral, "0 or more", lambda n: n >= 0),
    "folds": (Integral, "2 or more", lambda n: n >= 2),
    **dict.fromkeys(["channel", "select"], (Integral, "1 or more", lambda n: n >= 1)),
    "permutations": (Integral, "0 or more", lambda n: n >= 0),
    "jobs": (Integral, "not 0", bool),
}


@dataclass(frozen=True)
class Options:
    """None stands for an option that was not given. `parameters` are the estimator's."""

    target: str | int | None = None
    format: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    header: bool | str | None = None
    transpose: bool | None = None
    labels: Any = None
    window: int | None = None
    step: int | None = None
    time: str | None = None
    task: str | None = None
    ignore: Sequence[str] = ()
    channel: int | None = None
    preprocess: list[str] | None = None
    range: tuple[float, float] | None = None
    scaling: str = "auto"
    kernel: str | list[str] | None = None
    metric: str | None = None
    folds: int | None = None
    select: int | None = None
    positive: str | None = None
    threshold: tuple[str, float] | None = None  # a rule, and its level
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    device: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    group_column: str | None = None  # these two are settled with the data
    group_names: Any = field(default=None, compare=False)  # by their codes

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `read` that hold for every file."""
        return {name: getattr(self, name) for name in _READING}

    @property
    def reshapes(self) -> bool:
        """Whether the rows of a table are not yet the cases, or lack their labels."""
        return bool(self.transpose or self.window) or self.labels is not None

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """The options among a function's keywords, each checked and in its usual spelling."""
        keywords = {k: "no" if v is False and k == "header" else v for k, v in keywords.items()}
        unset = {k for k, v in keywords.items() if v is None or (v is False and k != "positive")}
        given = {k: checked(k, v) for k, v in keywords.items() if k not in unset}
        own = {field.name: given[field.name] for field in fields(cls) if field.name in given}
        if own.get("device") and "scheduler" in own:
            raise ValueError(f"give {option('device')} or {option('scheduler')}, not both")
        return cls(**own, parameters={name: given[name] for name in _PARAMETERS if name in given})


def checked(name: str, value: Any) -> Any:
    """An option's value as the work takes it, or an error that names the option."""
    match name, value:
        case ("gamma", str("scale" | "auto")) | ("class_weight", str("balanced")):
            return value
        case "class_weight", Mapping():
            return {label: _number(name, weight) for label, weight in value.items()}
        case "kernel", _:
            typed = value if isinstance(value, list | tuple) and value else str(value).split(",")
            kernels = list(dict.fromkeys(_chosen(name, kernel, _KERNELS) for kernel in typed))
            if len(kernels) > 1 and (alone := {"series", "auto"}.intersection(kernels)):
                raise ValueError(
                    f"{option(name, min(alone))} cannot be searched beside other kernels"
                )
            return kernels if len(kernels) > 1 else kernels[0]
        case "device", _:
            return checked_device(value)
        case "preprocess", _:
            return steps_of(value)
        case "range", _:
            return limits_of(value)
        case "positive", _:
            return str(value)
        case "threshold", _:
            return _threshold(value)
        case "ignore", _:
            return [value] if isinstance(value, str | int) else list(value)
    if name in _CHOICES:
        return _chosen(name, value, _CHOICES[name])
    return _number(name, value) if name in _NUMBERS else value


def outer_folds(value: Any) -> int | str | None:
    """The `folds` of `evaluate` and `compare`: a number, perhaps as it was typed, or "loo"."""
    if value is None or str(value).lower() == "loo":
        return value and "loo"
    if isinstance(value, str) and not value.isdecimal():
        raise ValueError(f"{option('folds')} must be a whole number or loo; not {value!r}")
    return checked("folds", int(value) if isinstance(value, str) else value)


def _chosen(name: str, typed: Any, choices: Collection[str]) -> str:
    """Letter case does not matter, nor whether words are joined by - or _."""
    by_key = {choice.replace("-", "_"): choice for choice in choices}
    key = str(typed).strip().lower().replace("-", "_")
    if chosen := by_key.get(_ALIASES.get(key, key)):
        return chosen
    wanted = f"one of {', '.join(choices)}"
    if name == "metric":
        like = get_close_matches(key, choices, cutoff=0.4) or ["accuracy", "r2"]
        wanted = f"a scikit-learn scorer such as {', '.join(like)}"
    raise ValueError(f"{option(name)} must be {wanted}; not {typed!r}")


def _threshold(typed: Any) -> tuple[str, float]:
    rule, _, level = str(typed).lower().replace(" ", "").rpartition("=")
    with suppress(ValueError):
        if rule in ("", *RULES) and 0 < float(level) < 1:
            return rule or "probability", float(level)
    raise ValueError(
        f"{option('threshold')} must be a probability, sensitivity=X or specificity=X, above 0 and "
        f"below 1; not {typed!r}"
    )


def _number(name: str, value: Any) -> float:
    kind, wording, holds = _NUMBERS[name]
    if isinstance(value, kind) and holds(value):
        return int(value) if kind is Integral else float(value)
    whole = "a whole number, " if kind is Integral else ""
    raise ValueError(f"{option(name)} must be {whole}{wording}; not {value!r}")
