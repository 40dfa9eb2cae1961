"""Labels that name classes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.engine.folds import Split
from widemargin.engine.metrics import positive_class
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, folded, value_positions, variants
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.targets.base import Target, check_labels, inference, labelled, named
from widemargin.targets.counts import is_a_count
from widemargin.targets.cutoff import Cutoff
from widemargin.targets.metrics import is_for_quantities, needs_probabilities
from widemargin.targets.positive import meant_as_positive
from widemargin.targets.scores import Batches, Scores
from widemargin.text import listed, option

_MOST_UNORDERED_CODES = 20
_FOR_MORE_THAN_TWO = {
    "roc_auc": "roc_auc_ovr",
    "f1": "f1_macro",
    "precision": "precision_macro",
    "recall": "recall_macro",
    "jaccard": "jaccard_macro",
}


class Classes(Target):
    """Encoded, they are whole numbers where every label is one, and else strings."""

    task = "classification"
    estimator_type = "classifier"
    svm_in_words = "a support vector classifier"
    has_classes = True
    region = "set"

    @classmethod
    def recognises(cls, data: Dataset) -> bool:
        y = np.asarray(data.y)
        if y.dtype.kind not in "iuf":
            return True
        values, counts = np.unique(y, return_counts=True)
        if len(values) <= 2:
            return True
        if not np.isfinite(values).all() or np.any(values % 1):
            return False
        if is_a_count(data):
            return False
        numbered_in_turn = values[0] in (0, 1) and np.all(np.diff(values) == 1)
        if len(values) <= _MOST_UNORDERED_CODES:
            return bool(counts.mean() >= (1.5 if numbered_in_turn else 5))
        # Many classes are of like size, where a count or an age has rare values in its tails.
        return bool(numbered_in_turn and counts.min() >= max(2, counts.mean() / 10))

    @classmethod
    def encode(cls, data: Dataset, notes: Notes, inferred: bool) -> Dataset:
        check_labels(data)
        encoded = _in_one_spelling(replace(data, y=as_classes(data.y, data.labels)), notes)
        count = _count_classes(encoded, inferred, notes)
        if inferred:
            notes.add(inference(data, f"has {count:,} classes", cls.task))
        return encoded

    @classmethod
    def of_data(cls, data: Dataset) -> Self:
        y = np.asarray(data.y)
        return cls(np.unique(y), spellings(y, data.labels))

    @classmethod
    def of_estimator(cls, estimator: Any, spellings: dict[str, str]) -> Self:
        return cls(np.sort(estimator.classes_), spellings)

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        data = labelled(data, notes)
        texts = as_text(data.y if data.labels is None else data.labels)
        found = value_positions(texts, as_text(self.classes).tolist())
        unknown = sorted(set(texts[found < 0]))
        if np.all(found < 0):
            raise ValueError(
                f"none of the test labels ({listed(unknown)}) is among the classes "
                f"({listed(self.classes)})"
            )
        y = self.classes[found]
        if unknown:
            notes.add(f"classes that training never saw count as errors: {listed(unknown)}")
            are_numbers = y.dtype.kind in "iub"
            others = as_classes(data.y, data.labels) if are_numbers else texts
            if are_numbers and others.dtype == object:
                raise ValueError(f"the classes are whole numbers, unlike {listed(unknown)}")
            y = np.where(found < 0, others, y)
        return replace(data, y=y)

    def samples(self, data: Dataset, groups: np.ndarray | None = None) -> Samples:
        """A row whose label is not among the classes has no weight."""
        places = pd.Index(self.classes).get_indexer(np.asarray(data.y))
        weights = super().samples(data).weights * (places >= 0)
        return Samples(data.X, places.clip(0), weights, groups, self.classes)

    def settle(self, options: Options, samples: Samples) -> Options:
        self._check_metric(options.metric)
        if len(self.classes) == 2 and options.positive is None:  # once, for every fold
            meant = self.classes[meant_as_positive(self.classes, samples.totals())]
            options = options.replace(positive=str(meant))
        cutoff = self.cutoff(options)
        if cutoff is None:
            self._refuse_a_cutoff(options, f"{len(self.classes):,} classes")
        elif cutoff.is_by_rate:
            cutoff.rows_of_rate(samples, np.flatnonzero(samples.weights))
        if needs_probabilities(options.metric) or (cutoff and cutoff.rule == "probability"):
            options = options.replace(probability=True)
        if isinstance(options.class_weight, dict):
            classes = self.classes[self._places("class_weight", list(options.class_weight))]
            weights = dict(zip(classes.tolist(), options.class_weight.values(), strict=True))
            options = options.replace(class_weight=weights)
        return options

    def cutoff(self, options: Options) -> Cutoff | None:
        if len(self.classes) != 2:
            return None
        positive = positive_class(self.classes)
        if options.positive is not None:
            [positive] = self._places("positive", [options.positive]).tolist()
        return Cutoff(positive, *options.threshold or ())

    def _check_metric(self, metric: str | None) -> None:
        are_grades = self.classes.dtype.kind in "iuf"  # which may be scored as quantities
        if metric and is_for_quantities(metric) and not are_grades:
            raise ValueError(f"{option('metric', metric)} is not for {self.task}")
        if metric in _FOR_MORE_THAN_TWO and len(self.classes) > 2:
            raise ValueError(
                f"{option('metric', metric)} is for two classes: for {len(self.classes):,}, use "
                f"{_FOR_MORE_THAN_TWO[metric]}"
            )

    def _places(self, name: str, labels: list[Any]) -> np.ndarray:
        """Where the labels that an option names are among the classes."""
        found = value_positions(as_text(labels), as_text(self.classes).tolist())
        unknown = [label for label, place in zip(labels, found, strict=True) if place < 0]
        if unknown:
            known = listed(self.classes, 10)
            raise ValueError(f"{option(name)}: no class {listed(unknown)} among {known}")
        return found

    def check_rows_for_folds(self, samples: Samples, notes: Notes) -> None:
        sizes = samples.totals()
        if np.sum(sizes > 1) < 2:
            raise ValueError(
                "too few rows to cross-validate: it takes two classes with two rows each"
            )
        if np.any(sizes == 1):
            lone = listed(self.classes[sizes == 1])
            notes.add(f"a class of one row is never both learnt and tested: {lone}")

    def check_folds(self, samples: Samples, splits: Sequence[Split]) -> None:
        if any(np.ptp(samples.y[train]) == 0 for train, _ in splits):
            raise ValueError("a fold leaves only one class to learn from")

    def check_groups(self, samples: Samples) -> None:
        groups = pd.Series(samples.groups).groupby(samples.y).nunique().to_numpy()
        if np.any(groups == 1):
            raise ValueError(
                "a class that is in one group only is never both learnt and tested: "
                f"{listed(self.classes[groups == 1])}. Leave out its rows, or add groups that "
                "have it"
            )

    def scored_classes(self, truth: np.ndarray, options: Options) -> np.ndarray:
        """Those that only the scored rows have come last."""
        cutoff = self.cutoff(options)
        known = self.classes[::-1] if cutoff and cutoff.positive == 0 else self.classes
        return pd.unique(np.concatenate([known, truth]))

    def scores(self, batches: Batches) -> Scores | None:
        pairs: Counter[tuple[str, str]] = Counter()
        for data, predicted in batches:
            if data.y is not None:
                truth = self.spelled(data.y if data.labels is None else data.labels)
                known = truth != ""
                pairs.update(zip(truth[known], self.spelled(predicted[known]), strict=True))
        if not pairs:
            return None
        rows = pairs.total()
        correct = sum(count for (actual, answer), count in pairs.items() if actual == answer)
        facts = {"accuracy": f"{correct / rows:.2%} ({correct:,} of {rows:,})"}
        labels = self.spelled(self.classes).tolist()
        labels += sorted({actual for actual, _ in pairs} - set(labels))
        return Scores(rows, correct / rows, facts, labels=labels, confusion=pairs)


def as_classes(y: Any, labels: np.ndarray | None = None) -> np.ndarray:
    """Whole numbers, or else strings: scikit-learn takes nothing between for a class."""
    if y.dtype.kind in "iub":
        return y
    if y.dtype.kind == "f" and not np.any(y % 1) and np.all(np.abs(y) < 2**53):
        return y.astype(np.int64)
    return as_text(y if labels is None else labels)


def spellings(classes: np.ndarray, labels: np.ndarray | None) -> dict[str, str]:
    """For each class that the file spells its own way ("+1", "01"), its commonest spelling."""
    if labels is None:
        return {}
    pairs = pd.DataFrame({"class": as_text(classes), "label": as_text(labels)})
    commonest_last = pairs.value_counts(sort=False).sort_values(kind="stable").index
    return {name: label for name, label in dict(list(commonest_last)).items() if name != label}


def _in_one_spelling(data: Dataset, notes: Notes) -> Dataset:
    column = data.layout.target
    usual = variants(as_text(data.y)) if column and column.kind == "string" else {}
    if not usual:
        return data
    pairs = [f"{other!r} as {label!r}" for other, label in usual.items()]
    notes.add(f"took other spellings of labels for the usual ones: {listed(pairs)}")
    y = np.array([usual.get(label, label) for label in as_text(data.y)], dtype=object)
    return replace(data, y=y, labels=y)


def _count_classes(data: Dataset, inferred: bool, notes: Notes) -> int:
    sizes = pd.Series(as_text(data.y)).value_counts(sort=False)
    classes = sizes.index
    if len(classes) == 1:
        raise ValueError(f"{named(data)} has only one class, {classes[0]!r}; it takes two or more")
    if inferred and data.labels is not None and len(classes) > max(20, len(data) / 2):
        raise ValueError(
            f"{named(data)} has {len(classes):,} different labels in {len(data):,} rows, too few "
            f"rows a class; if another column is the target, name it with {option('target', ...)}"
        )
    if twins := list(classes[classes.map(folded).duplicated(keep=False)]):
        notes.add(f"these are separate classes, though spelled much alike: {listed(twins)}")
    if lone := list(classes[sizes == 1]):
        notes.add(f"classes with only one row: {listed(lone)}")
    return len(classes)
