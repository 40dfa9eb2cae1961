"""`evaluate`: how well all that `train` does would do on rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd

from widemargin import progress
from widemargin.comparison.outcomes import needs_strengths
from widemargin.io import Dataset
from widemargin.io.atomic import check_outputs, write_text
from widemargin.signatures import with_options_of
from widemargin.text import Notes, listed, option, separator_for
from widemargin.workflow.answers import Fold, calibrating
from widemargin.workflow.findings import Evaluation, findings
from widemargin.workflow.inputs import is_path
from widemargin.workflow.intake import Intake
from widemargin.workflow.options import Options, checked, outer_folds
from widemargin.workflow.permutations import permuted_scores
from widemargin.workflow.training import train
from widemargin.workflow.validation import Validation


@with_options_of(train)
def evaluate(
    X: Any,
    y: Any = None,
    *,
    folds: int | str | None = None,
    permutations: int | None = None,
    predictions: Any = None,
    **options: Any,
) -> Evaluation:
    """Score all that `train` does on rows that it never saw, as `widemargin evaluate` does.

    Preparation, selection, the search and the threshold are repeated inside each outer fold.

    Parameters
    ----------
    X, y
        The data, as for `train`.
    folds : int or "loo", optional
        The outer folds: by default 10, or 5 for more than 1,000 rows. "loo" leaves out one group
        at a time, or one row if there are no groups.
    permutations : int, optional
        Do it all this many times more, with the labels shuffled among the groups, for a p-value.
    predictions : path, optional
        Write each row's held-out prediction to this CSV or TSV file.
    {options}
        As for `train`. `metric` is the score too, and `test` takes the place of the folds.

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
    settings, notes, test = Options.among(options), Notes(), options["test"]
    folds = outer_folds(folds)
    permutations = checked("permutations", permutations or 0)
    separator = predictions and separator_for(predictions)
    check_outputs([predictions], inputs=filter(is_path, [X, test, options["labels"]]))
    intake = Intake.of(X, y, options["groups"], options["sample_weight"], test, settings, notes)
    result = evaluated(intake, notes, folds, permutations)
    if predictions:
        write_text(predictions, result.to_csv(separator))
    return result


def evaluated(intake: Intake, notes: Notes, folds: Any = None, permutations: int = 0) -> Evaluation:
    """`evaluate`, on rows that have been taken in."""
    validation, options = Validation.of(intake, folds, notes), intake.options
    if options.task == "classification" and not intake.test:
        _require_two_groups_of_each_class(intake.data)
    if intake.data.weights is not None:
        notes.add("the rows' weights count in the fits, and not in the scores")
    metric = validation.metric
    if metric == "inliers" and (permutations or options.metric):
        asked = option("permutations" if permutations else "metric")
        raise ValueError(f"{asked} needs labels: 1 for an inlier, and else -1")

    with progress.part(0, share := 1 / (1 + permutations * (not intake.test))):
        fits = validation.run(calibrating(options), Fold.of)
    outcomes = validation.outcomes([fit.answers for fit in fits])
    validation.require_a_score(outcomes)
    permuted = np.empty(0)
    if permutations:
        with progress.part(share, 1):
            alike = calibrating(options) if needs_strengths(metric) else options
            permuted = permuted_scores(validation, alike, outcomes, metric, permutations)
    return findings(intake, validation, outcomes, fits, permuted, notes)


def _require_two_groups_of_each_class(data: Dataset) -> None:
    if data.groups is not None:
        groups = pd.Series(data.groups).groupby(data.y).nunique()
        if lone := groups.index[groups == 1].tolist():
            raise ValueError(
                f"a class that is in one group only is never both learnt and tested: "
                f"{listed(lone)}. Leave out its rows, or add groups that have it"
            )
