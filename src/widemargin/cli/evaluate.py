"""`widemargin evaluate`."""

from contextlib import ExitStack
from typing import Annotated, Any

import widemargin
from widemargin.cli import options, terminal
from widemargin.cli.options import File, flag
from widemargin.cli.train import train, train_keywords
from widemargin.signatures import with_options_of
from widemargin.text import separator_for


@with_options_of(train, but=["output"])
def evaluate(
    data: options.Data,
    *,
    metric: options.Score = None,
    folds: options.OuterFolds = None,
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
    own: dict[str, Any] = {"metric": metric, "folds": folds, "permutations": permutations}

    from widemargin.io.atomic import check_outputs, replacing

    separator = separator_for(predictions) if predictions else None
    check_outputs([predictions, report], inputs=[data, given["test"], given["labels"]])
    with terminal.progress():
        result = widemargin.evaluate(data, **train_keywords(given), **own)
        page = b""
        if report:
            from widemargin.report.pages import evaluation_page

            page = evaluation_page(result)
    with ExitStack() as drafts:
        if predictions:
            drafts.enter_context(replacing(predictions)).write(result.to_csv(separator).encode())
        if report:
            drafts.enter_context(replacing(report)).write(page)
        terminal.result(terminal.json_text(result.to_dict()) if json else str(result))
