"""`widemargin compare`."""

from typing import Annotated, Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.options.catalogue import CompareOptions


@flags.with_flags(CompareOptions)
def compare(
    files: flags.Files,
    report: flags.Report = None,
    json: flags.Json = False,
    csv: Annotated[bool, flags.flag("--csv", "Print the table as CSV.")] = False,
    markdown: Annotated[bool, flags.flag("--markdown", "Print the table as Markdown.")] = False,
    **keywords: Any,
) -> None:
    """Compare a kernel SVM with other methods."""
    from widemargin.io.atomic import check_outputs, replacing

    if json + csv + markdown > 1:
        raise ValueError("choose one of --json, --csv and --markdown")
    check_outputs([report], inputs=[*files, keywords["test"], keywords["labels"]])
    with terminal.progress():
        result = widemargin.compare(flags.as_one(files), **keywords)
    if json:
        terminal.result(terminal.json_text(result.to_dict()))
    else:
        text = result.to_csv() if csv else result.to_markdown() if markdown else str(result)
        terminal.result("\n".join(map(terminal.printable, text.splitlines())))
    if report:
        from widemargin.report.pages import comparison_page

        with replacing(report) as file:
            file.write(comparison_page(result))
        terminal.note(f"wrote the report to {report}")
