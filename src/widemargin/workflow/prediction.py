"""`predict`: apply a model to data, a few megabytes at a time."""

import sys
from codecs import getwriter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from widemargin.exchange.files import as_model, load_model
from widemargin.io import Dataset, read_chunks
from widemargin.io.atomic import check_outputs, naming, replacing_slowly
from widemargin.io.spelling import as_text
from widemargin.preparation import Model
from widemargin.preparation.tally import Tally
from widemargin.text import Notes, counted, delimited, listed, option, printable, separator_for
from widemargin.workflow.carried import column_of, reading_also
from widemargin.workflow.cutoff import in_words
from widemargin.workflow.inputs import about, as_dataset, is_path, is_raw, with_labels
from widemargin.workflow.options import Options
from widemargin.workflow.scores import Batches, Scores, scores_of

Rows = Iterable[Iterable[str]]

_BY_ROW = "predictions", "probabilities", "origins", "intervals", "sets", "unfamiliar", "kept"
_BY_VOTES = "labels come from the signs of the decision values, with any class weights"
_LISTED = 10


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` found. What has an entry for each row is None if it was written out.

    Attributes
    ----------
    predictions, probabilities : for each row; the second has a column for each class
    scores, notes : the scores, if there are labels; what was filled in, and what is in doubt
    origins : each sample's name, or each window's start, as for a `Dataset`
    intervals, sets : for each row, its low and high end, or whether each class is in its set
    unfamiliar : whether each row is unlike every training row. None for an older model.
    kept : the columns of `keep`, as text
    """

    predictions: np.ndarray | None
    probabilities: np.ndarray | None
    scores: Scores | None
    notes: list[str]
    origins: pd.DataFrame | None = None
    intervals: np.ndarray | None = None
    sets: np.ndarray | None = None
    unfamiliar: np.ndarray | None = None
    kept: pd.DataFrame | None = None


def predict(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    output: Any = None,
    probability: bool = False,
    interval: float | None = None,
    keep: str | Sequence[str] | None = None,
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
    interval : float, optional
        Give an interval, or a set of classes, that holds the truth with this probability.
    keep : str or list of str, optional
        Columns of X, such as an identifier, to carry to the output.
    device : str, optional
        A GPU to predict on, as PyTorch names it: "cuda".

    Returns
    -------
    Prediction
        The `predictions` and `probabilities`, their `scores` if there are labels, and `notes`.

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array([0, 1, 2]), 0.97)
    """
    options = Options.among(locals())
    promised = separator_for(output) if is_path(output) else None
    check_outputs(filter(is_path, [output]), inputs=filter(is_path, [model, X, labels]))
    model, notes, tally = model_from(model), Notes(), Tally()
    if probability and not hasattr(model.estimator, "predict_proba"):
        wanted = option("probability", True)
        raise ValueError(f"this model has no probabilities: train a classifier with {wanted}")
    if interval is not None:
        model.margin(interval)  # refused before anything is read or written
    names = [str(name) for name in ([keep] if isinstance(keep, str | int) else keep or ())]
    in_full = interval is not None or bool(names)
    is_table = probability or in_full or bool(model.layout and model.layout.windows)
    separator = promised or ("," if is_table else None)
    parts: list[Prediction] = []
    doubts = _Doubts()

    def chunks() -> Iterator[Dataset]:
        if (is_path(X) and y is None) or is_raw(X, options, model.layout):
            table, column = with_labels(X, y, target)
            with reading_also(names, model, model.layout, options) as keywords:
                yield from read_chunks(table, target=column, **keywords, **options.reading)
        else:
            yield as_dataset(X, y, target, model.layout)

    def batches(stream: Any) -> Batches:
        for chunk in chunks():
            notes.add(*chunk.notes)
            with about(X):
                part = _predicted(model, chunk, names, probability, interval, tally, device)
            if stream:
                named = [*_places(chunk, names).items(), *_columns(model, part, in_full)]
                heads, columns = zip(*named, strict=True)
                header = [heads] if is_table and not doubts.rows else []
                _write(chain(header, zip(*columns, strict=True)), stream, separator)
            else:
                parts.append(part)
            doubts.count(model, part)
            yield chunk, np.asarray(part.predictions)

    with replacing_slowly(output) if is_path(output) else nullcontext() as file:
        scores = scores_of(model, batches(getwriter("utf-8")(file) if file else output))
    notes.add(*tally.notes(), *doubts.notes(model))
    joined = {name: _joined([getattr(part, name) for part in parts]) for name in _BY_ROW}
    return Prediction(scores=scores, notes=list(notes), **joined)


def model_from(source: Any) -> Model:
    """A model file, a Model or a fitted estimator, as a Model."""
    if is_path(source):
        return load_model(source)
    check_is_fitted(source)
    return as_model(source)


def _predicted(
    model: Model,
    chunk: Dataset,
    keep: list[str],
    probability: bool,
    level: float | None,
    tally: Tally,
    device: str | None,
) -> Prediction:
    kept = pd.DataFrame({name: column_of(chunk, name) for name in keep}) if keep else None
    X = chunk.X
    if keep and chunk.layout.header and model.layout.header and not chunk.is_series:
        X = pd.DataFrame(X, columns=chunk.feature_names, copy=False)  # to match by name
    predicted = model.predict(X, tally, device)
    shares = model.predict_proba(X, Tally(), device) if probability else None
    ends = sets = None
    if level is not None and model.task == "regression":
        ends = predicted[:, None] + np.array([-1, 1]) * model.margin(level)
    elif level is not None:
        sets = model.predict_set(X, level, Tally(), device)
    unfamiliar = model.is_unfamiliar(X) if model.familiar else None
    return Prediction(predicted, shares, None, [], chunk.origins, ends, sets, unfamiliar, kept)


def _places(data: Dataset, kept: list[str]) -> dict[str, Any]:
    """The columns that say which window a prediction is for."""
    if not (windows := data.layout.windows):
        return {}
    places = {str(windows.group): data.origins.get("group"), "start": data.origins["start"]}
    return {name: as_text(v) for name, v in places.items() if v is not None and name not in kept}


def _columns(model: Model, part: Prediction, in_full: bool) -> Iterator[tuple[str, Iterable[str]]]:
    """The heading and the cells of each column of the output."""
    if part.kept is not None:
        yield from part.kept.items()
    predicted = np.asarray(part.predictions)
    is_number = model.task == "regression"
    yield "prediction", map(repr, predicted.tolist()) if is_number else model.spelled(predicted)
    if part.intervals is not None:
        for head, ends in zip(("low", "high"), part.intervals.T.tolist(), strict=True):
            yield head, map(repr, ends)
    if part.sets is not None:
        classes = model.spelled(model.classes_)
        yield "set", ("|".join(classes[members]) for members in part.sets)
    if part.probabilities is not None:
        for head, shares in zip(model.spelled(model.classes_), part.probabilities.T, strict=True):
            yield head, map("{:.6g}".format, shares.tolist())
    if in_full and part.unfamiliar is not None:
        yield "unfamiliar", np.where(part.unfamiliar, "yes", "no").tolist()


@dataclass
class _Doubts:
    """What the user should hear about the rows so far."""

    rows: int = 0
    unfamiliar: int = 0
    first_unfamiliar: list[int] = field(default_factory=list)
    not_likeliest: int = 0

    def count(self, model: Model, part: Prediction) -> None:
        if part.unfamiliar is not None:
            numbers = self.rows + 1 + np.flatnonzero(part.unfamiliar)
            self.unfamiliar += len(numbers)
            self.first_unfamiliar = [*self.first_unfamiliar, *numbers[:_LISTED]][:_LISTED]
        if part.probabilities is not None:
            likeliest = model.classes_[part.probabilities.argmax(axis=1)]
            self.not_likeliest += int(np.sum(likeliest != part.predictions))
        self.rows += len(np.asarray(part.predictions))

    def notes(self, model: Model) -> Iterator[str]:
        cutoff = in_words(model) if model.task == "classification" else None
        if self.not_likeliest:
            cause = f"the cut-off is {cutoff}" if model.cutoff and cutoff else _BY_VOTES
            rows = counted(self.not_likeliest, "row")
            yield f"in {rows} the label is not the likeliest class: {cause}"
        elif cutoff and model.cutoff and (model.cutoff.rule or model.svm.class_weight):
            yield f"the cut-off is {cutoff}"
        if count := self.unfamiliar:
            which = listed(self.first_unfamiliar, _LISTED) + ", …" * (count > _LISTED)
            yield (
                f"unlike any training row, and so not to be trusted: {count:,} of "
                f"{counted(self.rows, 'row')} ({'row' if count == 1 else 'rows'} {which})"
            )


def _joined(parts: list[Any]) -> Any:
    if not parts or parts[0] is None:
        return None
    is_table = isinstance(parts[0], pd.DataFrame)
    return pd.concat(parts, ignore_index=True) if is_table else np.concatenate(parts)


def _write(rows: Rows, stream: Any, separator: str | None) -> None:
    text = delimited(rows, separator) if separator else "".join(f"{printable(x)}\n" for [x] in rows)
    with naming("stdout") if stream is sys.stdout else nullcontext():
        print(text, end="", file=stream, flush=True)
