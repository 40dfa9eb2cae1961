"""`widemargin explain`."""

from typing import Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.options.catalogue import ExplainOptions
from widemargin.text import listed, table

_ROWS_SHOWN = 30


@flags.with_flags(ExplainOptions)
def explain(
    model: flags.ModelFile,
    files: flags.Files,
    report: flags.Report = None,
    json: flags.Json = False,
    **keywords: Any,
) -> None:
    """Rank the columns, words, bands or stretches of time by what they add on held-out rows."""
    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([report], inputs=[model, *files, keywords["labels"]])
    with terminal.progress():
        ranking = widemargin.explain(model, flags.as_one(files), **keywords)
    rows = ranking.to_dict("records")
    described = ranking.attrs | {"ranking": rows}
    terminal.result(terminal.json_text(described) if json else _text(rows, ranking.attrs))
    if report:
        from widemargin.report.pages import explanation_page

        with replacing(report) as file:
            file.write(explanation_page(ranking))


def _text(rows: list[dict[str, Any]], about: dict[str, Any]) -> str:
    lines = [["", "importance", "spread", "alone", "shuffled with"]]
    for row in rows[:_ROWS_SHOWN]:
        others = row.get("correlated")
        in_set = [f"{row['alone']:z.4f}", listed(others, 3)] if others else ["", ""]
        lines.append([row["name"], f"{row['importance']:z.4f}", f"{row['spread']:.4f}", *in_set])
    if not any(line[-1] for line in lines[1:]):
        lines = [line[:3] for line in lines]

    if "towards" in rows[0]:
        towards = ["" if row["towards"] is None else row["towards"] for row in rows]
        lines = [[*line, cell] for line, cell in zip(lines, ["towards", *towards], strict=False)]
    if "by_target" in rows[0]:
        most = ["most for", *(_most_for(row["by_target"]) for row in rows)]
        lines = [[*line, cell] for line, cell in zip(lines, most, strict=False)]
    right = [at for at, title in enumerate(lines[0]) if title in ("importance", "spread", "alone")]

    metric = "R²" if about["metric"] == "r2" else "the Brier skill score"
    paragraphs = [
        f"How far shuffling lowers {metric}, from {about['score']:.4f} on "
        f"{about['n_samples']:,} held-out rows",
        table(lines, right),
    ]
    if len(rows) > _ROWS_SHOWN:
        paragraphs.append(f"and {len(rows) - _ROWS_SHOWN:,} more, which --json lists")
    return "\n\n".join(paragraphs)


def _most_for(importances: dict[str, float]) -> str:
    """The targets that a column matters to at least a tenth as much as to any."""
    greatest = max([value for value in importances.values() if value > 0], default=1)
    names = [name for name, value in importances.items() if value > greatest / 10]
    return listed(sorted(names, key=lambda name: -importances[name]), 3)
