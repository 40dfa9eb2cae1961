"""`widemargin evaluate`."""

from contextlib import ExitStack
from typing import Annotated, Any

import widemargin
from widemargin.cli import options, terminal
from widemargin.cli.options import File, Text, flag
from widemargin.cli.train import train, train_keywords
from widemargin.signatures import with_options_of

_FOLDS = "Outer folds: 10, or 5 over 1,000 rows. loo leaves out one group or row at a time."
_METRIC = "The scikit-learn scorer to tune for and report, such as roc_auc."


@with_options_of(train, but=["output"])
def evaluate(
    data: options.Data,
    *,
    metric: Annotated[Text, flag("--metric NAME", _METRIC)] = None,
    folds: Annotated[Text, flag("--folds N|loo", _FOLDS)] = None,
    permutations: Annotated[
        int | None, flag("--permutations N", "Shuffle the labels N times, for a p-value.", min=0)
    ] = None,
    predictions: Annotated[
        File, flag("--predictions FILE", "Write each row's held-out prediction, as CSV.")
    ] = None,
    report: options.Report = None,
    json: options.Json = False,
    **given: Any,
) -> None:
    """Score all that train does, on rows that it never saw."""
    count = int(folds) if folds and folds.isdecimal() else folds and folds.lower()
    own: dict[str, Any] = {"metric": metric, "folds": count, "permutations": permutations}

    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([predictions, report], inputs=[data, given["test"], given["labels"]])
    with terminal.progress(), ExitStack() as drafts:
        result = widemargin.evaluate(data, **train_keywords(given), **own)
        if predictions:
            drafts.enter_context(replacing(predictions)).write(result.to_csv().encode())
        terminal.result(terminal.json_text(result.to_dict()) if json else str(result))
