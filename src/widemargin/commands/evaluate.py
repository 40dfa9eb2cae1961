"""`evaluate`: how well all that `train` does would do on rows that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from widemargin import progress
from widemargin.commands import splitting
from widemargin.commands.experiment import Experiment
from widemargin.commands.groups import SCAFFOLD, molecule_columns, with_scaffolds
from widemargin.commands.inputs import is_path
from widemargin.commands.provenance import provenance_of
from widemargin.io.atomic import check_outputs, write_text
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.options.catalogue import EvaluateOptions
from widemargin.options.declaration import with_options
from widemargin.results.evaluation import Evaluation, cases_of
from widemargin.results.paragraph import methods_paragraph
from widemargin.results.scaffolds import ScaffoldEvaluation
from widemargin.text import option, separator_for
from widemargin.validation.joint import validation_of
from widemargin.validation.permutations import permuted_scores
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import FoldResult, Validation, notes_on_cutoffs, pooled
from widemargin.validation.statistics import interval_of


@with_options
def evaluate(X: Any, y: Any = None, **keywords: Unpack[EvaluateOptions]) -> Evaluation:
    """Score all that `train` does on rows that it never saw, as `widemargin evaluate` does.

    Preparation, selection, the search and the threshold are repeated inside each outer fold. A
    `test` set takes the place of the folds.

    Parameters
    ----------
    X, y
        The data, as for `train`.
    {options}

    Returns
    -------
    Evaluation
        The `score` with its `interval`, `baseline` and `p_value`, more `metrics`, the
        `predictions`, and `notes` on anything that may flatter them.

    Examples
    --------
    >>> result = evaluate("sample:iris", kernel="linear", C=1, permutations=19)
    >>> result.baseline < result.interval[0] < result.score, result.p_value
    (True, 0.05)
    """
    options = Options.of(EvaluateOptions, keywords)
    output = options.predictions
    separator = output and separator_for(output)
    check_outputs([output], inputs=filter(is_path, [X, options.test, options.labels]))

    with progress.shown_in_a_notebook():
        experiment = Experiment.of(X, y, options)
        result = evaluated(experiment, options.folds, options.permutations or 0)
    if output:
        write_text(output, result.to_csv(separator))
    return result


def evaluated(
    experiment: Experiment, folds: int | str | None = None, permutations: int = 0
) -> Evaluation:
    """`evaluate`, for rows that have been read and checked."""
    validation = experiment.validation(folds)
    if experiment.data.weights is not None:
        experiment.notes.add("the rows' weights count in the fits, and not in the scores")
    if validation.baseline is None and (permutations or experiment.learner.options.metric):
        asked = option("permutations" if permutations else "metric")
        raise ValueError(f"{asked} needs labels: 1 for an inlier, and else -1")

    runs = 2 if _wants_scaffolds(experiment) else 1
    share = 1 if experiment.test else 1 / (runs + permutations)
    with progress.part(0, share):
        results = validation.run(experiment.learner)
        experiment.note_the_shuffled_score(validation, folds)
    with progress.part(share, runs * share):
        by_scaffold = _scores_on_new_scaffolds(experiment, folds) if runs == 2 else None
    with progress.part(runs * share, 1):
        result = evaluation_of(experiment, validation, results, permutations)
    if by_scaffold:
        return ScaffoldEvaluation(**vars(result), scaffold_metrics=by_scaffold)
    return result


def _wants_scaffolds(experiment: Experiment) -> bool:
    """Molecules get chemists' folds too, unless the caller has said how to divide the rows."""
    (learner, data), options = experiment.unguarded, experiment.learner.options
    if experiment.test or splitting.is_told(data, options) or not learner.target.needs_labels:
        return False
    return bool(molecule_columns(data, options.ignore))


def _scores_on_new_scaffolds(experiment: Experiment, folds: int | str | None) -> dict[str, float]:
    learner, data = experiment.unguarded
    learner = replace(experiment.learner, splitter=replace(learner.splitter, column=SCAFFOLD))
    data = with_scaffolds(data, learner.options.ignore)
    try:
        validation = validation_of(learner, data, None, None if folds == "loo" else folds, Notes())
        return validation.scores(pooled(validation.run(learner)))
    except ValueError as error:
        experiment.notes.add(f"there is no score on new scaffolds: {error}")
        return {}


def evaluation_of(
    experiment: Experiment,
    validation: Validation,
    folds: Sequence[FoldResult],
    permutations: int = 0,
) -> Evaluation:
    """Score what the folds' models said."""
    predictions = pooled(folds)
    experiment.notes.add(*notes_on_cutoffs(folds))
    validation.require_a_score(predictions)
    scores = validation.scores(predictions)
    permuted = np.empty(0)
    if permutations:
        permuted = permuted_scores(validation, predictions, permutations)
    group_metric, group_scores = _by_group(validation, predictions)
    selected = Counter(column for fold in folds for column in fold.selected)
    result = Evaluation(
        metric=validation.metric,
        metrics=scores,
        intervals={name: interval_of(predictions, name) for name in scores},
        baselines=validation.baselines(predictions),
        permuted=permuted,
        params=[fold.parameters for fold in folds],
        notes=experiment.notes.sentences,
        leaks=experiment.notes.leaks,
        held_out=predictions,
        cases=cases_of(validation.scored, validation.learner.splitter, predictions.rows),
        n_folds=len(validation.splits) or None,
        design=validation.design,
        guess=validation.guess,
        method=methods_paragraph(validation, folds, experiment.tally, permutations),
        group_metric=group_metric,
        group_scores=group_scores,
        selected={name: count / len(folds) for name, count in selected.most_common()},
        experiment=experiment,
        provenance=provenance_of(experiment, validation, folds),
    )
    each = {name: _of_one(result, *pair) for name, pair in validation.each(predictions).items()}
    return replace(result, targets=each or None)


def _of_one(whole: Evaluation, validation: Validation, predictions: Predictions) -> Evaluation:
    """The scores of one of several targets."""
    scores = validation.scores(predictions)
    return replace(
        whole,
        metric=validation.metric,
        metrics=scores,
        intervals={name: interval_of(predictions, name) for name in scores},
        baselines=validation.baselines(predictions),
        permuted=np.empty(0),
        held_out=predictions,
        guess=validation.guess,
        group_metric=None,
        group_scores={},
    )


def _by_group(
    validation: Validation, predictions: Predictions
) -> tuple[str | None, dict[str, float]]:
    """Each group's score, where each was left out alone."""
    groups, metric = predictions.groups, validation.metric
    named = validation.learner.splitter.named_groups(validation.data)
    if groups is None or named is None or len(validation.splits) != len(set(named)):
        return None, {}
    # A group of one label has no AUC or R², and then every group gets a simpler metric.
    labels_in_each = pd.DataFrame(predictions.truth).groupby(groups).nunique().to_numpy()
    if validation.baseline is not None and labels_in_each.min() < 2:
        metric = validation.learner.target.plain_metric
    names = pd.unique(named)
    return metric, {
        name: predictions.take(groups == code).score(metric) for code, name in enumerate(names)
    }
