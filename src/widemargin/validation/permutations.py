"""The scores that the same learner reaches when the labels have nothing to do with the rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from widemargin import progress
from widemargin.engine.folds import shuffled_by_group
from widemargin.model import PreparedRows
from widemargin.notes import Notes
from widemargin.preparation.tally import Tally
from widemargin.targets.metrics import needs_strengths
from widemargin.validation.learner import Learner
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import Validation, spread

_BATCH = 20  # permutations that one task fits, on one preparation of its fold
_FEWEST_GROUPS_A_FOLD = 3


def permuted_scores(validation: Validation, predictions: Predictions, count: int) -> np.ndarray:
    """A test set's labels are shuffled against fixed predictions. Folds are all fitted again.

    Stratified folds depend on the labels, and would be unbalanced for shuffled ones, whose scores
    would then be too low. So labels stay in their fold, or where that leaves them too little room,
    each shuffle gets folds of its own.
    """
    learner, metric, folds = validation.learner, validation.metric, len(validation.splits)
    rng = np.random.default_rng(learner.options.seed)
    samples = learner.samples(validation.data)
    stratified = learner.target.has_classes and 0 < folds < samples.count_units()
    refolds = stratified and samples.count_units() < _FEWEST_GROUPS_A_FOLD * folds

    everything = validation.truth
    blocks = predictions.fold if stratified and not refolds else everything.fold
    orders = [
        shuffled_by_group(everything.truth, everything.groups, blocks, rng) for _ in range(count)
    ]
    if validation.test:
        shuffled = (replace(predictions, truth=predictions.truth[order]) for order in orders)
        return np.array([each.score(metric) for each in shuffled])

    tasks, size = [], 1 if refolds else _BATCH
    for first in range(0, count, size):
        batch, splits = orders[first : first + size], validation.splits
        if refolds:
            splits = learner.splitter.split(samples._replace(y=samples.y[batch[0]]), folds)
        tasks += [(number, train, test, batch) for number, (train, test) in enumerate(splits)]
    if needs_strengths(metric):
        learner = learner.with_probabilities()
    answers = spread(partial(_predict_fold, validation), learner, tasks)

    scores = []
    for first in range(0, len(answers), folds):
        for by_fold in zip(*answers[first : first + folds], strict=True):
            scores.append(Predictions.joined(by_fold).score(metric))
    return np.array(scores)


def p_value(score: float, permuted: np.ndarray) -> float:
    """The share of labellings, the true one among them, that score at least as well."""
    return float(1 + np.sum(~(permuted < score - 1e-12 * abs(score)))) / (1 + len(permuted))


def _predict_fold(
    validation: Validation,
    learner: Learner,
    number: int,
    train: np.ndarray,
    test: np.ndarray,
    orders: list[np.ndarray],
) -> list[Predictions]:
    """One fold's predictions for each order of the labels. Preparation never sees them."""
    data, with_strengths = validation.data, needs_strengths(validation.metric)
    learnt, held_out = data.take(train), data.take(test)
    preparation = learner.preparation(learnt)
    learnt = replace(learnt, X=preparation.transform(learnt.X), labels=None)
    X = PreparedRows(preparation.transform(held_out.X))
    found = []
    for done, order in enumerate(orders):
        progress.report("Permutations", done / len(orders))
        y = None if data.y is None else data.y[order[train]]
        with progress.listening(None):
            model = learner.fit_prepared(replace(learnt, y=y), preparation, Notes())
        rows = model.prepare(held_out.X, Tally()) if model.selection else X
        predictions = validation.predict(model, rows, test, number, with_strengths)
        found.append(replace(predictions, truth=validation.truth.truth[order[test]]))
    return found
