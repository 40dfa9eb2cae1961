"""Checks of options. Each gives the value in its usual spelling, or refuses it by name."""

import codecs
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral
from typing import Any

from widemargin import rules
from widemargin.rules import Rule
from widemargin.text import option

Check = Callable[[str, Any], Any]

THRESHOLD_RULES = "probability", "sensitivity", "specificity"
_OTHER_NAMES = {
    "polynomial": "poly",
    "gaussian": "rbf",
    "svmlight": "libsvm",
    "excel": "xlsx",
    "auc": "roc_auc",
    "sensitivity": "recall",
    "brier": "neg_brier_score",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def refusal(name: str, wanted: str, value: Any) -> ValueError:
    return ValueError(f"{option(name)} must be {wanted}; not {value!r}")


def require(rule: Rule, name: str, value: Any) -> None:
    if not rule.holds(value):
        raise refusal(name, rule.wanted, value)


def chosen(name: str, value: Any, choices: Collection[str]) -> str:
    """Letter case does not matter, nor whether words are joined by - or _."""
    for choice in choices:
        if _key(choice) == _key(value):
            return choice
    raise refusal(name, f"one of {', '.join(choices)}", value)


def among(*choices: str) -> Check:
    return lambda name, value: chosen(name, value, choices)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _key(value: Any) -> str:
    key = str(value).strip().lower().replace("-", "_")
    return _OTHER_NAMES.get(key, key)


def yes_or_no(name: str, value: Any) -> bool:
    answer = {0: False, 1: True}.get(value) if isinstance(value, int) else None
    answer = _ANSWERS.get(str(value).lower(), answer)
    if answer is None:
        raise refusal(name, "yes or no", value)
    return answer


def as_string(name: str, value: Any) -> str:
    return str(value)


def columns(name: str, value: Any) -> list[str]:
    """One column or several, by name or by position."""
    return [str(column) for column in value] if _is_list(value) else [str(value)]


def targets(name: str, value: Any) -> Any:
    """One column as it is, or a list of several."""
    if not _is_list(value):
        return value
    given = [*value]
    if not given or len(set(map(str, given))) < len(given):
        raise refusal(name, "one column, or several different ones", given)
    return given if len(given) > 1 else given[0]


def words(name: str, value: Any) -> list[str]:
    """A list, or text with commas between its words."""
    typed = ",".join(map(str, value)) if _is_list(value) else str(value)
    return typed.lower().replace(",", " ").split()


def column(name: str, value: Any) -> str:
    if not isinstance(value, str | Integral):
        raise refusal(name, "a column's name or position", value)
    return str(value)


def path(name: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        raise refusal(name, "a file's name", value)
    return value


def encoding(name: str, value: Any) -> str:
    try:
        "".encode(value)  # which refuses codecs that are not for text
    except (LookupError, TypeError):
        raise refusal(name, "one that Python knows, such as utf-8 or cp1250", value) from None
    return codecs.lookup(value).name


def gamma(name: str, value: Any) -> float | str:
    if rules.one_of(*rules.GAMMA_FORMULAS).holds(value):
        return value
    if not rules.POSITIVE.holds(value):
        raise refusal(name, f"{rules.POSITIVE.wanted}, scale or auto", value)
    return float(value)


def class_weight(name: str, value: Any) -> str | dict[Any, float]:
    if isinstance(value, str) and value == "balanced":
        return value
    if not (isinstance(value, Mapping) and all(map(rules.POSITIVE.holds, value.values()))):
        raise refusal(name, "balanced, or positive weights by label", value)
    return {label: float(weight) for label, weight in value.items()}


def metric(name: str, value: Any) -> str:
    from sklearn.metrics import get_scorer_names

    key, known = _key(value), get_scorer_names()
    if key not in known:
        like = get_close_matches(key, known, cutoff=0.4) or ["accuracy", "r2"]
        raise refusal(name, f"a scikit-learn scorer such as {', '.join(like)}", value)
    return key


def threshold(name: str, value: Any) -> tuple[str, float]:
    """One of THRESHOLD_RULES, and its level."""
    rule, _, level = str(value).lower().replace(" ", "").rpartition("=")
    with suppress(ValueError):
        if rule in ("", *THRESHOLD_RULES) and 0 < float(level) < 1:
            return rule or "probability", float(level)
    raise refusal(name, "a probability, sensitivity=X or specificity=X, above 0 and below 1", value)


def outer_folds(name: str, value: Any) -> int | str:
    """A number, perhaps as it was typed, or "loo"."""
    if str(value).lower() == "loo":
        return "loo"
    if isinstance(value, str) and not value.isdecimal():
        raise refusal(name, "a whole number or loo", value)
    count = int(value) if isinstance(value, str) else value
    require(rules.at_least(2), name, count)
    return int(count)


def corrections(name: str, value: Any) -> list[str]:
    """The steps that correct a spectrum."""
    typed = ",".join(map(str, value)) if _is_list(value) else str(value)
    steps = typed.lower().replace(" ", "").split(",")
    for step in steps:
        if step in ("snv", "msc"):
            continue
        settings = re.fullmatch(r"savgol:([0-9]{1,6}):([0-9]{1,6}):([0-9]{1,6})", step)
        if not settings:
            wanted = "snv, msc or savgol:WIDTH:ORDER:DERIVATIVE, with commas between them"
            raise refusal(name, wanted, step)
        width, order, derivative = map(int, settings.groups())
        if not (width % 2 and width > order >= derivative):
            wanted = "an odd WIDTH above its ORDER, and a DERIVATIVE of at most that ORDER"
            raise ValueError(f"{option(name, step)} needs {wanted}")
    return steps


def span(name: str, value: str | Sequence[float]) -> tuple[float, float]:
    """The lower and the upper end. In text such as "500:", an end may be left open."""
    try:
        start, stop = value.split(":") if isinstance(value, str) else value
        ends = float("-inf" if start == "" else start), float("inf" if stop == "" else stop)
    except (TypeError, ValueError):
        raise refusal(name, "like 500:3100", value) from None
    return min(ends), max(ends)


def device(name: str, value: Any) -> str | None:
    """The name of a device that works, or None for the processor."""
    if value in (None, "cpu"):
        return None
    try:
        torch = import_module("torch")
    except ImportError:
        raise ValueError(f"{option(name, value)} needs `pip install 'widemargin[gpu]'`") from None
    try:
        torch.ones(1, dtype=torch.float64, device=value).item()
    except Exception as error:  # PyTorch has no one class for these
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{option(name, value)} cannot be used: {cause}") from error
    return str(value)


def typed_number(text: str) -> float | str:
    """What is no number stays as it is, for the option's check to take or refuse."""
    try:
        return float(text)
    except ValueError:
        return text


def typed_weights(typed: list[str]) -> str | dict[str, float | str]:
    """Class weights as the command line gives them: "balanced", or pairs such as "ill=3"."""
    if typed == ["balanced"]:
        return "balanced"
    weights = {}
    for text in typed:
        parts = text.split(",")
        pairs = parts if all("=" in part for part in parts) else [text]  # a label may hold a comma
        for pair in pairs:
            label, _, weight = pair.rpartition("=")
            if not label:
                raise refusal("class_weight", "balanced or LABEL=X", pair)
            weights[label] = typed_number(weight)
    return weights
