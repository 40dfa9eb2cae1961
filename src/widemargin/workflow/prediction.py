"""`predict`: apply a model to data, a few megabytes at a time."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from widemargin.exchange.files import as_model, load_model
from widemargin.io import read_chunks
from widemargin.io.atomic import check_outputs, naming, replacing
from widemargin.preparation import Model
from widemargin.preparation.notes import Tally
from widemargin.text import Notes, option, printable
from widemargin.workflow.inputs import about, as_dataset, is_path
from widemargin.workflow.scores import Batches, Scores, scores_of

Rows = Iterable[Iterable[str]]

_SPREADSHEET_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"^(?![+-][\d.]+([eE][+-]?\d+)?$)(?=[=+\-@\t\r])")


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` found.

    Attributes
    ----------
    predictions, probabilities : as from the model's methods. None if not asked for, or written out.
    scores, notes : against the data's labels, if it has any; what was filled in or passed over
    """

    predictions: np.ndarray | None
    probabilities: np.ndarray | None
    scores: Scores | None
    notes: list[str]


def predict(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    output: Any = None,
    probability: bool = False,
    target: str | int | None = None,
    format: str | None = None,
    date_order: str | None = None,
) -> Prediction:
    """Apply a model to data, and score it on any labels there, as `widemargin predict` does.

    Parameters
    ----------
    model : a `Model`, a fitted estimator, or the path of a model file
    X, y, target, format, date_order : the data, as for `train`. It need not have labels.
    output : a path or text stream to write to. Nothing is then kept, so a file may be of any size.
    probability : give each class's probability too

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array([0, 1, 2]), 0.97)
    """
    if is_path(output):
        if Path(output).suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz"):
            raise ValueError(f"predictions are text: name a .csv or .txt file, not {output}")
        check_outputs([output], inputs=filter(is_path, [model, X]))
    model, notes, tally = load_model(model) if is_path(model) else as_model(model), Notes(), Tally()
    if probability and not hasattr(model.estimator, "predict_proba"):
        wanted = option("probability", True)
        raise ValueError(f"this model has no probabilities: train a classifier with {wanted}")
    chunks: Iterable[Any]
    if is_path(X) and y is None:
        chunks = read_chunks(
            X, target=target, format=format, like=model.layout, date_order=date_order
        )
    else:
        chunks = [as_dataset(X, y, target, model.layout)]
    kept: list[list[np.ndarray]] = []

    def batches(keep: Callable[[list[np.ndarray]], None]) -> Batches:
        for chunk in chunks:
            notes.add(*chunk.notes)
            with about(X):
                values = [model.predict(chunk.X, tally)]
                values += [model.predict_proba(chunk.X, Tally())] if probability else []
            keep(values)
            yield chunk, values[0]

    with (
        nullcontext(kept.append) if output is None else _writer(model, output, probability) as keep
    ):
        scores = scores_of(model, batches(keep))
    notes.add(*tally.notes())
    predictions, probabilities, *_ = *map(np.concatenate, zip(*kept, strict=True)), None, None
    return Prediction(predictions, probabilities, scores, list(notes))


@contextmanager
def _writer(model: Model, output: Any, probability: bool) -> Iterator[Callable[[Any], None]]:
    """Writes predictions, and any probabilities beside them under a header."""
    suffix = Path(output).suffix.lower() if is_path(output) else ""
    separator = _SPREADSHEET_SEPARATORS.get(suffix, "," if probability else None)
    spelled = (lambda y: map(repr, y.tolist())) if model.task == "regression" else model.spelled
    with replacing(output) if is_path(output) else nullcontext() as file:

        def write(rows: Rows) -> None:
            if file:
                file.write(_text(rows, separator).encode())
            else:
                with naming(getattr(output, "name", "the output")):
                    print(_text(rows, separator), end="", file=output, flush=True)

        def write_values(values: list[np.ndarray]) -> None:
            shares = [map("{:.6g}".format, p) for table in values[1:] for p in table.T.tolist()]
            write(zip(spelled(values[0]), *shares, strict=True))

        if probability:
            write([["prediction", *spelled(model.classes_)]])
        yield write_values


def _text(rows: Rows, separator: str | None) -> str:
    if separator is None:
        return "".join(f"{printable(cell)}\n" for [cell] in rows)
    writer = csv.writer(text := StringIO(), delimiter=separator, lineterminator="\n")
    # An apostrophe keeps a spreadsheet from running a label as a formula.
    writer.writerows([_FORMULA.sub("'", printable(cell)) for cell in row] for row in rows)
    return text.getvalue()
