"""The paragraph on methods: what one evaluation did, in words that could go into a paper."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from widemargin import __version__
from widemargin.comparison.outcomes import SHARES, Outcomes
from widemargin.preparation.transformer import SCALINGS
from widemargin.text import joined, listed
from widemargin.workflow.answers import Fold
from widemargin.workflow.validation import Validation

_MODELS = {
    "classification": "a support vector classifier",
    "regression": "support vector regression",
    "one-class": "a one-class support vector machine",
}


def paragraph(
    validation: Validation,
    outcomes: Outcomes,
    fits: Sequence[Fold],
    permutations: int,
    notes: Sequence[str],
) -> str:
    """Every sentence is drawn from the options, the fitted models or the notes on preparation."""
    first = fits[0].summary
    parts = _preparation(validation, first, notes), _model(validation, first)
    return " ".join(chain(*parts, _scoring(validation, outcomes, permutations)))


def _preparation(
    validation: Validation, first: dict[str, Any], notes: Sequence[str]
) -> Iterator[str]:
    options = validation.options
    if windows := validation.data.layout.windows:
        yield f"Logs were cut into windows of {windows.size} readings, one every {windows.step}."
    if options.channel:
        yield f"Only channel {options.channel} was used."
    if ignored := [name for name in options.ignore if name != options.group_column]:
        yield f"The model did not see {listed(ignored)}."
    if options.range:
        yield "Spectra were cut to the range {:g} to {:g}.".format(*options.range)
    if options.preprocess:
        yield f"Spectra were corrected by {' then '.join(options.preprocess)}."
    for note in notes:
        if filled := re.match(r"filled in .* values? ([^(]*)", note):
            yield f"Missing values were filled in {filled[1].strip()}."
    if first["scaling"] != "none":
        yield f"Numeric columns were {SCALINGS[first['scaling']]}."
    if first["selection"]:
        yield f"The {options.select:,} columns that ranked best by a univariate test were kept."


def _model(validation: Validation, first: dict[str, Any]) -> Iterator[str]:
    options, search = validation.options, first["search"]
    kernels = options.kernel if isinstance(options.kernel, list) else [str(options.kernel)]
    kernel = "a learnt" if options.kernel == "auto" else f"the {' or '.join(kernels)}"
    yield (
        f"The model was {_MODELS[str(options.task)]} with {kernel} kernel, fitted by widemargin "
        f"{__version__} (seed {options.seed})."
    )
    params = {k: v for k, v in first["params"].items() if k != "kernel" or len(kernels) > 1}
    searches = search or ("nu" in options.parameters and options.task != "one-class")
    left_open = {"C", "gamma", "epsilon", "kernel"} - {*options.parameters} if searches else set()
    tuned = [name for name in params if name in left_open]
    # Where gamma was a rule, the number that it came to differs from fold to fold.
    given = params | ({"gamma": "scale"} if "gamma" in params else {}) | options.parameters
    if fixed := [f"{name} = {_plain(given[name])}" for name in params if name not in tuned]:
        yield f"It had {joined(fixed)}."
    if options.kernel == "auto":
        tuned = ["kernels", "column weights", "C"]
    if tuned:
        grouped = "" if validation.data.groups is None else " by group"
        aim = f", for {search['metric']}" if search and options.kernel != "auto" else ""
        was = "were" if len(tuned) > 1 else "was"
        yield f"Its {joined(tuned)} {was} chosen by inner cross-validation{grouped}{aim}."
    if options.threshold:
        (rule, level), positive = options.threshold, first["cutoff"]["positive"]
        how = "at a" if rule == "probability" else "by inner cross-validation, for a"
        yield f"The cut-off for {positive!r} was set {how} {rule} of {level:g}."
    if validation.data.weights is not None:
        yield "Rows were weighted in fitting, and not in scoring."


def _scoring(validation: Validation, outcomes: Outcomes, permutations: int) -> Iterator[str]:
    unit = "rows" if outcomes.groups is None else "groups"
    if outcomes.calibrated:
        yield "Probabilities were calibrated on the training rows."
    yield f"Performance was estimated by {validation.design}."
    if validation.test:
        yield "Every step was learnt from the training rows alone."
    else:
        yield (
            "Every step was repeated on the training rows of each fold, and the held-out "
            "predictions were pooled."
        )
    names = validation.metrics(outcomes)
    clustered = ", adjusted for clustering in groups" * (unit == "groups")
    kinds = [f"Wilson's for proportions{clustered}"] * any(name in SHARES for name in names)
    if not SHARES.keys() >= {*names}:
        kinds.append(f"{'otherwise ' * bool(kinds)}from a bootstrap of the {unit}")
    widened = "" if validation.test else ", widened for the folds' overlap (Nadeau and Bengio 2003)"
    yield f"The 95% intervals are {', and '.join(kinds)}{widened}."
    if permutations:
        how = "the test labels" if validation.test else "the labels"
        again = "" if validation.test else ", with the whole procedure repeated for each"
        yield f"The p-value is from {permutations:,} permutations of {how} among the {unit}{again}."


def _plain(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
