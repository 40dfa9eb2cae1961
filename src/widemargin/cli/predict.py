"""`widemargin predict`: apply a saved model to a file, a few megabytes at a time."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from widemargin.cli import options, terminal

if TYPE_CHECKING:
    from widemargin.preparation import Model
    from widemargin.preparation.notes import Tally

Rows = Iterable[Sequence[str]]

_SPREADSHEET_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"(?![+-][\d.]+([eE][+-]?\d+)?$)[=+\-@\t\r]")


def predict(
    model_file: options.ModelFile,
    data: options.Data,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write to this file, not to stdout."),
    ] = None,
    probabilities: Annotated[
        bool,
        typer.Option("--probability", help="Add each class's probability: CSV with a header."),
    ] = False,
    target: Annotated[
        str | None,
        typer.Option(
            "--target", metavar="NAME|POSITION", help="The labels' column, if not as in training."
        ),
    ] = None,
    format: options.Format = None,
    date_order: options.DateOrder = None,
) -> None:
    """Print one prediction a line. Where DATA has labels, the scores go to stderr."""
    from widemargin.cli.inputs import about
    from widemargin.cli.outputs import check_outputs
    from widemargin.cli.scores import scores_for
    from widemargin.exchange.files import load_model
    from widemargin.io import read_chunks
    from widemargin.preparation.notes import Tally

    if output and output.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz"):
        raise ValueError(f"predictions are text: name a .csv or .txt file, not {output}")
    check_outputs([output], inputs=[model_file, data])
    model = load_model(model_file)
    if probabilities and not hasattr(model.estimator, "predict_proba"):
        raise ValueError("this model has no probabilities: train a classifier with --probability")

    tally, scores = Tally(), scores_for(model)
    with _row_writer(output, is_table=probabilities) as write:
        if probabilities:
            write([["prediction", *model.spelled(model.classes_)]])
        for chunk in read_chunks(
            data, target=target, format=format, like=model.layout, date_order=date_order
        ):
            terminal.note(*chunk.notes)
            with about(data):
                predicted = _predicted(model, chunk.X, tally, probabilities, write)
            if chunk.y is not None or model.task == "one-class":
                scores.add(chunk, predicted)
    terminal.note(*tally.notes())
    if scores.rows:
        facts = {name[0].upper() + name[1:]: value for name, value in scores.facts().items()}
        print(
            *filter(None, [terminal.facts_text(facts), scores.table()]), sep="\n\n", file=sys.stderr
        )


def _predicted(
    model: "Model", X: Any, tally: "Tally", probabilities: bool, write: Callable[[Rows], None]
) -> Any:
    predicted = model.predict(X, tally)
    regression = model.task == "regression"
    columns = [map(repr, predicted.tolist()) if regression else model.spelled(predicted)]
    if probabilities:
        columns += [map("{:.6g}".format, column) for column in model.predict_proba(X).T.tolist()]
    write(zip(*columns, strict=True))
    return predicted


@contextmanager
def _row_writer(path: Path | None, is_table: bool) -> Iterator[Callable[[Rows], None]]:
    from widemargin.io.atomic import replacing

    separator = _SPREADSHEET_SEPARATORS.get(path.suffix.lower()) if path else None
    separator = separator or ("," if is_table else None)
    if path is None:
        yield lambda rows: terminal.result(_text(rows, separator), end="")
    else:
        with replacing(path) as file:
            yield lambda rows: file.writelines([_text(rows, separator).encode()])


def _text(rows: Rows, separator: str | None) -> str:
    if separator is None:
        return "".join(f"{terminal.printable(cell)}\n" for [cell] in rows)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([_inert(terminal.printable(cell)) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
