"""`widemargin train`. No file is replaced until all else has succeeded."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.deadline import Deadline
from widemargin.options.catalogue import TrainOptions
from widemargin.text import printable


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
        if json:
            terminal.result(terminal.json_text(result.to_dict()))
        else:
            rows = [keywords["test"]] if keywords["test"] else files
            ending = _what_next(output, rows, keywords["format"])
            terminal.result(f"{result.to_text(saved)}\n\n{ending}")


def _what_next(output: Path | None, files: list[str], format: str | None) -> str:
    if output:
        paths = [f"./{path}" if path.startswith("-") else path for path in (str(output), *files)]
        words = [*paths, "--format", format] if format else paths
        return (
            f"The model is saved as {printable(output)}. To predict, give new rows in place of "
            f"these:\n  {_command_line('predict', *words)}"
        )
    names = (f"my{number or ''}.model" for number in count())
    unused = next(name for name in names if not os.path.lexists(name))
    words = terminal.arguments.get()
    given = words[words.index("train") + 1 :]
    return f"The model was not saved. To keep it:\n  {_command_line('train', '-o', unused, *given)}"


def _command_line(*words: str) -> str:
    """Quoted, so that it can be pasted into the user's shell."""
    program = ["widemargin"]
    if not shutil.which("widemargin"):  # as in a virtual environment that is not activated
        is_script = Path(sys.argv[0]).stem == "widemargin"
        program = [sys.argv[0]] if is_script else [sys.executable, "-m", "widemargin"]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return printable(join([*program, *words]))
