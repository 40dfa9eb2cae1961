"""What a comparison found."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widemargin import text
from widemargin.display import Displayed
from widemargin.io import Dataset
from widemargin.preparation import Preparation
from widemargin.results.provenance import Provenance
from widemargin.targets.metrics import TITLES, is_percentage, shown, title_of
from widemargin.validation.statistics import LEVEL, Verdict

NUMERIC = range(1, 6)
_FIELDS = "balanced_accuracy", "p_value", "verdict", "fit_seconds", "predict_seconds", "settings"


@dataclass(frozen=True, eq=False)
class Result:
    """How one method did.

    Attributes
    ----------
    name, title : its key in a `Comparison`, and its name in the table
    method_name : another key. It differs only where "svm" is the learnt kernel, "auto_svm".
    metric, score, interval : what the methods are compared on, and its 95% interval
    metrics : that and the task's usual ones, by name
    accuracy, balanced_accuracy : two of them, from 0 to 1; None in regression
    p_value : for scoring as well as the kernel SVM, adjusted for the number of comparisons
    verdict : how it stands to the kernel SVM. Both are None for the SVM itself.
    fit_seconds, predict_seconds : the folds' mean; fitting includes preparation and search
    settings : its standard settings in words, or what was searched
    tuned, own_tuning : whether anything was searched; a sentence, if `tune_rivals` is not why
    params : what its search chose, in each fold
    predictions : one for each test case, in the order of `Comparison.truth`
    targets : with several, each one's own metrics, by name; else None

    Examples
    --------
    >>> from widemargin import compare
    >>> compare("sample:iris", rivals=["knn"], folds=2)["knn"].verdict
    'no clear difference'
    """

    name: str
    title: str
    accuracy: float | None
    interval: tuple[float, float]
    balanced_accuracy: float | None
    p_value: float | None
    verdict: Verdict | None
    fit_seconds: float
    predict_seconds: float
    settings: str
    params: list[dict[str, Any]] = field(repr=False)
    predictions: np.ndarray = field(repr=False)
    metric: str = "accuracy"
    metrics: dict[str, float] | None = field(default=None, repr=False)
    tuned: bool = field(default=False, repr=False)
    own_tuning: str = field(default="", repr=False)
    method_name: str = field(default="", repr=False)
    targets: dict[str, dict[str, float]] | None = field(default=None, repr=False)

    @property
    def score(self) -> float:
        """The value of `metric`."""
        return self._value(self.metric)

    def headings(self) -> tuple[str, ...]:
        """Those of its row of the table."""
        short = TITLES | {"accuracy": "Correct", "balanced_accuracy": "Balanced"}
        first, second = (short.get(name, name) for name in (self.metric, self._second))
        if self.targets:
            second = f"Worst {second}"
        noun = "Method" if self.accuracy is None else "Classifier"
        return noun, first, "95% interval", second, "Fit (s)", "p", "Against SVM"

    def cells(self) -> tuple[str, ...]:
        """Its row of the table."""
        (low, high), p, score = self.interval, self.p_value, shown(self.metric, self.score)
        ends = f"{shown(self.metric, low)} to {shown(self.metric, high)}"
        return (
            self.title,
            score,
            f"{100 * low:.1f} - {100 * high:.1f}" if is_percentage(self.metric) else ends,
            shown(self._second, self._second_value),
            f"{self.fit_seconds:.2f}",
            "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            "unclear" if self.verdict == "no clear difference" else self.verdict or "",
        )

    @property
    def _second(self) -> str:
        if self.targets:  # the headline of each
            return next(iter(next(iter(self.targets.values()))))
        first, second = (
            ("r2", "rmse") if self.accuracy is None else ("accuracy", "balanced_accuracy")
        )
        return second if self.metric == first else first

    @property
    def _second_value(self) -> float:
        if self.targets:
            return float(np.fmin.reduce([own[self._second] for own in self.targets.values()]))
        return self._value(self._second)

    def _value(self, metric: str) -> float:
        return self.metrics[metric] if self.metrics else getattr(self, metric)


@dataclass(frozen=True)
class Skipped:
    """A method that could not be run, and why.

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
    """A fitted estimator, such as `AutoSVC`, with the prepared rows that it learnt from."""

    model: Any
    X: Any = field(repr=False)
    y: np.ndarray = field(repr=False)
    preparation: Preparation


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """The results of `compare`. `comparison["knn"]` is one of them, and printing gives the table.

    Attributes
    ----------
    results, skipped : the methods that ran, the kernel SVM first, and those that could not
    truth : the label of each test case
    n_train : the labelled cases to train on, or to divide into folds
    folds : the number of outer folds, or None with a test set
    rivals_tuned, seed : the options `tune_rivals` and `seed`
    notes : what was inferred, dropped or filled in
    svm : the kernel SVM that was tested; with folds, the first fold's
    data, test_data : the checked rows, in which the columns that were left out are empty
    baseline, guess : the score of always giving one answer, and that answer in words
    leaks : those of the notes that are on what would have flattered the scores
    forward : whether each fold is later than the rows that it learns from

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
    baseline: float | None = None
    guess: str = ""
    leaks: Sequence[str] = ()
    forward: bool = False
    provenance: Provenance | None = None  # for a report

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if name in (result.name, result.method_name):
                return result
        reasons = {row.name: f"it was skipped: {row.reason}" for row in self.skipped}
        ran = f"there are {text.joined([row.name for row in self.results])}"
        raise KeyError(f"no result for {name!r}: {reasons.get(name, ran)}")

    def __repr__(self) -> str:
        tables = [text.table(self._table(), NUMERIC)]
        if rows := self.cells_of_each():
            tables.append(text.table(rows, range(1, len(rows[0]))))
        return "\n\n".join([*tables, *map(text.wrapped, self._remarks())])

    def cells_of_each(self) -> list[list[str]]:
        """With several targets, a table of each one's score by each method, under its headings."""
        metric, each = self.results[0]._second, [row.targets or {} for row in self.results]
        rows = [[name, *(shown(metric, own[name][metric]) for own in each)] for name in each[0]]
        return rows and [[title_of(metric), *(row.title for row in self.results)], *rows]

    @property
    def metric(self) -> str:
        """What the methods are compared on."""
        return self.results[0].metric

    @property
    def method(self) -> str:
        """How the methods were tuned and tested, in words."""
        scored = self.test_data or self.data
        groups = scored.groups if scored else None
        if self.folds is None:
            split = f"Trained on {self.n_train:,} cases and tested on {len(self.truth):,} others"
        elif self.forward:
            split = f"Tested by {self.folds} forward folds of {self.n_train:,} cases in time order"
        else:
            split = f"Tested by {self.folds}-fold cross-validation on {self.n_train:,} cases"
        if groups is not None:
            split += f", in {len(set(groups)):,} groups"
        count = len(self.results) - 1
        if not count:
            return f"{split}."
        test = self._test(grouped=groups is not None)
        adjusted = f", Holm-adjusted for {count} comparisons" if count > 1 else ""
        return f"{split}. {self._tuning()} p is against {self._the_svm}, by {test}{adjusted}."

    @property
    def conclusion(self) -> str:
        """What may be claimed, in words."""
        claims = {
            "better": "is significantly worse than",
            "worse": "is significantly better than",
            "no clear difference": "cannot be told apart from",
        }
        clauses = []
        for verdict, claim in claims.items():
            rows = [row for row in self.results if row.verdict == verdict]
            untuned = [row for row in rows if verdict == "worse" and not row.tuned]
            if others := [row for row in rows if row not in untuned]:
                clauses.append(f"{claim} {_titles(others)}")
            if untuned:
                was = "was" if len(untuned) == 1 else "were"
                clauses.append(f"{claim} {_titles(untuned)}, which unlike it {was} not tuned")
        if not clauses:
            return f"No rival was compared with {self._the_svm}."
        words = f"At the {LEVEL:.0%} level {self._the_svm} {'. It '.join(clauses)}."
        best = max(self.results, key=lambda row: row.score)
        if best.name == "svm":
            return words
        highest, ours = (shown(self.metric, row.score) for row in (best, self["svm"]))
        return f"{best.title} scored highest: {highest}, to {self._the_svm}'s {ours}. {words}"

    @property
    def guessing(self) -> str:
        """The baseline, in words."""
        score = shown(self.metric, self.baseline)
        return self.guess and f"Always answering {self.guess} scores {score}."

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, as JSON values."""
        keys: tuple[str, ...] = "name", "score", "metrics", "accuracy", *_FIELDS, "params"
        keys += ("targets",) if self.results[0].targets else ()
        own = "n_train", "folds", "rivals_tuned", "seed", "method", "conclusion", "notes"
        return {
            "results": [_pick(row, keys) | {"interval": [*row.interval]} for row in self.results],
            "skipped": [_pick(row, ("name", "reason")) for row in self.skipped],
            "n_test": len(self.truth),
            "leaks": [*self.leaks],
        } | _pick(self, ("metric", "baseline", *own))

    def to_csv(self) -> str:
        """One line for each method, with unrounded numbers."""
        names = ["name", "accuracy", "interval_low", "interval_high", *_FIELDS, "metric", "score"]
        out = io.StringIO()
        writer = csv.DictWriter(out, names, lineterminator="\n")
        writer.writeheader()
        for row in self.results:
            ends = {"interval_low": row.interval[0], "interval_high": row.interval[1]}
            writer.writerow(_pick(row, ("name", "accuracy", *_FIELDS, "metric", "score")) | ends)
        writer.writerows(
            {"name": row.name, "verdict": "skipped", "settings": f"skipped: {row.reason}"}
            for row in self.skipped
        )
        return out.getvalue()

    def to_markdown(self) -> str:
        """The table, the conclusion and the method."""
        rows = [["", *cells, ""] for cells in self._table()]
        head, *body = map(str.strip, text.table(rows, range(2, 7), " | ").splitlines())
        dashes = ["-" * len(cell) for cell in head[2:-2].split(" | ")]
        rule = " | ".join(d[1:] + ":" if i in NUMERIC else d for i, d in enumerate(dashes))
        # The reason for a skip can quote the user's data.
        escaped = [re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", words) for words in self._remarks()]
        return "\n\n".join(["\n".join([head, f"| {rule} |", *body]), *escaped]) + "\n"

    @property
    def _the_svm(self) -> str:
        return f"the {text.in_prose(self.results[0].title)}"

    def _test(self, grouped: bool) -> str:
        """The paired test that `statistics.p_value_of` makes, in words."""
        if self.metric != "accuracy":
            widened = ", widened for the folds' overlap" if self.folds else ""
            return f"a paired bootstrap of the {'groups' if grouped else 'cases'}{widened}"
        if self.folds:
            return "the stricter of the corrected resampled t-test and McNemar's"
        return "McNemar's exact test" + (" and a bootstrap of the groups" if grouped else "")

    def _tuning(self) -> str:
        own = [row.own_tuning for row in self.results if row.own_tuning]
        rivals = "its other rivals" if own else "its rivals"
        if self.results[0].own_tuning:
            others = "The other rivals" if len(own) > 1 else "Its rivals"
            how = "were tuned on inner folds" if self.rivals_tuned else "have standard settings"
            return " ".join(own if len(own) == len(self.results) else [*own, f"{others} {how}."])
        if len(self.results) == 1 + len(own):
            tuning = "The kernel SVM was tuned on training cases."
        elif self.rivals_tuned:
            tuning = f"The kernel SVM and {rivals} were all tuned on the same inner folds."
        else:
            tuning = f"The kernel SVM was tuned on training cases; {rivals} have standard settings."
        return " ".join([*own, tuning])

    def _table(self) -> list[tuple[str, ...]]:
        return [self.results[0].headings(), *map(Result.cells, self.results)]

    def _remarks(self) -> list[str]:
        method = f"{self.method} {self.guessing}".strip()
        warnings = (f"Beware: {leak}." for leak in self.leaks)
        return [*map(str, self.skipped), self.conclusion, method, *warnings]


def _titles(rows: list[Result]) -> str:
    return text.joined([text.in_prose(row.title) for row in rows])


def _pick(record: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
