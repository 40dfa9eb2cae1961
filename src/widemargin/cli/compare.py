"""`widemargin compare`: the kernel SVM against six other classifiers."""

from dataclasses import replace
from typing import Annotated

import typer

from widemargin.cli import options, terminal

Folds = Annotated[
    int | None,
    typer.Option(
        "--folds", metavar="N", min=2, help="Outer folds, without --test: 10, or 5 over 1,000 rows."
    ),
]
Groups = Annotated[
    str | None,
    typer.Option("--groups", metavar="COLUMN", help="Keep rows that share a value in one fold."),
]
Rivals = Annotated[
    str | None,
    typer.Option(
        "--rivals",
        metavar="NAME,...",
        help="Run only these of logistic, neural_net, bayes_net, knn, bagging, random_forest and "
        "series_svm.",
    ),
]
TuneRivals = Annotated[
    bool, typer.Option("--tune-rivals", help="Tune the rivals too, on the SVM's inner folds. Slow.")
]
Kernel = Annotated[
    str | None,
    typer.Option(
        "--kernel",
        metavar="KERNEL",
        help="The SVM's: rbf (the default), linear, poly, sigmoid, laplacian or exponential. "
        "series adds the series SVM, as is the default for series formats.",
    ),
]
Task = Annotated[
    str | None,
    typer.Option(
        "--task",
        metavar="classification",
        help="Take a target that looks like a quantity as classes.",
    ),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print the table as CSV.")]
Markdown = Annotated[bool, typer.Option("--markdown", help="Print the table as Markdown.")]


def compare(
    data: options.Data,
    test: options.Test = None,
    target: options.Target = None,
    format: options.Format = None,
    task: Task = None,
    date_order: options.DateOrder = None,
    ignore: options.Ignore = None,
    channel: options.Channel = None,
    kernel: Kernel = None,
    rivals: Rivals = None,
    tune_rivals: TuneRivals = False,
    folds: Folds = None,
    groups: Groups = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    report: options.Report = None,
    json: options.Json = False,
    csv: Csv = False,
    markdown: Markdown = False,
) -> None:
    """Compare a tuned kernel SVM with six other classifiers."""
    if json + csv + markdown > 1:
        raise ValueError("choose one of --json, --csv and --markdown")
    if task not in (None, "classification"):
        raise ValueError(
            f"compare ranks classifiers: --task can only be classification, not {task!r}"
        )

    from widemargin import comparison
    from widemargin.cli.inputs import column_name, groups_of, read_inputs
    from widemargin.cli.outputs import check_outputs
    from widemargin.io.atomic import replacing

    check_outputs([report], inputs=[data, test])
    inputs = read_inputs(
        data,
        test,
        target=target,
        format=format,
        task=task,
        date_order=date_order,
        ignore=ignore or (),
    )
    if inputs.task != "classification":
        raise ValueError(
            f"{data}: compare ranks classifiers, and the target is a quantity. Use `widemargin "
            "train` for regression, --target for another column, or --task classification if the "
            "values name classes"
        )
    train = replace(inputs.train, task="classification")
    group_of_row, left_out = groups_of(train, groups)
    left_out += [column_name(train.layout, name) for name in ignore or ()]

    with terminal.progress():
        result = comparison.compare(
            train,
            test=inputs.test,
            folds=folds,
            groups=group_of_row,
            rivals=None if rivals is None else rivals.lower().replace(",", " ").split(),
            tune_rivals=tune_rivals,
            kernel=kernel and kernel.lower(),
            channel=channel,
            ignore=left_out,
            n_jobs=jobs,
            random_state=seed,
        )
    said = {note.removeprefix("in the test data: ") for note in inputs.notes}
    notes = [note for note in result.notes if note not in said]
    terminal.note(*notes)
    result = replace(result, notes=inputs.notes + notes)

    if json:
        terminal.result(terminal.json_text(result.to_dict()))
    else:
        text = result.to_csv() if csv else result.to_markdown() if markdown else str(result)
        terminal.result("\n".join(map(terminal.printable, text.splitlines())))
    if report:
        from widemargin.report.pages import comparison_page

        page = comparison_page(result, train, inputs.test)
        with replacing(report) as file:
            file.write(page.encode(errors="replace"))  # a path in the command may not be UTF-8
        terminal.note(f"wrote the report to {report}")
