"""`predict`: apply a model to data, a few megabytes at a time."""

import csv
import re
import sys
from codecs import getwriter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from widemargin.exchange.files import as_model, load_model
from widemargin.io import read_chunks
from widemargin.io.atomic import check_outputs, naming, replacing_slowly
from widemargin.preparation import Model
from widemargin.preparation.notes import Tally
from widemargin.text import Notes, option, printable
from widemargin.workflow.inputs import about, as_dataset, is_path
from widemargin.workflow.options import Options
from widemargin.workflow.scores import Batches, Scores, scores_of

Rows = Iterable[Iterable[str]]

_SPREADSHEET_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"^(?![+-][\d.]+([eE][+-]?\d+)?$)(?=[=+\-@\t\r])")


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` found. `predictions` and `probabilities` are None if they were written out."""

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
    device: str | None = None,
) -> Prediction:
    """Apply a model to data, and score it on any labels there, as `widemargin predict` does.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y, target, format, date_order
        The data, as for `train`. It need not have labels.
    output : path or text stream, optional
        Write the predictions here and keep none, so that a file may be larger than memory.
    probability : bool
        Give each class's probability too.

    Returns
    -------
    Prediction
        The `predictions` and `probabilities`, their `scores` if there are labels, and `notes`.
    device : str, optional
        A GPU to predict on, as PyTorch names it: "cuda".

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array([0, 1, 2]), 0.97)
    """
    reading = Options.among(locals()).reading
    suffix = Path(output).suffix.lower() if is_path(output) else ""
    if suffix in (".xlsx", ".xls", ".parquet", ".gz"):
        raise ValueError(f"predictions are text: name a .csv or .txt file, not {output}")
    check_outputs(filter(is_path, [output]), inputs=filter(is_path, [model, X]))
    if not (is_path(model) or isinstance(model, Model)):
        check_is_fitted(model)
    model, notes, tally = load_model(model) if is_path(model) else as_model(model), Notes(), Tally()
    if probability and not hasattr(model.estimator, "predict_proba"):
        wanted = option("probability", True)
        raise ValueError(f"this model has no probabilities: train a classifier with {wanted}")
    if is_path(X) and y is None:
        chunks = read_chunks(X, target=target, like=model.layout, **reading)
    else:
        chunks = iter([as_dataset(X, y, target, model.layout)])
    separator = _SPREADSHEET_SEPARATORS.get(suffix, "," if probability else None)
    kept: list[tuple[Any, Any]] = []

    def batches(stream: Any) -> Batches:
        if stream and probability:
            _write([["prediction", *model.spelled(model.classes_)]], stream, separator)
        for chunk in chunks:
            notes.add(*chunk.notes)
            with about(X):
                predicted = model.predict(chunk.X, tally, device)
                shares = model.predict_proba(chunk.X, Tally(), device) if probability else None
            if stream:
                _write(_rows(model, predicted, shares), stream, separator)
            else:
                kept.append((predicted, shares))
            yield chunk, predicted

    with replacing_slowly(output) if is_path(output) else nullcontext() as file:
        scores = scores_of(model, batches(getwriter("utf-8")(file) if file else output))
    notes.add(*tally.notes())
    predictions = np.concatenate([predicted for predicted, _ in kept]) if kept else None
    probabilities = np.vstack([shares for _, shares in kept]) if kept and probability else None
    return Prediction(predictions, probabilities, scores, list(notes))


def _rows(model: Model, predicted: np.ndarray, shares: np.ndarray | None) -> Rows:
    spelled: Any = model.spelled if model.task != "regression" else lambda y: map(repr, y.tolist())
    columns = [] if shares is None else [map("{:.6g}".format, p) for p in shares.T.tolist()]
    return zip(spelled(predicted), *columns, strict=True)


def _write(rows: Rows, stream: Any, separator: str | None) -> None:
    text = StringIO()
    if separator is None:
        text.writelines(f"{printable(cell)}\n" for [cell] in rows)
    else:  # An apostrophe keeps a spreadsheet from running a label as a formula.
        cells = ([_FORMULA.sub("'", printable(cell)) for cell in row] for row in rows)
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(cells)
    with naming("stdout") if stream is sys.stdout else nullcontext():
        print(text.getvalue(), end="", file=stream, flush=True)
