"""The record of which data a score is of, how it was divided and why, and what each fold chose."""

from collections.abc import Sequence

from widemargin.commands.experiment import Experiment
from widemargin.results.provenance import Provenance
from widemargin.text import plain
from widemargin.validation.resampling import FoldResult, Validation, pooled


def provenance_of(
    experiment: Experiment, validation: Validation, folds: Sequence[FoldResult]
) -> Provenance:
    return Provenance(
        experiment.checksums,
        validation.design,
        _reason(experiment),
        [fold.members or in_words(fold.parameters) for fold in folds],
        pooled(folds),
        validation.learner.target.estimator_type,
        is_learnt=bool(folds[0].members),
    )


def in_words(parameters: dict[str, object]) -> str:
    return ", ".join(f"{name} = {plain(value)}" for name, value in parameters.items())


def _reason(experiment: Experiment) -> str:
    learner, verdict = experiment.learner, experiment.verdict
    splitter = learner.splitter
    if experiment.test:
        return "The test set was given, and it affected no choice."
    if verdict.matters:
        return f"The data showed that shuffled folds would flatter: {splitter.caution}."
    if splitter.in_time_order:
        return "The rows' times were given, and a model must predict rows later than its own."
    if experiment.data.layout.windows:
        return "Windows that are near in a log are alike, so they must not be tested on each other."
    if splitter.has_own_groups:
        return "The groups were given, and a model must predict groups that it has not seen."
    if learner.options.independent:
        return "The rows were declared independent, and nothing was checked."
    found = "No units, copies or order in time were found that would make shuffled folds flatter."
    return found if verdict.groups is None else f"{found} Copies of a row share a fold even so."
