"""`widemargin compare`."""

from typing import Annotated

import widemargin
from widemargin.cli import options, terminal
from widemargin.cli.options import Text, flag

_KERNEL = (
    f"The SVM's, rbf by default: {options.KERNELS}. series adds the series SVM, as is the default "
    "for series formats; auto adds the learnt kernel."
)
_RIVALS = (
    "Run only these: neural_net, knn, bagging, random_forest, boosting, pls, series_svm, auto_svm; "
    "logistic and bayes_net for classes, ridge for a quantity."
)


def compare(
    data: options.Data,
    test: options.Test = None,
    target: options.Target = None,
    format: options.Format = None,
    task: Annotated[Text, flag("--task TASK", "classification or regression. Inferred.")] = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    transpose: options.Transpose = False,
    labels: options.Labels = None,
    window: options.Window = None,
    step: options.Step = None,
    time: options.Time = None,
    ignore: options.Ignore = None,
    channel: options.Channel = None,
    preprocess: options.Preprocess = None,
    range: options.Range = None,
    kernel: Annotated[Text, flag("--kernel KERNEL", _KERNEL)] = None,
    rivals: Annotated[Text, flag("--rivals NAME,...", _RIVALS)] = None,
    tune_rivals: Annotated[
        bool, flag("--tune-rivals", "Tune the rivals too, on the SVM's inner folds. Slow.")
    ] = False,
    metric: options.Score = None,
    positive: options.Positive = None,
    folds: options.OuterFolds = None,
    groups: options.Groups = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: Annotated[Text, flag("--scheduler ADDRESS", "Fit on this Dask cluster.")] = None,
    report: options.Report = None,
    json: options.Json = False,
    csv: Annotated[bool, flag("--csv", "Print the table as CSV.")] = False,
    markdown: Annotated[bool, flag("--markdown", "Print the table as Markdown.")] = False,
) -> None:
    """Compare a tuned kernel SVM with other methods."""
    keywords = options.keywords(locals(), "report", "json", "csv", "markdown")
    if json + csv + markdown > 1:
        raise ValueError("choose one of --json, --csv and --markdown")

    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([report], inputs=[data, test, labels])
    with terminal.progress():
        result = widemargin.compare(**keywords)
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
