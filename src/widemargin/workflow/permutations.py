"""The scores that the same procedure reaches when the labels have nothing to do with the rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from widemargin import progress
from widemargin.comparison.outcomes import Outcomes, needs_strengths
from widemargin.engine.folds import shuffled_by_group
from widemargin.io import Dataset
from widemargin.text import Notes
from widemargin.workflow.answers import Answers
from widemargin.workflow.inputs import preparation_for
from widemargin.workflow.options import Options
from widemargin.workflow.resampling import learn, spread
from widemargin.workflow.validation import Validation

_BATCH = 20  # permutations that one task fits, on one preparation of its fold
_FEWEST_GROUPS_A_FOLD = 3


def permuted_scores(
    validation: Validation, options: Options, outcomes: Outcomes, metric: str, count: int
) -> np.ndarray:
    """A test set's labels are shuffled against fixed predictions. Folds are all fitted again.

    Stratified folds depend on the labels, and would be unbalanced for shuffled ones, whose scores
    would then be too low. So labels stay in their fold, or where that leaves them too little room,
    each shuffle gets folds of its own.
    """
    data, splits, rng = validation.data, validation.splits, np.random.default_rng(options.seed)
    units = len(data) if data.groups is None else data.groups.max() + 1
    stratified = options.task == "classification" and 0 < len(splits) < units
    refolds = stratified and units < _FEWEST_GROUPS_A_FOLD * len(splits)
    blocks = outcomes.fold * (stratified and not refolds)
    orders = [shuffled_by_group(outcomes.truth, outcomes.groups, blocks, rng) for _ in range(count)]
    if validation.test:
        return np.array([replace(outcomes, truth=outcomes.truth[o]).score(metric) for o in orders])

    batches, size = [], 1 if refolds else _BATCH
    for batch in (orders[at : at + size] for at in range(0, count, size)):
        if refolds:
            shuffled = _relabelled(data, batch[0])
            splits = Validation.by_folds(shuffled, options, len(splits), Notes()).splits
        batches.append((batch, splits))
    tasks = [(*split, batch) for batch, splits in batches for split in splits]
    answers = iter(spread(partial(_answers, data, needs_strengths(metric)), options, tasks))
    scores = []
    for batch, splits in batches:
        for order, *by_fold in zip(batch, *(next(answers) for _ in splits), strict=True):
            trial = replace(validation, data=_relabelled(data, order), splits=splits)
            scores.append(trial.outcomes(by_fold).score(metric))
    return np.array(scores)


def p_value(score: float, permuted: np.ndarray) -> float:
    """The share of labellings, the true one among them, that score at least as well."""
    return float(1 + np.sum(~(permuted < score - 1e-12 * abs(score)))) / (1 + len(permuted))


def _answers(
    data: Dataset,
    with_strengths: bool,
    options: Options,
    train: np.ndarray,
    test: np.ndarray,
    orders: list[np.ndarray],
) -> list[Answers]:
    learnt, held_out, answers = data.take(train), data.take(test), []
    preparation = preparation_for(learnt, options).fit(learnt.X)
    if options.select is None:  # then nothing in preparing the rows depends on their labels
        learnt, held_out = (replace(d, X=preparation.transform(d.X)) for d in (learnt, held_out))
        preparation.steps_ = []
    for done, order in enumerate(orders):
        progress.report("Permutations", done / len(orders))
        with progress.listening(None):
            labelled = replace(learnt, y=np.asarray(data.y)[order[train]], labels=None)
            model = learn(labelled, options, preparation)
            answers.append(Answers.of(model, held_out, with_strengths))
    return answers


def _relabelled(data: Dataset, order: np.ndarray) -> Dataset:
    return replace(data, y=np.asarray(data.y)[order], labels=None)
