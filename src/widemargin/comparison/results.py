"""What a comparison found."""

import csv
import io
import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widemargin import text
from widemargin.comparison.statistics import LEVEL, Verdict
from widemargin.io import Dataset
from widemargin.preparation import Preparation

HEADINGS = ("Classifier", "Correct", "95% interval", "Balanced", "Fit (s)", "p", "Against SVM")
NUMERIC = range(1, 6)
_FIELDS = "balanced_accuracy", "p_value", "verdict", "fit_seconds", "predict_seconds", "settings"


@dataclass(frozen=True, eq=False)
class Result:
    """How one classifier did.

    Attributes
    ----------
    name, title : its key in a `Comparison`, and its name in the table
    accuracy, balanced_accuracy, interval : from 0 to 1; the interval is the accuracy's, at 95%
    p_value : for being as accurate as the kernel SVM, adjusted for the number of comparisons
    verdict : how it stands to the kernel SVM. Both are None for the SVM itself.
    fit_seconds, predict_seconds : the mean over the folds; fitting includes any search
    settings : its standard settings in words, or what was searched
    params : what its search chose, in each fold
    predictions : one for each test case, in the order of `Comparison.truth`

    Examples
    --------
    >>> from widemargin import compare
    >>> compare("sample:iris", rivals=["knn"], folds=2)["knn"].verdict
    'no clear difference'
    """

    name: str
    title: str
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    p_value: float | None
    verdict: Verdict | None
    fit_seconds: float
    predict_seconds: float
    settings: str
    params: list[dict[str, Any]] = field(repr=False)
    predictions: np.ndarray = field(repr=False)

    def cells(self) -> tuple[str, ...]:
        """Its row of the table."""
        (low, high), p = self.interval, self.p_value
        return (
            self.title,
            f"{self.accuracy:.2%}",
            f"{100 * low:.1f} - {100 * high:.1f}",
            f"{self.balanced_accuracy:.2%}",
            f"{self.fit_seconds:.2f}",
            "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            "unclear" if self.verdict == "no clear difference" else self.verdict or "",
        )


@dataclass(frozen=True)
class Skipped:
    """A classifier that could not be run, and why.

    Attributes
    ----------
    name, title, reason : str

    Examples
    --------
    >>> print(Skipped("knn", "KNN", "out of memory"))
    KNN was skipped: out of memory.
    """

    name: str
    title: str
    reason: str

    def __str__(self) -> str:
        return f"{self.title} was skipped: {self.reason}."


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted `TunedSVC`, with the prepared rows that it learnt from."""

    model: Any
    X: Any = field(repr=False)
    y: np.ndarray = field(repr=False)
    preparation: Preparation


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The results of `compare`. `comparison["knn"]` is one of them, and printing gives the table.

    Attributes
    ----------
    results, skipped : the classifiers that ran, the kernel SVM first, and those that could not
    truth : the class of each test case
    n_train : the labelled cases to train on, or to divide into folds
    folds : the number of outer folds, or None with a test set
    rivals_tuned, seed : the options `tune_rivals` and `seed`
    notes : what was inferred, dropped or filled in
    svm : the kernel SVM that was tested; with folds, the first fold's
    data, test_data : the checked rows

    Examples
    --------
    >>> from widemargin import compare
    >>> compare("sample:iris", rivals=[], folds=2).method
    'Tested by 2-fold cross-validation on 150 cases.'
    """

    results: list[Result]
    skipped: list[Skipped]
    truth: np.ndarray
    n_train: int
    folds: int | None
    rivals_tuned: bool
    seed: int
    notes: list[str]
    svm: Fitted
    data: Dataset | None = None
    test_data: Dataset | None = None

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if result.name == name:
                return result
        reasons = {row.name: f"it was skipped: {row.reason}" for row in self.skipped}
        ran = f"there are {_listed([row.name for row in self.results])}"
        raise KeyError(f"no result for {name!r}: {reasons.get(name, ran)}")

    def __repr__(self) -> str:
        table = text.table([HEADINGS, *map(Result.cells, self.results)], NUMERIC)
        return "\n\n".join([table, *(textwrap.fill(words, 80) for words in self._remarks())])

    @property
    def method(self) -> str:
        """How the classifiers were tuned and tested, in words."""
        rivals = (
            "The kernel SVM and its rivals were all tuned on the same inner folds."
            if self.rivals_tuned
            else "The kernel SVM was tuned on training cases; its rivals have standard settings."
        )
        if self.rivals_tuned and any(row.name == "series_svm" for row in self.results):
            rivals = rivals.replace("its rivals", "its rivals, but for the series SVM,")
        if self.folds is None:
            split = f"Trained on {self.n_train:,} cases and tested on {len(self.truth):,} others."
            test = "McNemar's exact test"
        else:
            split = f"Tested by {self.folds}-fold cross-validation on {self.n_train:,} cases."
            test = "the stricter of the corrected resampled t-test and McNemar's"
        if len(self.results) == 1:
            return split
        count = len(self.results) - 1
        adjusted = f", Holm-adjusted for {count} comparisons" if count > 1 else ""
        return f"{split} {rivals} p is against the kernel SVM, by {test}{adjusted}."

    @property
    def conclusion(self) -> str:
        """What may be claimed, in words."""
        claims = {
            "worse": "is significantly better than",
            "better": "is significantly worse than",
            "no clear difference": "cannot be told apart from",
        }
        clauses = []
        for verdict, claim in claims.items():
            if titles := [_in_prose(row.title) for row in self.results if row.verdict == verdict]:
                clauses.append(f"{claim} {_listed(titles)}")
        if not clauses:
            return "No rival was compared with the kernel SVM."
        return f"At the {LEVEL:.0%} level the kernel SVM {'. It '.join(clauses)}."

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, as JSON values."""
        keys = "name", "accuracy", *_FIELDS, "params"
        own = "n_train", "folds", "rivals_tuned", "seed", "method", "conclusion", "notes"
        return {
            "results": [_pick(row, keys) | {"interval": [*row.interval]} for row in self.results],
            "skipped": [_pick(row, ("name", "reason")) for row in self.skipped],
            "n_test": len(self.truth),
        } | _pick(self, own)

    def to_csv(self) -> str:
        """One line for each classifier, with unrounded numbers."""
        names = ["name", "accuracy", "interval_low", "interval_high", *_FIELDS]
        writer = csv.DictWriter(out := io.StringIO(), names, lineterminator="\n")
        writer.writeheader()
        for row in self.results:
            ends = {"interval_low": row.interval[0], "interval_high": row.interval[1]}
            writer.writerow(_pick(row, ("name", "accuracy", *_FIELDS)) | ends)
        writer.writerows(
            {"name": row.name, "verdict": "skipped", "settings": f"skipped: {row.reason}"}
            for row in self.skipped
        )
        return out.getvalue()

    def to_markdown(self) -> str:
        """The table, the conclusion and the method."""
        rows = [["", *cells, ""] for cells in [HEADINGS, *map(Result.cells, self.results)]]
        head, *body = map(str.strip, text.table(rows, range(2, 7), " | ").splitlines())
        dashes = ["-" * len(cell) for cell in head[2:-2].split(" | ")]
        rule = " | ".join(d[1:] + ":" if i in NUMERIC else d for i, d in enumerate(dashes))
        # The reason for a skip can quote the user's data.
        escaped = [re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", words) for words in self._remarks()]
        return "\n\n".join(["\n".join([head, f"| {rule} |", *body]), *escaped]) + "\n"

    def _remarks(self) -> list[str]:
        return [*map(str, self.skipped), self.conclusion, self.method]


def _pick(record: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _in_prose(title: str) -> str:
    return title if title.startswith(("Bayes", "KNN")) else title[0].lower() + title[1:]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
