"""`widemargin evaluate`. No file is replaced until all else has succeeded."""

from contextlib import ExitStack
from typing import Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.options.catalogue import EvaluateOptions
from widemargin.text import separator_for


@flags.with_flags(EvaluateOptions)
def evaluate(
    files: flags.Files,
    no_scale: flags.NoScale = False,
    report: flags.Report = None,
    json: flags.Json = False,
    **keywords: Any,
) -> None:
    """Score all that train does, on rows that it never saw."""
    from widemargin.io.atomic import check_outputs, replacing

    predictions = keywords.pop("predictions")
    separator = separator_for(predictions) if predictions else None
    check_outputs([predictions, report], inputs=[*files, keywords["test"], keywords["labels"]])
    with terminal.progress():
        result = widemargin.evaluate(flags.as_one(files), **flags.scaled(keywords, no_scale))
        if report:
            from widemargin.report.pages import evaluation_page

            page = evaluation_page(result)
    with ExitStack() as drafts:
        if predictions:
            drafts.enter_context(replacing(predictions)).write(result.to_csv(separator).encode())
        if report:
            drafts.enter_context(replacing(report)).write(page)
        terminal.result(terminal.json_text(result.to_dict()) if json else str(result))
