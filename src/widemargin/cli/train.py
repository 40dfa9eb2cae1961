"""`widemargin train`. No file is replaced until all else has succeeded."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.deadline import Deadline
from widemargin.options.catalogue import TrainOptions


@flags.with_flags(TrainOptions)
def train(
    files: flags.Files,
    no_scale: flags.NoScale = False,
    output: Annotated[Path | None, flags.flag("-o --output MODEL", "Save the model.")] = None,
    report: flags.Report = None,
    json: flags.Json = False,
    **keywords: Any,
) -> None:
    """Train a model on a file, learning whatever is not fixed."""
    limit = keywords["time_limit"]
    deadline = Deadline.after(limit)
    from widemargin.exchange.overwriting import check_model_path
    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([output, report], inputs=[*files, keywords["test"], keywords["labels"]])
    if output:
        check_model_path(output)
    with terminal.progress():
        fit = widemargin.train  # whose import takes seconds, which count towards a limit
        if limit and limit > 0:
            keywords["time_limit"] = max(deadline.seconds_left, limit / 3)
        model = fit(flags.as_one(files), **flags.scaled(keywords, no_scale))
        if report:
            from widemargin.report.pages import training_page

            page = training_page(model)
    with ExitStack() as drafts:
        saved = {}
        if output:
            widemargin.save(model, drafts.enter_context(replacing(output)))
            saved["Model file"] = str(output)
        if report:
            drafts.enter_context(replacing(report)).write(page)
            saved["Report"] = str(report)
        result = model.training
        terminal.result(terminal.json_text(result.to_dict()) if json else result.to_text(saved))
