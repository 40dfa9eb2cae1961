"""`widemargin explain`."""

from typing import Annotated, Any

import widemargin
from widemargin.cli import options, terminal
from widemargin.cli.options import Text, flag
from widemargin.text import table

_ROWS_SHOWN = 30


def explain(
    model: options.ModelFile,
    data: options.Data,
    groups: options.Groups = None,
    refit: Annotated[
        bool | None,
        flag("--refit/--no-refit", "Fit again on folds of DATA. The default for training rows."),
    ] = None,
    target: Annotated[
        Text, flag("--target NAME|POSITION", "The labels' column, if not as in training.")
    ] = None,
    format: options.Format = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    transpose: options.Transpose = False,
    labels: options.Labels = None,
    window: options.Window = None,
    step: options.Step = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Rank the columns, bands or stretches of time by what they add on held-out rows."""
    keywords = options.keywords(locals(), "model", "data", "report", "json")

    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([report], inputs=[model, data, labels])
    with terminal.progress():
        ranking = widemargin.explain(model, data, **keywords)
    rows = ranking.to_dict("records")
    described = ranking.attrs | {"ranking": rows}
    terminal.result(terminal.json_text(described) if json else _text(rows, ranking.attrs))
    if report:
        from widemargin.report.pages import explanation_page

        with replacing(report) as file:
            file.write(explanation_page(ranking))


def _text(rows: list[dict[str, Any]], about: dict[str, Any]) -> str:
    from widemargin.text import listed

    metric = "R²" if about["metric"] == "r2" else "the Brier skill score"
    in_sets = any(row.get("correlated") for row in rows[:_ROWS_SHOWN])
    lines = [["", "importance", "spread", *["alone", "shuffled with"] * in_sets]]
    for row in rows[:_ROWS_SHOWN]:
        lines.append([row["name"], f"{row['importance']:z.4f}", f"{row['spread']:.4f}"])
        if row.get("correlated"):
            lines[-1] += [f"{row['alone']:z.4f}", listed(row["correlated"], 3)]
        elif in_sets:
            lines[-1] += ["", ""]
    more = len(rows) - _ROWS_SHOWN
    return (
        f"How far shuffling lowers {metric}, from {about['score']:.4f} on "
        f"{about['n_samples']:,} held-out rows\n\n{table(lines, range(1, 4))}"
        + f"\n\nand {more:,} more, which --json lists"
        * (more > 0)
    )
