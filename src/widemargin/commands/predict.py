"""`predict`: apply a model to data, a few megabytes at a time."""

import sys
from codecs import getwriter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin import progress
from widemargin.commands.inputs import about, is_path, model_from, rows_for_model
from widemargin.io import Dataset, Layout
from widemargin.io.atomic import check_outputs, naming, replacing_slowly
from widemargin.io.spelling import as_text
from widemargin.model import Model, PreparedRows
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.options.catalogue import PredictOptions
from widemargin.options.declaration import with_options
from widemargin.preparation.columns import cells_of
from widemargin.preparation.mismatch import Mismatch
from widemargin.preparation.tally import Tally
from widemargin.results.prediction import Prediction
from widemargin.results.summary import cutoff_in_words, is_weighted
from widemargin.targets.scores import Batches
from widemargin.text import counted, delimited, listed, option, printable, separator_for

_BY_ROW = "predictions", "probabilities", "origins", "intervals", "sets", "unfamiliar", "kept"
_MOST_ROWS_LISTED = 10


@with_options
def predict(model: Any, X: Any, y: Any = None, **keywords: Unpack[PredictOptions]) -> Prediction:
    """Apply a model to data, and score it on any labels there, as `widemargin predict` does.

    With an `output`, a file may be larger than memory. Units and a log's pace are converted to
    training's. Data that does not mean what the training data meant is refused, unless `force`.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y
        The data, as for `train`. It need not have labels, and is shaped as the training data was.
        It may be one record, as a dict or a Series, or a list of dicts. A string is a path.
    {options}

    Returns
    -------
    Prediction
        The `predictions` and `probabilities`, their `scores` if there are labels, and `notes`.

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array(['setosa', 'versicolor', 'virginica'], dtype=object), 0.97)
    """
    options = Options.of(PredictOptions, keywords)
    output = options.output
    separator = separator_for(output) if is_path(output) else None
    check_outputs(filter(is_path, [output]), inputs=filter(is_path, [model, X, options.labels]))
    model = model_from(model)
    if options.probability and not model.predict_proba:
        wanted = option("probability", True)
        raise ValueError(f"this model has no probabilities: train a classifier with {wanted}")
    if options.interval is not None:
        model.margin(options.interval)  # refused before anything is read or written

    notes, tally, remarks = Notes.aloud(), Tally(), _Remarks()
    kept: list[Prediction] = []
    mismatch = model.mismatch() if model.familiar else None

    def batches(writer: _Writer | None) -> Batches:
        """Answers are held back for as long as the rows so far would be refused."""
        held: list[tuple[Layout, Prediction]] = []
        chunks = rows_for_model(
            model, X, y, options, model.layout, options.keep, in_chunks=True, force=options.force
        )
        for chunk in chunks:
            notes.add(*chunk.notes)
            with about(X):
                prepared = model.encode(chunk.X, tally)
                part = _predicted(model, chunk, prepared, options)
                if mismatch:
                    _count(mismatch, model, prepared, np.asarray(part.unfamiliar))
            held.append((chunk.layout, part))
            if options.force or not (mismatch and mismatch.cause):
                for layout, each in held:
                    if writer:
                        writer.write(layout, each)
                    else:
                        kept.append(each)
                held.clear()
            remarks.count(model, part)
            yield chunk, np.asarray(part.predictions)
        if mismatch and (cause := mismatch.cause):
            fault = f"the data does not match the training data: {cause}"
            if held:
                with about(X):
                    raise ValueError(f"{fault}. {option('force', True)} answers all the same")
            notes.add(fault)

    with _opened(output) as stream, progress.shown_in_a_notebook():
        scores = model.target.scores(batches(stream and _Writer(stream, separator, model, options)))
    notes.add(*tally.notes(), *remarks.notes(model), *_notes_on_sets(model, options.interval))
    by_row = {name: _joined([getattr(part, name) for part in kept]) for name in _BY_ROW}
    return Prediction(scores=scores, notes=notes.sentences, target=model.target, **by_row)


def _predicted(model: Model, chunk: Dataset, X: PreparedRows, options: Options) -> Prediction:
    level, device = options.interval, options.device
    kept = {name: cells_of(chunk, name) for name in options.keep}
    predicted = model.predict(X, device=device)
    intervals = sets = None
    if level is not None and model.target.region == "interval":
        margin = model.margin(level)
        intervals = np.stack([predicted - margin, predicted + margin], -1)
    elif level is not None:
        sets = model.predict_set(X, level, device=device)
    return Prediction(
        predictions=predicted,
        probabilities=model.predict_proba(X, device=device) if options.probability else None,
        scores=None,
        notes=[],
        origins=chunk.origins,
        intervals=intervals,
        sets=sets,
        unfamiliar=model.is_unfamiliar(X) if model.familiar else None,
        kept=pd.DataFrame(kept) if kept else None,
    )


def _count(mismatch: Mismatch, model: Model, X: PreparedRows, unfamiliar: np.ndarray) -> None:
    """A row that is only later than training's rows is what a forecast is for."""
    watch, states = mismatch.watch, None
    if watch and not sparse.issparse(X.given):
        states = watch.states(X.given)
        if watch.times and unfamiliar.any():
            unfamiliar = unfamiliar & model.is_unfamiliar(watch.without_times(X.given))
    mismatch.add(len(unfamiliar), states, int(unfamiliar.sum()))


def _notes_on_sets(model: Model, level: float | None) -> Iterator[str]:
    if level is None or model.target.region != "set":
        return
    names = model.spelled(model.classes_)
    unbounded = names[np.isposinf(model.class_margins(level)).reshape(len(names), -1).any(axis=1)]
    if len(unbounded):
        yield (
            f"in every set, as too few of their rows were held out for a level of {level:g}: "
            f"{listed(unbounded)}"
        )


def _joined(parts: list[Any]) -> Any:
    if not parts or parts[0] is None:
        return None
    is_table = isinstance(parts[0], pd.DataFrame)
    return pd.concat(parts, ignore_index=True) if is_table else np.concatenate(parts)


@contextmanager
def _opened(output: Any) -> Iterator[Any]:
    """A text stream, or None for no output."""
    if is_path(output):
        with replacing_slowly(output) as file:
            yield getwriter("utf-8")(file)
    else:
        yield output


class _Writer:
    """Writes one prediction a line; or where there is more to say, a table with a header."""

    def __init__(self, stream: Any, separator: str | None, model: Model, options: Options) -> None:
        self.stream, self.model, self.keep = stream, model, options.keep
        self.marks_unfamiliar = options.interval is not None or bool(options.keep)
        has_windows = bool(model.layout and model.layout.windows)
        self.needs_header = options.probability or self.marks_unfamiliar or has_windows
        self.needs_header |= bool(model.target.names)
        self.separator = separator or ("," if self.needs_header else None)

    def write(self, layout: Layout, part: Prediction) -> None:
        headings, columns = zip(*self._columns(layout, part), strict=True)
        rows = list(zip(*columns, strict=True))
        if self.needs_header:
            rows.insert(0, headings)
            self.needs_header = False
        if self.separator:
            text = delimited(rows, self.separator)
        else:
            text = "".join(f"{printable(cell)}\n" for [cell] in rows)
        with naming("stdout") if self.stream is sys.stdout else nullcontext():
            print(text, end="", file=self.stream, flush=True)

    def _columns(self, layout: Layout, part: Prediction) -> Iterator[tuple[str, Iterable[str]]]:
        target, windows = self.model.target, layout.windows
        if windows and part.origins is not None:
            for heading, role in (str(windows.group), "group"), ("start", "start"):
                if role in part.origins and heading not in self.keep:
                    yield heading, as_text(part.origins[role])
        if part.kept is not None:
            yield from part.kept.items()
        answers = np.asarray(part.predictions)
        for heading, cells in target.columns(
            answers, part.intervals, part.sets, part.probabilities
        ):
            is_taken = heading in self.keep and heading in target.names
            yield f"{heading} prediction" if is_taken else heading, cells
        if self.marks_unfamiliar and part.unfamiliar is not None:
            yield "unfamiliar", np.where(part.unfamiliar, "yes", "no").tolist()


@dataclass
class _Remarks:
    """What the user should hear about the rows so far."""

    rows: int = 0
    unfamiliar: int = 0
    first_unfamiliar: list[int] = field(default_factory=list)
    not_likeliest: int = 0

    def count(self, model: Model, part: Prediction) -> None:
        if part.unfamiliar is not None:
            numbers = self.rows + 1 + np.flatnonzero(part.unfamiliar)
            self.unfamiliar += len(numbers)
            room = _MOST_ROWS_LISTED - len(self.first_unfamiliar)
            self.first_unfamiliar += numbers[:room].tolist()
        if part.probabilities is not None and model.target.has_classes:
            likeliest = model.classes_[part.probabilities.argmax(axis=1)]
            self.not_likeliest += int(np.sum(likeliest != part.predictions))
        self.rows += len(np.asarray(part.predictions))

    def notes(self, model: Model) -> Iterator[str]:
        cutoff = model.cutoff and cutoff_in_words(model)
        if self.not_likeliest:
            by_votes = "labels come from the signs of the decision values, with any class weights"
            cause = f"the cut-off is {cutoff}" if cutoff else by_votes
            rows = counted(self.not_likeliest, "row")
            yield f"in {rows} the label is not the likeliest class: {cause}"
        elif model.cutoff and (model.cutoff.rule or is_weighted(model)):
            yield f"the cut-off is {cutoff}"
        if self.unfamiliar:
            which = listed(self.first_unfamiliar, _MOST_ROWS_LISTED)
            if self.unfamiliar > _MOST_ROWS_LISTED:
                which += ", …"
            noun = "row" if self.unfamiliar == 1 else "rows"
            yield (
                f"unlike any training row, and so not to be trusted: {self.unfamiliar:,} of "
                f"{counted(self.rows, 'row')} ({noun} {which})"
            )
