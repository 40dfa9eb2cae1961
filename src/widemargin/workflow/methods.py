"""The paragraph on methods: what one evaluation did, in words that could go into a paper."""

from collections.abc import Iterator, Sequence

from widemargin import __version__
from widemargin.comparison.outcomes import SHARES, Outcomes
from widemargin.preparation.transformer import SCALINGS
from widemargin.text import joined
from widemargin.workflow.validation import Fold, Validation

_MODELS = {
    "classification": "a support vector classifier",
    "regression": "support vector regression",
    "one-class": "a one-class support vector machine",
}


def paragraph(
    validation: Validation, outcomes: Outcomes, fits: Sequence[Fold], permutations: int
) -> str:
    """Every sentence is drawn from the options or the fitted models."""
    return " ".join([*_model(validation, fits), *_scoring(validation, outcomes, permutations)])


def _model(validation: Validation, fits: Sequence[Fold]) -> Iterator[str]:
    options, first = validation.options, fits[0].summary
    kernels = options.kernel if isinstance(options.kernel, list) else [str(options.kernel)]
    yield (
        f"The model was {_MODELS[str(options.task)]} with the {' or '.join(kernels)} kernel, "
        f"fitted by widemargin {__version__} (seed {options.seed})."
    )
    if first["scaling"] != "none":
        yield f"Numeric columns were {SCALINGS[first['scaling']]}."
    if first["selection"]:
        yield f"The {options.select:,} columns that ranked best by a univariate test were kept."
    params = {k: v for k, v in first["params"].items() if k != "kernel" or len(kernels) > 1}
    params |= {k: v for k, v in options.parameters.items() if k in params}
    searches = first["search"] or ("nu" in options.parameters and options.task != "one-class")
    open_to_search = {"C", "gamma", "epsilon", "kernel"} - {*options.parameters} if searches else ()
    if not searches and "gamma" in params:
        params["gamma"] = options.parameters.get("gamma", "scale")
    if fixed := [f"{k} = {v:g}" if isinstance(v, float) else f"{k} = {v}"
                 for k, v in params.items() if k not in open_to_search]:  # fmt: skip
        yield f"It had {joined(fixed)}."
    if tuned := [name for name in params if name in open_to_search]:
        metric = (first["search"] or {}).get("metric", validation.metric)
        grouped = "" if validation.data.groups is None else " by group"
        was = "were" if len(tuned) > 1 else "was"
        yield f"Its {joined(tuned)} {was} chosen by inner cross-validation{grouped}, for {metric}."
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
