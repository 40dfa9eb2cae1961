"""What every kind of label answers, with the answers that most of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from widemargin.engine.folds import Split
from widemargin.engine.metrics import score
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, value_positions
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.targets.cutoff import Cutoff
from widemargin.targets.scores import Batches, Scores
from widemargin.text import counted, option

Cells = Iterator[tuple[str, Iterable[str]]]  # each with its heading


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """One kind of label, as some training rows or a fitted estimator have it.

    `classes` are what a label can be, sorted, or None for numbers. `spellings` has the training
    file's way of writing a class, where that is not `str(class)`. Only several have `names`.
    """

    classes: Any = None
    spellings: dict[str, str] = field(default_factory=dict)
    names: Sequence[str] = field(default=(), kw_only=True)

    task: ClassVar[str]  # its name, for the option `task`
    estimator_type: ClassVar[str]  # scikit-learn's tag for the estimators that learn it
    svm_in_words: ClassVar[str]
    usual_metric: ClassVar[str] = "accuracy"
    plain_metric: ClassVar[str] = "accuracy"  # that is defined even where all the labels are alike
    needs_labels: ClassVar[bool] = True  # to learn from
    has_classes: ClassVar[bool] = False  # whether the training rows fall into classes
    region: ClassVar[str | None] = None  # "interval" or "set": what says how sure an answer is

    # Recognising and encoding

    @classmethod
    def learn(cls, data: Dataset, notes: Notes, inferred: bool) -> tuple[Self, Dataset]:
        """The target of training rows, and those rows encoded."""
        data = cls.encode(data, notes, inferred)
        return cls.of_data(data), data

    @classmethod
    def recognises(cls, data: Dataset) -> bool:
        """Whether these rows' labels are of this kind, if no earlier kind has taken them."""
        return False

    @classmethod
    def encode(cls, data: Dataset, notes: Notes, inferred: bool) -> Dataset:
        """Training rows, with their labels as estimators take them."""
        return data

    @classmethod
    def of_data(cls, data: Dataset) -> Self:
        """For encoded rows."""
        return cls()

    @classmethod
    def of_estimator(cls, estimator: Any, spellings: dict[str, str]) -> Self:
        return cls()

    def in_fold(self, data: Dataset) -> Self:
        """For some of its encoded rows, which may lack a class."""
        return self.of_data(data)

    def with_labels(self, data: Dataset, notes: Notes) -> Dataset:
        """The later rows that have a label."""
        return labelled(data, notes)

    def to_screen(self, data: Dataset) -> list[tuple[Samples, str | None]]:
        """All that a column might give away, each with its name."""
        return [(part.samples(own), own.target_name) for part, own in self.each(data)]

    def each(self, data: Dataset) -> list[tuple["Target", Dataset]]:
        """Each target by itself, with the encoded rows as they would be if it were the only one."""
        return [(self, data)]

    def require_one(self, what: str) -> None:  # noqa: B027
        """Refuse what cannot hold several targets."""

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        """Later rows that can be scored, with labels encoded as those of training were."""
        return data

    def samples(self, data: Dataset, groups: np.ndarray | None = None) -> Samples:
        """Encoded rows, for the engine."""
        weights = np.ones(len(data)) if data.weights is None else np.clip(data.weights, 0, None)
        return Samples(data.X, data.y, weights.astype(float), groups)

    # Options

    def settle(self, options: Options, samples: Samples) -> Options:
        """The options in the labels' own terms. Those that do not suit them are refused."""
        self._refuse_a_cutoff(options, self.task)
        return options

    def cutoff(self, options: Options) -> Cutoff | None:
        """The line between two classes that the options ask for, not yet placed."""
        return None

    def _refuse_a_cutoff(self, options: Options, found: str) -> None:
        for name, value in ("positive", options.positive), ("threshold", options.threshold):
            if value is not None:
                raise ValueError(f"{option(name)} is for two classes, not for {found}")

    # Scoring

    def check_rows_for_folds(self, samples: Samples, notes: Notes) -> None:  # noqa: B027
        """Refuse rows that no folds could score."""

    def check_folds(self, samples: Samples, splits: Sequence[Split]) -> None:  # noqa: B027
        """Refuse folds that leave too little to learn from."""

    def check_groups(self, samples: Samples) -> None:  # noqa: B027
        """Refuse the user's groups, if no folds of them could score every label."""

    def truth(self, data: Dataset) -> np.ndarray:
        """What answers are scored against."""
        return np.asarray(data.y)

    def scored_classes(self, truth: np.ndarray, options: Options) -> np.ndarray | None:
        """The classes as predictions order them: of two, the positive one is second."""
        return self.classes

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        """Those that the field reports, the headline first."""
        of_two = ["sensitivity", "specificity"] if len(classes) == 2 else []
        return ["accuracy", "balanced_accuracy", "roc_auc", *of_two, "brier"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any] | None:
        """The best answer without a look at the row, and the classes' strengths to go with it."""
        places = pd.Index(classes).get_indexer(self.truth(train))
        shares = np.bincount(places, minlength=len(classes)) / len(places)
        return shares.argmax(), shares

    def baseline_in_words(self, answer: Any, classes: Any) -> str:
        return repr(self.spelled(classes)[answer])

    def score(self, y: Any, predicted: np.ndarray, weights: Any) -> float:
        """The headline metric, as an estimator's `score` gives it."""
        return score("accuracy", self.spelled(y), self.spelled(predicted), weights)

    @abstractmethod
    def scores(self, batches: Batches) -> Scores | None:
        """Go through every batch, in memory that does not grow. None if no row can be scored."""

    # Writing

    def spelled(self, labels: Any) -> np.ndarray:
        """Labels as strings: the classes as the training file spells them."""
        texts = as_text(labels)
        names = as_text(self.classes).tolist()
        written = np.array([self.spellings.get(name, name) for name in names], dtype=object)
        found = value_positions(texts, names)
        return np.where(found >= 0, written[found], texts)

    def cells(self, answers: np.ndarray) -> Iterable[str]:
        """Answers as a file of predictions has them."""
        return self.spelled(answers)

    def columns(self, answers: np.ndarray, intervals: Any, sets: Any, chances: Any) -> Cells:
        """Those of a file of predictions. All but the answers may be None."""
        yield "prediction", self.cells(answers)
        if intervals is not None:
            yield "low", self.cells(intervals[:, 0])
            yield "high", self.cells(intervals[:, 1])
        if sets is not None:
            names = self.spelled(self.classes)
            yield "set", ("|".join(names[members]) for members in sets)
        if chances is not None:
            for name, shares in zip(self.cells(self.classes), chances.T, strict=True):
                yield name, map("{:.6g}".format, shares.tolist())


def labelled(data: Dataset, notes: Notes) -> Dataset:
    """The rows that have a label."""
    column = data.layout.target
    if data.has_several_targets:
        raise ValueError(
            f"the labels have {len(data.each_target()):,} columns, but there is one target"
        )
    if column and column.kind in ("date", "relational"):
        kind = "dates" if column.kind == "date" else "nested tables"
        raise ValueError(f"{named(data)} holds {kind}; choose another with {option('target', ...)}")
    if data.y is None or pd.isna(data.y).all():
        place = f" in a column {data.target_name!r}" if data.target_name else ""
        raise ValueError("; ".join([f"the data has no labels{place}", *data.notes]))
    missing = pd.isna(data.y)
    if missing.any():
        notes.add(f"dropped {counted(missing.sum(), 'row')} with no label")
        data = data.take(~missing)
    # Numbers beside a None came as objects.
    return replace(data, y=pd.Series(data.y).infer_objects().to_numpy())


def check_labels(data: Dataset) -> None:
    """Refuse labels that nothing could be learnt from."""
    y = np.asarray(data.y)
    if len(y) < 2:
        raise ValueError("too few rows: learning takes at least two")
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise ValueError(f"{named(data)} has an infinite value")


def inference(data: Dataset, finding: str, task: str) -> str:
    """The note on a task that nobody gave. Whole numbers could be either classes or amounts."""
    y = np.asarray(data.y)
    in_doubt = y.dtype.kind in "iuf" and data.task is None and len(set(y)) > 2 and not np.any(y % 1)
    advice = f" ({option('task', ...)} overrules this)" if in_doubt else ""
    return f"{named(data)} {finding}: {task}{advice}"


def named(data: Dataset) -> str:
    return f"the target {data.target_name!r}" if data.target_name else "the target"
