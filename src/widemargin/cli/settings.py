"""What `train`'s options ask for, checked before any file is read."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches

from sklearn.metrics import get_scorer_names

from widemargin.preparation.transformer import SCALINGS

_KERNELS = "rbf", "linear", "poly", "sigmoid", "laplacian", "exponential", "series"
_CHOICES = {
    "task": ("classification", "regression", "one-class"),
    "loss": ("hinge", "squared_hinge"),
    "multi_class": ("ovo", "ovr"),
    "scaling": ("auto", *SCALINGS),
}
_ALIASES = {"polynomial": "poly", "gaussian": "rbf"}


@dataclass
class Settings:
    """None stands for an option that was not given."""

    task: str | None = None
    kernel: str | None = None
    C: float | None = None
    gamma: float | str | None = None
    epsilon: float | None = None
    nu: float | None = None
    degree: int | None = None
    coef0: float | None = None
    loss: str | None = None
    multi_class: str | None = None
    probability: bool | None = None
    class_weight: list[str] | None = None
    metric: str | None = None
    folds: int | None = None
    groups: str | None = None
    seed: int = 0
    tol: float | None = None
    cache_size: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    scaling: str = "auto"
    channel: int | None = None
    ignore: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                setattr(self, name, _chosen(name, value, choices))
        if self.kernel is not None:
            kernels = [_chosen("kernel", name, _KERNELS) for name in self.kernel.split(",")]
            if "series" in kernels and len(kernels) > 1:
                raise ValueError("--kernel series cannot be searched beside other kernels")
            self.kernel = ",".join(dict.fromkeys(kernels))
        if self.metric is not None:
            self.metric = _chosen("metric", self.metric, get_scorer_names())
        if isinstance(self.gamma, str) and self.gamma not in ("scale", "auto"):
            self.gamma = _number(self.gamma, "--gamma must be a number, scale or auto")
        self._check_ranges()

    def kernels(self, for_series: bool) -> list[str]:
        """Only a kernel of flat rows has a gamma or a nu, so either of them implies RBF."""
        flat = self.gamma is not None or self.nu is not None or self.task == "one-class"
        return (self.kernel or ("series" if for_series and not flat else "rbf")).split(",")

    def weights(self) -> str | dict[str, float] | None:
        """The class weights: "balanced", or a weight for each label as it was typed."""
        if not self.class_weight or self.class_weight == ["balanced"]:
            return "balanced" if self.class_weight else None
        weights = {}
        for text in self.class_weight:
            commas_part_pairs = all("=" in part for part in text.split(","))
            for pair in text.split(",") if commas_part_pairs else [text]:
                label, _, weight = pair.rpartition("=")
                usage = "--class-weight must be balanced, or LABEL=X with a positive X"
                weights[label] = _number(weight, usage)
                if not (label and 0 < weights[label] < math.inf):
                    raise ValueError(f"{usage}, not {pair!r}")
        return weights

    def _check_ranges(self) -> None:
        positive = "positive", lambda x: 0 < x < math.inf
        ranges = {
            "C": ("positive", lambda x: x > 0),
            "gamma": positive,
            "epsilon": ("zero or positive", lambda x: 0 <= x < math.inf),
            "nu": ("above 0 and at most 1", lambda x: 0 < x <= 1),
            "coef0": ("finite", math.isfinite),
            "tol": positive,
            "cache_size": positive,
        }
        for name, (wording, holds) in ranges.items():
            if isinstance(value := getattr(self, name), float) and not holds(value):
                raise ValueError(f"{flag(name)} must be {wording}, not {value:g}")
        self.weights()


def flag(name: str) -> str:
    """The option that sets a field of Settings."""
    return "-C" if name == "C" else f"--{name.replace('_', '-')}"


def _chosen(name: str, typed: str, choices: Collection[str]) -> str:
    """Letter case does not matter, nor whether words are joined by - or _."""
    by_key = {choice.replace("-", "_"): choice for choice in choices}
    key = typed.strip().lower().replace("-", "_")
    if chosen := by_key.get(_ALIASES.get(key, key)):
        return chosen
    if len(choices) > 10:
        like = ", ".join(get_close_matches(key, choices, cutoff=0.4) or ["accuracy", "r2"])
        raise ValueError(
            f"{flag(name)} must be a scikit-learn scorer such as {like}; not {typed!r}"
        )
    raise ValueError(f"{flag(name)} must be one of {', '.join(choices)}; not {typed!r}")


def _number(text: str, usage: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{usage}, not {text!r}") from None
