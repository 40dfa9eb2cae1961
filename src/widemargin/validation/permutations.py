"""The scores that the same learner reaches when the labels have nothing to do with the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from widemargin import progress
from widemargin.engine.folds import Split, shuffled_by_group
from widemargin.model import PreparedRows
from widemargin.notes import Notes
from widemargin.preparation.tally import Tally
from widemargin.targets.metrics import needs_strengths, ranks_rows
from widemargin.validation.learner import Learner
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import Validation, spread

_BATCH = 20  # permutations that one task fits, on one preparation of its fold
_FEWEST_GROUPS_A_FOLD = 3


class Shuffle(NamedTuple):
    order: np.ndarray  # for each row, the row whose label it takes
    splits: Sequence[Split]


def permuted_scores(validation: Validation, predictions: Predictions, count: int) -> np.ndarray:
    """A test set's labels are shuffled against fixed predictions. Folds are all fitted again."""
    learner, metric, folds = validation.learner, validation.metric, len(validation.splits)
    shuffles = list(islice(_shuffles(validation, predictions), count))
    if validation.test:
        truths = (predictions.truth[shuffle.order] for shuffle in shuffles)
        return np.array([replace(predictions, truth=truth).score(metric) for truth in truths])

    tasks, size = [], _BATCH if shuffles[0].splits is validation.splits else 1
    for first in range(0, count, size):
        batch = [shuffle.order for shuffle in shuffles[first : first + size]]
        tasks += [(number, *split, batch) for number, split in enumerate(shuffles[first].splits)]
    if needs_strengths(metric):
        learner = learner.with_probabilities()
    answers = spread(partial(_predict_fold, validation), learner, tasks)

    by_shuffle: list[Sequence[Predictions]] = []
    for first in range(0, len(answers), folds):
        by_shuffle += zip(*answers[first : first + folds], strict=True)
    scores = []
    for shuffle, by_fold in zip(shuffles, by_shuffle, strict=True):
        if ranks_rows(metric):
            by_fold = _relabelled(validation, shuffle).levelled(learner, by_fold)
        scores.append(Predictions.joined(by_fold).score(metric))
    return np.array(scores)


def p_value(score: float, permuted: np.ndarray) -> float:
    """The share of labellings, the true one among them, that score at least as well."""
    return float(1 + np.sum(~(permuted < score - 1e-12 * abs(score)))) / (1 + len(permuted))


def _shuffles(validation: Validation, predictions: Predictions) -> Iterator[Shuffle]:
    """Without end, other ways in which the labels might as well have fallen.

    Stratified folds depend on the labels, and would be unbalanced for shuffled ones, whose scores
    would then be too low. So labels stay in their fold. Where that leaves them too little room, or
    groups of different sizes would upset the balance all the same, each shuffle gets its own folds.
    """
    learner, everything, folds = validation.learner, validation.truth, len(validation.splits)
    rng = np.random.default_rng(learner.options.seed)
    samples = learner.samples(validation.data)
    truth = everything.truth.astype(float) if everything.classes is None else everything.truth
    truth = truth[:, 0] if samples.is_joint else truth  # it only tells which groups are alike
    fold = np.full(len(truth), -1)  # of a row that is only learnt from
    fold[predictions.rows] = predictions.fold
    forward = everything.forward
    stratified = learner.target.has_classes and 0 < folds < samples.count_units() and not forward
    uneven = np.ptp(np.bincount(everything.units)) > 0
    refolds = stratified and (uneven or samples.count_units() < _FEWEST_GROUPS_A_FOLD * folds)
    blocks = fold if stratified and not refolds else everything.fold

    while True:
        if forward and everything.groups is None:
            order = _rotated(np.argsort(fold, kind="stable"), rng)
        else:
            order = shuffled_by_group(truth, everything.groups, blocks, rng)
        splits = validation.splits
        if refolds:
            splits = learner.splitter.split(samples._replace(y=samples.y[order]), folds)
        # The true labels gave every fold two classes to learn from, and so must these.
        if not learner.target.has_classes or all(np.ptp(truth[order[t]]) for t, _ in splits):
            yield Shuffle(order, splits)


def _rotated(in_time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order that shifts all labels alike along these rows, and so keeps their drift and runs."""
    order = np.empty_like(in_time)
    order[in_time] = np.roll(in_time, rng.integers(len(in_time)))
    return order


def _relabelled(validation: Validation, shuffle: Shuffle) -> Validation:
    data = replace(validation.data, y=np.asarray(validation.data.y)[shuffle.order], labels=None)
    return replace(validation, data=data, splits=shuffle.splits)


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
