"""Several labels, each of which a row has or lacks: in a column each, or as tags in one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, meaning, value_positions, variants
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.targets import tags
from widemargin.targets.base import Cells, Target, check_labels, labelled, named
from widemargin.targets.classes import Classes, as_classes
from widemargin.targets.metrics import shown, title_of
from widemargin.targets.positive import meant_as_positive
from widemargin.targets.scores import Batches, Scores
from widemargin.targets.several import Several, check_count, complete
from widemargin.text import counted, in_prose, listed, option

# Each metric of all the labels, and the one that serves it for a single label.
_METRICS = {
    "f1_micro": "f1",
    "f1_macro": "f1",
    "exact_match": "accuracy",
    "roc_auc": "roc_auc",
}


class OneLabel(Classes):
    """One of several labels, encoded as 0 and 1."""

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        return ["f1", "precision", "sensitivity", "specificity", "accuracy", "roc_auc"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any]:
        """Never to predict it would have an F1 of 0."""
        share = self.truth(train).mean()
        return 1, np.array([1 - share, share])


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(Several):
    """Encoded, a row has 1 for a label that it has, and else 0.

    `values` has a row for each label: what stands for 0 and for 1 in predictions. `written` has the
    same as the file spells them. Tags have a `separator`. A training row had from `fewest`
    to `most` labels.
    """

    values: np.ndarray
    written: np.ndarray
    fewest: int
    most: int
    separator: str | None = None

    task = "multi-label"
    estimator_type = "classifier"
    svm_in_words = "a support vector classifier of several labels"
    usual_metric, plain_metric = "f1_micro", "label_accuracy"
    region = "set"

    def __post_init__(self) -> None:
        if not self.values.shape == self.written.shape == (len(self.names), 2):
            raise ValueError("the labels do not match their values")

    @classmethod
    def recognises(cls, data: Dataset) -> bool:
        column = data.layout.target
        is_text = column is not None and column.kind == "string" and data.y is not None
        return is_text and tags.separator_in(data.y) is not None

    @classmethod
    def learn(cls, data: Dataset, notes: Notes, inferred: bool) -> tuple[Self, Dataset]:
        separator, names = None, data.target_names
        if data.has_several_targets:
            data = complete(data, notes)
            pairs = [_values_of(own, notes) for own in data.each_target()]
            found = f"the targets {listed(names)} have two classes each"
        else:
            check_labels(labelled(data, Notes()))
            separator = tags.separator_in(_cells(data)) or tags.commonest_separator(_cells(data))
            names = _names_of_tags(data, separator)
            pairs = [(np.arange(2), ["no", "yes"])] * len(names)
            found = f"{named(data)} holds {len(names):,} tags, parted by {separator!r}"
        is_alike = len({values.dtype for values, _ in pairs}) == 1
        values = np.array([own if is_alike else own.astype(object) for own, _ in pairs])
        written = np.array([own for _, own in pairs], dtype=object)
        target = cls(names=names, values=values, written=written, fewest=0, most=0)
        target = replace(target, separator=separator)

        data = target.conform(data, notes)
        y = np.asarray(data.y)
        constant = [name for name, own in zip(names, y.T, strict=True) if not np.ptp(own)]
        if len(constant) == len(names):
            raise ValueError("every row has the same labels, so there is nothing to learn")
        if inferred:
            overrule = f" ({option('task', 'classification')} takes each cell for one class)"
            is_guessed = separator and not data.task
            notes.add(f"{found}: multi-label classification{overrule if is_guessed else ''}")
        if constant:
            notes.add(f"labels that are the same in every row: {listed(constant)}")
        counts = y.sum(axis=1)
        return replace(target, fewest=int(counts.min()), most=int(counts.max())), data

    @property
    def parts(self) -> list[Target]:
        return [OneLabel(np.arange(2), {"0": no, "1": yes}) for no, yes in self.written]

    def to_screen(self, data: Dataset) -> list[tuple[Samples, str | None]]:
        """A column may also give away a row's whole set of labels."""
        sets, codes = np.unique(np.asarray(data.y), axis=0, return_inverse=True)
        whole = self.samples(data)._replace(y=codes.ravel(), classes=np.arange(len(sets)))
        recur = 2 * len(sets) <= len(data)
        return [*super().to_screen(data), *([(whole, data.target_name)] if recur else [])]

    def options_of_each(self, options: Options) -> Options:
        return options.replace(metric=_METRICS.get(options.metric), threshold=None)

    def with_labels(self, data: Dataset, notes: Notes) -> Dataset:
        """Among tags, an empty cell is a row with none."""
        if data.has_several_targets:
            return super().with_labels(data, notes)
        empty = len(data) - len(labelled(data, Notes()))
        if empty:
            notes.add(f"took {counted(empty, 'row')} with an empty cell to have no tags")
        return data

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        data = super().conform(data, notes)
        return replace(data, y=np.asarray(data.y).astype(np.int8))

    def numbers(self, data: Dataset) -> np.ndarray:
        """A tag that training never saw has no column, and so is not scored."""
        if self.separator and not data.has_several_targets:
            rows, found = tags.listed_tags(_cells(data), tags.separators_for(self.names))
            places, y = value_positions(found, self.names), np.zeros((len(data), len(self.names)))
            y[rows[places >= 0], places[places >= 0]] = 1
            return y
        columns = []
        for name, values, own in zip(self.names, self.values, self._columns_in(data), strict=True):
            texts = as_text(own.y)
            places = value_positions(texts, as_text(values).tolist())
            if unknown := sorted(set(texts[places < 0]) - {""}):
                known = " or ".join(as_text(values))
                raise ValueError(f"the target {name!r} is {known}, unlike {listed(unknown)}")
            columns.append(np.where(places < 0, np.nan, places))
        return np.column_stack(columns)

    def answers(self, encoded: np.ndarray) -> np.ndarray:
        return self.values[np.arange(len(self.names)), encoded.astype(np.intp)]

    def encoded(self, answers: np.ndarray) -> np.ndarray:
        return (answers == self.values[:, 1]).astype(np.int8)

    def decided(self, strengths: np.ndarray) -> np.ndarray:
        """Whether each row has each label: if its strength is positive, within the usual number."""
        ranks = np.argsort(np.argsort(-strengths, axis=1, kind="stable"), axis=1)
        return (ranks < self.fewest) | ((strengths > 0) & (ranks < self.most))

    def settle(self, options: Options, samples: Samples) -> Options:
        if options.metric == "accuracy":  # as scikit-learn means it
            options = options.replace(metric="exact_match")
        if options.metric not in (None, *_METRICS):
            asked = option("metric", options.metric)
            known = "f1_micro, f1_macro, roc_auc or accuracy"
            raise ValueError(f"{asked} is not for several labels: use {known}")
        if options.threshold:
            if options.threshold[0] != "probability":
                raise ValueError(f"for several labels, {option('threshold')} is a probability")
            options = options.replace(probability=True)
        return super().settle(options, samples)

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        return ["f1_micro", "f1_macro", "label_accuracy", "exact_match"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any]:
        """So many of the commonest labels as have the best F1."""
        shares = self.truth(train).mean(axis=0)
        order = np.argsort(-shares, kind="stable")
        f1 = np.cumsum(shares[order]) / (np.arange(1, len(order) + 1) + shares.sum())
        return (np.argsort(order) <= f1.argmax()).astype(np.int8), shares

    def baseline_in_words(self, answer: Any, classes: Any) -> str:
        return listed([repr(self.names[k]) for k in np.flatnonzero(answer).tolist()])

    def scores(self, batches: Batches) -> Scores | None:
        counts, rows, exact = np.zeros((len(self.names), 2, 2)), 0, 0
        for data, predicted in batches:
            if data.y is not None and not pd.isna(data.y).all():
                truth, said = self.numbers(data), self.encoded(predicted)
                is_known = ~np.isnan(truth).all(axis=1)
                counts += confusions(truth, said)
                rows += int(is_known.sum())
                exact += int(np.sum(is_known & ~(truth == 1 - said).any(axis=1)))
        if not rows:
            return None
        pooled = pooled_scores(counts) | {"exact_match": exact / rows}
        facts = {in_prose(title_of(name)): shown(name, value) for name, value in pooled.items()}
        targets = {
            name: {"n_samples": int(own.sum()), **_scores_of(own)}
            for name, own in zip(self.names, counts, strict=True)
            if own.any()
        }
        return Scores(rows, pooled["f1_micro"], facts, {"targets": targets})

    def columns(self, answers: np.ndarray, intervals: Any, sets: Any, chances: Any) -> Cells:
        said = self.encoded(answers)
        if self.separator:
            names = np.array(self.names, dtype=object)
            yield "prediction", [self.separator.join(names[row == 1]) for row in said]
        for k, (name, written) in enumerate(zip(self.names, self.written, strict=True)):
            if not self.separator:
                yield name, written[said[:, k]]
            if sets is not None:
                yield f"{name} set", ["|".join(written[members]) for members in sets[:, k]]
            if chances is not None:
                yield f"{name} probability", map("{:.6g}".format, chances[:, k].tolist())


def confusions(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The number of rows by label, truth and prediction."""
    counts = [[np.sum((truth == a) & (predicted == b), axis=0) for b in (0, 1)] for a in (0, 1)]
    return np.moveaxis(np.array(counts), -1, 0)


def pooled_scores(counts: np.ndarray) -> dict[str, float]:
    """From `confusions`. A label that is neither present nor predicted has no part in the mean."""
    overall = _scores_of(counts.sum(axis=0))
    each = [_scores_of(own)["f1"] for own in counts if own.sum() > own[0, 0]]
    macro = float(np.mean(each)) if each else np.nan
    return {"f1_micro": overall["f1"], "f1_macro": macro, "label_accuracy": overall["accuracy"]}


def _scores_of(counts: np.ndarray) -> dict[str, float]:
    (rejected, alarms), (missed, found) = counts.tolist()
    shares = {
        "f1": (2 * found, 2 * found + alarms + missed),
        "precision": (found, found + alarms),
        "sensitivity": (found, found + missed),
        "accuracy": (found + rejected, found + rejected + alarms + missed),
    }
    return {name: part / whole if whole else np.nan for name, (part, whole) in shares.items()}


def _values_of(data: Dataset, notes: Notes) -> tuple[np.ndarray, list[str]]:
    """A column's two classes, the positive one second; and those as the file spells them."""
    y = np.asarray(data.y)
    if y.dtype.kind in "biuf" and set(np.unique(y).tolist()) in ({0}, {1}):  # it may be constant
        values = np.arange(2).astype(as_classes(y).dtype)
        return values, as_text(values).tolist()
    data = Classes.encode(data, notes, inferred=False)
    target = Classes.of_data(data)
    if len(target.classes) > 2:
        raise ValueError(
            f"{named(data)} has {len(target.classes):,} classes, and targets that are learnt "
            "together are all quantities or all of two classes. Give it a model of its own"
        )
    positive = meant_as_positive(target.classes, target.samples(data).totals())
    values = target.classes[[1 - positive, positive]]
    return values, target.spelled(values).tolist()


def _names_of_tags(data: Dataset, separator: str) -> list[str]:
    """Sorted, by their value if they are numbers."""
    _, found = tags.listed_tags(_cells(data), separator)
    names = set(found) - variants(found).keys()
    check_count(len(names))
    if len(names) < 2:
        raise ValueError(f"{named(data)} has only one tag; it takes two or more")
    are_numbers = not any(isinstance(meaning(name), str) for name in names)
    return sorted(names, key=meaning if are_numbers else None)


def _cells(data: Dataset) -> Any:
    return data.y if data.labels is None else data.labels
