"""The paragraph on methods: what one evaluation did, in words that could go into a paper."""

from collections.abc import Iterator, Sequence

from widemargin import __version__
from widemargin.joint_model import JointModel
from widemargin.model import Model
from widemargin.preparation.tally import Tally
from widemargin.preparation.transformer import SCALINGS
from widemargin.targets.metrics import SHARES, SHARES_OF_CALLS, usual_name
from widemargin.text import joined, listed, plain
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import FoldResult, Validation


def methods_paragraph(
    validation: Validation, folds: Sequence[FoldResult], tally: Tally, permutations: int
) -> str:
    """Every sentence is drawn from the options, the folds' models or what was filled in."""
    first = folds[0]
    sentences = [
        *_preparation(validation, first.model, tally),
        *_model(validation, first.model),
        *_balancing(folds),
        *_scoring(validation, first.predictions, permutations),
    ]
    return " ".join(sentences)


def _preparation(validation: Validation, model: Model, tally: Tally) -> Iterator[str]:
    options, windows = validation.learner.options, validation.data.layout.windows
    if windows:
        yield f"Logs were cut into windows of {windows.size} readings, one every {windows.step}."
    if options.channel:
        yield f"Only channel {options.channel} was used."
    if ignored := [name for name in options.ignore if name != validation.learner.splitter.column]:
        yield f"The model did not see {listed(ignored)}."
    if options.range:
        yield "Spectra were cut to the range {:g} to {:g}.".format(*options.range)
    if options.preprocess:
        yield f"Spectra were corrected by {' then '.join(options.preprocess)}."
    for treatment in tally.treatments:
        if treatment.filling:
            yield f"Missing values were filled in {treatment.filling}."
    if model.preparation.scaling_ != "none":
        yield f"Numeric columns were {SCALINGS[model.preparation.scaling_]}."
    if model.selection:
        yield f"The {options.select:,} columns that ranked best by a univariate test were kept."


def _model(validation: Validation, model: Model) -> Iterator[str]:
    learner = validation.learner
    target, method, options = learner.target, learner.method, learner.options
    yield (
        f"The model was {target.svm_in_words} with {method.kernel_in_words(options)} kernel, "
        f"fitted by widemargin {__version__} (seed {options.seed})."
    )
    parameters, tuned = learner.fitter.parameters(model.svm), method.left_open(target, options)
    if "gamma" in parameters:  # the number that a formula comes to differs from fold to fold
        parameters["gamma"] = options.gamma or "scale"
    if options.class_weight:  # a fold may lack a class
        parameters["class_weight"] = options.class_weight
    else:  # what one fold chose for itself is no fixed parameter
        parameters.pop("class_weight", None)
    fixed = [f"{k} = {plain(v)}" for k, v in parameters.items() if k not in [*tuned, "kernel"]]
    if fixed:
        yield f"It had {joined(fixed)}."
    if tuned:
        was = "were" if len(tuned) > 1 else "was"
        grouped = "" if learner.splitter.named_groups(validation.data) is None else " by group"
        if learner.splitter.in_time_order:
            grouped += " in time order"
        aim = learner.fitter.aim(target, options, model.svm)
        yield f"Its {joined(tuned)} {was} chosen by inner cross-validation{grouped}, for {aim}."
    if options.time_limit:
        yield f"Each fit was limited to about {options.time_limit:g} seconds."
    cutoff = model.cutoff
    if cutoff and cutoff.is_for_outliers:
        yield f"The cut-off was set by inner cross-validation, to flag {cutoff.level:g} of inliers."
    elif cutoff and cutoff.metric:
        yield f"The cut-off was set by inner cross-validation, for {cutoff.metric}."
    elif cutoff and options.threshold:
        positive = model.spelled(model.classes_)[cutoff.positive]
        how = "by inner cross-validation, for a" if cutoff.is_by_rate else "at a"
        yield f"The cut-off for {positive!r} was set {how} {cutoff.rule} of {cutoff.level:g}."
    if isinstance(model, JointModel) and model.line is not None:
        how = f"at a probability of {model.line:g}"
        how = how if options.threshold else "by inner cross-validation, for F1"
        yield f"One cut-off for all the labels was set {how}."
    if validation.data.weights is not None:
        yield "Rows were weighted in fitting, and not in scoring."


def _balancing(folds: Sequence[FoldResult]) -> Iterator[str]:
    favoured = [fold.favoured for fold in folds if fold.favoured is not None]
    if favoured:
        where = f"In {len(favoured)} of the {len(folds)} folds, the" if len(folds) > 1 else "The"
        remedy = "was tuned again with balanced class weights, for balanced accuracy"
        if folds[0].model.method.is_calibrated:
            remedy = "its cut-off was moved to find a third of that class in inner cross-validation"
        yield f"{where} tuned model hardly ever predicted {favoured[0]!r}, and {remedy}."


def _scoring(validation: Validation, predictions: Predictions, permutations: int) -> Iterator[str]:
    if predictions.calibrated and validation.learner.with_probabilities().options.probability:
        yield "Probabilities were calibrated on the training rows."
    yield f"Performance was estimated by {validation.design}."
    if validation.test:
        yield "Every step was learnt from the training rows alone."
    else:
        yield (
            "Every step was repeated on the training rows of each fold, and the held-out "
            "predictions were pooled."
        )

    if predictions.levelled is not None:
        yield (
            "For AUC, each fold was fitted again with the same class counts as the others, so "
            "that their scores could be ranked together."
        )

    is_grouped = validation.learner.splitter.named_groups(validation.scored) is not None
    unit = "groups" if is_grouped else "rows"
    cluster = "stretches of time" if predictions.forward and unit == "rows" else unit
    names = {usual_name(name, predictions.classes) for name in validation.metrics}
    shares = names & {*SHARES, *SHARES_OF_CALLS}
    kinds = []
    if shares:
        clustered = "" if cluster == "rows" else f", adjusted for clustering in {cluster}"
        kinds.append(f"Wilson's for proportions{clustered}")
    if names - shares:
        bootstrap = f"from a bootstrap of the {cluster}"
        kinds.append(f"otherwise {bootstrap}" if kinds else bootstrap)
    widened = "" if validation.test else ", widened for the folds' overlap (Nadeau and Bengio 2003)"
    yield f"The 95% intervals are {', and '.join(kinds)}{widened}."
    if validation.learner.target.region == "interval":
        yield "They allow for larger errors than were seen, by the skewness of those that were."
    if permutations and cluster != unit:
        yield (
            f"The p-value is from {permutations:,} circular shifts of the labels in time, with the "
            "whole procedure repeated for each."
        )
    elif permutations:
        how = "the test labels" if validation.test else "the labels"
        again = "" if validation.test else ", with the whole procedure repeated for each"
        yield f"The p-value is from {permutations:,} permutations of {how} among the {unit}{again}."
