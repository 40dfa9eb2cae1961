"""What `evaluate` found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from widemargin import text
from widemargin.display import Displayed
from widemargin.io import Dataset
from widemargin.results.provenance import Provenance
from widemargin.splitters import Splitter
from widemargin.targets.metrics import shown, title_of
from widemargin.validation.permutations import p_value
from widemargin.validation.predictions import Predictions
from widemargin.validation.screening import is_personal

HEADINGS = "Held out", "Score", "95% interval", "Baseline"
_MOST_COLUMNS_LISTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """What `evaluate` found. `print` shows it as the command does, and `report` writes its page.

    Attributes
    ----------
    metric, score, interval : the score of all the held-out predictions together, and its 95% range
    baseline, guess : the score of always giving the commonest class or the mean; that, in words
    metrics, intervals, baselines : the same three by name, for each metric that suits the task
    p_value, permuted : with `permutations`, how often chance does as well; and its scores
    predictions, truth, fold : for each row that was held out
    cases : for each of those, its `row` from 1, and any `sample`, `start` or `group`
    classes, positive, probabilities : the columns of the last, and the class of the sensitivity
    group_scores, group_metric : by group, where each was left out alone
    params : the model's in each fold
    selected : with `select`, the share of the folds that chose each column, the commonest first
    n_folds, design : the number of folds, or None with a test set; the division in words
    method : a paragraph for a paper
    targets : with several, each one's own Evaluation, by name; else None
    notes, leaks : what was inferred or filled in; and those of them on what would have flattered
    """

    metric: str
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baselines: dict[str, float]
    permuted: np.ndarray
    params: list[dict[str, Any]]
    notes: list[str]
    leaks: list[str]
    held_out: Predictions
    cases: dict[str, np.ndarray]
    n_folds: int | None
    design: str
    guess: str
    method: str
    group_metric: str | None
    group_scores: dict[str, float]
    selected: dict[str, float]
    experiment: Any = None  # for a report
    targets: dict[str, "Evaluation"] | None = None
    provenance: Provenance | None = None  # for a report

    def __getstate__(self) -> dict[str, Any]:
        """Samples may be named after people."""
        cases = {k: v for k, v in self.cases.items() if k != "sample" or not is_personal(k, v)}
        return vars(self) | {"experiment": None, "cases": cases}

    @property
    def score(self) -> float:
        return self.metrics[self.metric]

    @property
    def interval(self) -> tuple[float, float]:
        return self.intervals[self.metric]

    @property
    def baseline(self) -> float | None:
        return self.baselines.get(self.metric)

    @property
    def p_value(self) -> float | None:
        return p_value(self.score, self.permuted) if len(self.permuted) else None

    @property
    def n_samples(self) -> int:
        return len(self.held_out.truth)

    @property
    def fold(self) -> np.ndarray:
        return self.held_out.fold

    @property
    def truth(self) -> np.ndarray:
        return self.held_out.labelled(self.held_out.truth)

    @property
    def predictions(self) -> np.ndarray:
        return self.held_out.labelled(self.held_out.predicted)

    @property
    def classes(self) -> np.ndarray | None:
        return None if self.held_out.classes is None else np.sort(self.held_out.classes)

    @property
    def positive(self) -> Any:
        return self.held_out.classes.tolist()[1] if "sensitivity" in self.metrics else None

    @property
    def probabilities(self) -> np.ndarray | None:
        strengths = self.held_out.strengths
        if strengths is None or not self.held_out.calibrated:
            return None
        return strengths if self.targets else strengths[:, np.argsort(self.held_out.classes)]

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return {
            "metric": self.metric,
            "score": self.score,
            "interval": list(self.interval),
            "baseline": self.baseline,
            "metrics": self.metrics,
            "intervals": {name: list(ends) for name, ends in self.intervals.items()},
            "baselines": self.baselines,
            "p_value": self.p_value,
            "n_samples": self.n_samples,
            "n_folds": self.n_folds,
            "classes": None if self.classes is None else self._names,
            "positive": None if self.positive is None else self.held_out.names[1],
            "group_metric": self.group_metric,
            "group_scores": self.group_scores,
            "params": self.params,
            "selected": self.selected,
            "method": self.method,
            "notes": self.notes,
            "leaks": self.leaks,
            "permutations": len(self.permuted),
        } | ({"targets": self._of_each()} if self.targets else {})

    def _of_each(self) -> dict[str, dict[str, Any]]:
        keys = "metric", "score", "interval", "baseline", "metrics", "intervals", "baselines"
        each = {name: own.to_dict() for name, own in (self.targets or {}).items()}
        return {name: {key: own[key] for key in keys} for name, own in each.items()}

    def to_csv(self, separator: str | None = None) -> str:
        """A line for each row: its number from 1, group, fold, truth and held-out prediction."""
        columns: list[tuple[str, Any]] = list(self.cases.items())
        if self.n_folds:
            columns.append(("fold", self.fold + 1))
        for name, own in (self.targets or {"": self}).items():
            columns += [(f"{name} {title}" if name else title, c) for title, c in own._answers()]
        headings, cells = zip(*columns, strict=True)
        return text.delimited([headings, *zip(*cells, strict=True)], separator or ",")

    def _answers(self) -> Iterator[tuple[str, Any]]:
        held_out = self.held_out
        yield "actual", held_out.spelled(held_out.truth)
        yield "prediction", held_out.spelled(held_out.predicted)
        if self.probabilities is not None:
            for name, shares in zip(self._names, self.probabilities.T, strict=True):
                yield name, map("{:.6g}".format, shares)

    def cells_of_each(self) -> list[tuple[str, ...]]:
        """A table of several targets: its headings, and a row for each."""
        each = self.targets or {}
        rows = [
            (name, *own.cells()[0][1:], *(c[1] for c in own.cells()[1:]))
            for name, own in each.items()
        ]
        first, *others = map(title_of, next(iter(each.values())).metrics)
        return [("Target", first, *HEADINGS[2:], *others), *rows]

    def cells(self) -> list[tuple[str, ...]]:
        """The rows of the table, under HEADINGS."""
        rows: list[tuple[str, ...]] = []
        for name, value in self.metrics.items():
            low, high = self.intervals[name]
            interval = "" if np.isnan(value) else f"{shown(name, low)} to {shown(name, high)}"
            baseline = shown(name, self.baselines[name]) if self.baselines else ""
            rows.append((self.held_out.title(name), shown(name, value), interval, baseline))
        return rows

    @property
    def conclusion(self) -> str:
        """The score against its baseline, in words."""
        title, score, interval, baseline = self.cells()[0]
        words = f"{title} {score} (95% interval {interval}) on rows that the model had not seen."
        if self.baseline is not None:
            doubt = "" if self.interval[0] > self.baseline else ", which this does not clearly beat"
            words += f" Always answering {self.guess} scores {baseline}{doubt}."
        if self.p_value is not None:
            words += f" p = {self.p_value:.2g} by {len(self.permuted):,} permutations."
        return words

    def __repr__(self) -> str:
        tables = [text.table([HEADINGS, *self.cells()], right=(1, 2, 3))]
        if self.targets:
            rows = self.cells_of_each()
            tables.append(text.table(rows, right=range(1, len(rows[0]))))
        if self.group_metric:
            scores = [[k, shown(self.group_metric, v)] for k, v in self.group_scores.items()]
            headings = ["Group left out", title_of(self.group_metric)]
            tables.append(text.table([headings, *scores], right=[1]))
        if self.selected:
            shares = [[name, f"{share:.0%}"] for name, share in self.selected.items()]
            if len(shares) > _MOST_COLUMNS_LISTED:
                more = len(shares) - _MOST_COLUMNS_LISTED
                shares[_MOST_COLUMNS_LISTED:] = [[f"and {more:,} more", ""]]
            tables.append(text.table([["Column", "Folds that chose it"], *shares], right=[1]))
        remarks = [self.conclusion, f"Scored by {self.design}."]
        remarks += [f"Beware: {leak}." for leak in self.leaks]
        return "\n\n".join([*tables, *map(text.wrapped, remarks)])

    @property
    def _names(self) -> list[str]:
        """`classes`, as the file spells them."""
        return self.held_out.names[np.argsort(self.held_out.classes)].tolist()


def cases_of(data: Dataset, splitter: Splitter, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that tell which row each prediction is for."""
    scored = data.take(rows)
    numbers = np.arange(len(scored)) if scored.rows is None else scored.rows
    cases = {"row": numbers + 1}
    for name, column in pd.DataFrame(scored.origins).filter(["sample", "start"]).items():
        cases[name] = column.to_numpy(object)
    groups = splitter.named_groups(scored)
    if groups is not None:
        cases["group"] = groups
    return cases
