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
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from widemargin.exchange.files import as_model, load_model
from widemargin.io import Dataset, read_chunks
from widemargin.io.atomic import check_outputs, naming, replacing_slowly
from widemargin.preparation import Model
from widemargin.preparation.categories import as_text
from widemargin.preparation.notes import Tally
from widemargin.text import Notes, option, printable
from widemargin.workflow.inputs import about, as_dataset, is_path, is_raw, with_labels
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
    origins: pd.DataFrame | None = None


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
    encoding: str | None = None,
    header: bool | str | None = None,
    transpose: bool = False,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    device: str | None = None,
) -> Prediction:
    """Apply a model to data, and score it on any labels there, as `widemargin predict` does.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y, target, format, date_order, encoding, header, transpose, labels, window, step, time
        The data, as for `train`. It need not have labels, and is shaped as the training data was.
    output : path or text stream, optional
        Write the predictions here and keep none, so that a file may be larger than memory.
    probability : bool
        Give each class's probability too.

    Returns
    -------
    Prediction
        The `predictions` and `probabilities`, their `scores` if there are labels, and `notes`.
        `origins` has each sample's name, or each window's start, as for a `Dataset`.
    device : str, optional
        A GPU to predict on, as PyTorch names it: "cuda".

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array([0, 1, 2]), 0.97)
    """
    options = Options.among(locals())
    suffix = Path(output).suffix.lower() if is_path(output) else ""
    if suffix in (".xlsx", ".xls", ".parquet", ".gz"):
        raise ValueError(f"predictions are text: name a .csv or .txt file, not {output}")
    check_outputs(filter(is_path, [output]), inputs=filter(is_path, [model, X, labels]))
    if not (is_path(model) or isinstance(model, Model)):
        check_is_fitted(model)
    model, notes, tally = load_model(model) if is_path(model) else as_model(model), Notes(), Tally()
    if probability and not hasattr(model.estimator, "predict_proba"):
        wanted = option("probability", True)
        raise ValueError(f"this model has no probabilities: train a classifier with {wanted}")
    if (is_path(X) and y is None) or is_raw(X, options, model.layout):
        table, column = with_labels(X, y, target)
        chunks = read_chunks(table, target=column, like=model.layout, **options.reading)
    else:
        chunks = iter([as_dataset(X, y, target, model.layout)])
    is_table = probability or bool(model.layout and model.layout.windows)
    separator = _SPREADSHEET_SEPARATORS.get(suffix, "," if is_table else None)
    kept: list[tuple[Any, Any, Any]] = []

    def batches(stream: Any) -> Batches:
        for count, chunk in enumerate(chunks):
            notes.add(*chunk.notes)
            with about(X):
                predicted = model.predict(chunk.X, tally, device)
                shares = model.predict_proba(chunk.X, Tally(), device) if probability else None
            if stream:
                places = _places(chunk)
                if is_table and not count:
                    classes = model.spelled(model.classes_) if probability else []
                    _write([[*places, "prediction", *classes]], stream, separator)
                _write(_rows(model, places, predicted, shares), stream, separator)
            else:
                kept.append((predicted, shares, chunk.origins))
            yield chunk, predicted

    with replacing_slowly(output) if is_path(output) else nullcontext() as file:
        scores = scores_of(model, batches(getwriter("utf-8")(file) if file else output))
    notes.add(*tally.notes())
    if not kept:
        return Prediction(None, None, scores, list(notes))
    predicted, shares, origins = zip(*kept, strict=True)
    probabilities = np.vstack(shares) if probability else None
    places = None if origins[0] is None else pd.concat(origins, ignore_index=True)
    return Prediction(np.concatenate(predicted), probabilities, scores, list(notes), places)


def _places(data: Dataset) -> dict[str, Any]:
    """The columns that say which window a prediction is for."""
    if not (windows := data.layout.windows):
        return {}
    group = {str(windows.group): data.origins["group"]} if "group" in data.origins else {}
    return {name: as_text(v) for name, v in (group | {"start": data.origins["start"]}).items()}


def _rows(
    model: Model, places: dict[str, Any], predicted: np.ndarray, shares: np.ndarray | None
) -> Rows:
    spelled: Any = model.spelled if model.task != "regression" else lambda y: map(repr, y.tolist())
    columns = [] if shares is None else [map("{:.6g}".format, p) for p in shares.T.tolist()]
    return zip(*places.values(), spelled(predicted), *columns, strict=True)


def _write(rows: Rows, stream: Any, separator: str | None) -> None:
    text = StringIO()
    if separator is None:
        text.writelines(f"{printable(cell)}\n" for [cell] in rows)
    else:  # An apostrophe keeps a spreadsheet from running a label as a formula.
        cells = ([_FORMULA.sub("'", printable(cell)) for cell in row] for row in rows)
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(cells)
    with naming("stdout") if stream is sys.stdout else nullcontext():
        print(text.getvalue(), end="", file=stream, flush=True)
