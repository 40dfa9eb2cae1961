"""What `evaluate` found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from widemargin import text
from widemargin.comparison.outcomes import METRIC_TITLES, Outcomes, shown
from widemargin.comparison.statistics import interval_of
from widemargin.preparation.target import as_classes
from widemargin.workflow import methods
from widemargin.workflow.answers import Fold
from widemargin.workflow.intake import Intake
from widemargin.workflow.permutations import p_value
from widemargin.workflow.validation import Validation

HEADINGS = "Held out", "Score", "95% interval", "Baseline"
_LISTED = 20
_IN_JSON = (
    "metric", "score", "interval", "baseline", "metrics", "intervals", "baselines", "p_value",
    "n_samples", "n_folds", "classes", "positive", "group_metric", "group_scores", "params",
    "selected", "method", "notes", "leaks",
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` found. `print` shows it as the command does.

    Attributes
    ----------
    metric, score, interval : the score of all the held-out predictions together, and its 95% range
    baseline : the score of always guessing the commonest class, or the mean
    metrics, intervals, baselines : the same three by name, for each metric that suits the task
    p_value, permuted : with `permutations`, how often chance does as well; and its scores
    predictions, truth, fold : for each row that has a label
    classes, positive, probabilities : the columns of the last, and the class of the sensitivity
    group_scores, group_metric : by group, where each was left out alone
    params : the model's in each fold
    selected : with `select`, the share of the folds that chose each column, the commonest first
    method : a paragraph for a paper
    notes, leaks : what was inferred or filled in; and those of them that warn of a leak
    """

    metric: str
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baselines: dict[str, float]
    permuted: np.ndarray
    params: list[dict[str, Any]]
    notes: list[str]
    outcomes: Outcomes
    intake: Intake
    validation: Validation
    method: str = ""
    group_metric: str | None = None
    group_scores: dict[str, float] = field(default_factory=dict)
    selected: dict[str, float] = field(default_factory=dict)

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
    def leaks(self) -> list[str]:
        return self.intake.leaks

    @property
    def n_samples(self) -> int:
        return len(self.outcomes.truth)

    @property
    def n_folds(self) -> int | None:
        return len(self.validation.splits) or None

    @property
    def fold(self) -> np.ndarray:
        return self.outcomes.fold

    @property
    def truth(self) -> np.ndarray:
        return self.outcomes.labelled(self.outcomes.truth)

    @property
    def predictions(self) -> np.ndarray:
        return self.outcomes.labelled(self.outcomes.predicted)

    @property
    def classes(self) -> np.ndarray | None:
        return None if self.outcomes.classes is None else np.sort(self.outcomes.classes)

    @property
    def positive(self) -> Any:
        return self.outcomes.classes.tolist()[1] if "sensitivity" in self.metrics else None

    @property
    def probabilities(self) -> np.ndarray | None:
        strengths = self.outcomes.strengths
        if strengths is None or not self.outcomes.calibrated:
            return None
        return strengths[:, np.argsort(self.outcomes.classes)]

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        values = {name: getattr(self, name) for name in _IN_JSON}
        values |= {"interval": [*self.interval], "permutations": len(self.permuted)}
        values["intervals"] = {name: [*ends] for name, ends in self.intervals.items()}
        if self.classes is not None:
            values["classes"] = self.validation.spelled(self.classes).tolist()
        if self.positive is not None:
            values["positive"] = self.validation.spelled(self.outcomes.classes)[1]
        return values

    def to_csv(self, separator: str | None = None) -> str:
        """A line for each row: its number from 1, group, fold, truth and held-out prediction."""
        validation, rows = self.validation, self.validation.scored
        numbers = np.arange(len(rows)) if rows.rows is None else rows.rows
        columns: list[tuple[str, Any]] = [("row", numbers + 1)]
        columns += pd.DataFrame(rows.origins).filter(["sample", "start"]).items()
        if rows.groups is not None:
            own = as_classes(rows.groups, None)
            columns.append(
                ("group", own if validation.test else validation.options.group_names[own])
            )
        columns += [] if validation.test else [("fold", self.fold + 1)]
        for name, values in ("actual", self.truth), ("prediction", self.predictions):
            columns.append((name, values if self.classes is None else validation.spelled(values)))
        if self.probabilities is not None and self.classes is not None:
            shares = (map("{:.6g}".format, column) for column in self.probabilities.T)
            columns += zip(validation.spelled(self.classes), shares, strict=True)
        headings, cells = zip(*columns, strict=True)
        return text.delimited([headings, *zip(*cells, strict=True)], separator or ",")

    def cells(self) -> list[tuple[str, ...]]:
        """The rows of the table, under HEADINGS."""
        return [
            (
                self.validation.title(name),
                shown(name, value),
                ""
                if np.isnan(value)
                else " to ".join(shown(name, x) for x in self.intervals[name]),
                shown(name, self.baselines[name]) if self.baselines else "",
            )
            for name, value in self.metrics.items()
        ]

    @property
    def conclusion(self) -> str:
        """The score against its baseline, in words."""
        (title, score, interval, baseline), *_ = self.cells()
        words = f"{title} {score} (95% interval {interval}) on rows that the model had not seen."
        if self.baseline is not None:
            words += f" Always answering {self.validation.guess(self.outcomes)} scores {baseline}"
            words += (
                "." if self.interval[0] > self.baseline else ", which this does not clearly beat."
            )
        if self.p_value is not None:
            words += f" p = {self.p_value:.2g} by {len(self.permuted):,} permutations."
        return words

    def __repr__(self) -> str:
        parts = [text.table([HEADINGS, *self.cells()], (1, 2, 3))]
        if self.group_metric:
            scores = ([k, shown(self.group_metric, v)] for k, v in self.group_scores.items())
            title = METRIC_TITLES.get(self.group_metric, self.group_metric)
            parts.append(text.table([["Group left out", title], *scores], [1]))
        if self.selected:
            shares = [[name, f"{share:.0%}"] for name, share in self.selected.items()]
            rest = [[f"and {len(shares) - _LISTED:,} more", ""]] * (len(shares) > _LISTED)
            parts.append(
                text.table([["Column", "Folds that chose it"], *shares[:_LISTED], *rest], [1])
            )
        remarks = [self.conclusion, f"Scored by {self.validation.design}."]
        remarks += [f"Beware: {leak}." for leak in self.leaks]
        return "\n\n".join([*parts, *map(text.wrapped, remarks)])


def findings(
    intake: Intake,
    validation: Validation,
    outcomes: Outcomes,
    fits: Sequence[Fold],
    permuted: np.ndarray,
    notes: Sequence[str],
) -> Evaluation:
    """Score the outcomes of these fits."""
    return Evaluation(
        validation.metric,
        scores := validation.scores(outcomes),
        {name: interval_of(outcomes, name) for name in scores},
        validation.baselines(outcomes),
        permuted,
        [fit.summary["params"] for fit in fits],
        list(notes),
        outcomes,
        intake,
        validation,
        methods.paragraph(validation, outcomes, fits, len(permuted), notes),
        *_by_group(validation, outcomes),
        _selected(fits),
    )


def _selected(fits: Sequence[Fold]) -> dict[str, float]:
    chosen = [fit.summary["selection"]["columns"] for fit in fits if fit.summary["selection"]]
    counts = Counter(name for columns in chosen for name in columns)
    return {name: count / len(chosen) for name, count in counts.most_common()}


def _by_group(validation: Validation, outcomes: Outcomes) -> tuple[str | None, dict[str, float]]:
    """A group of one label has no AUC or R², and then every group gets a simpler metric."""
    names, metric = validation.options.group_names, validation.metric
    if names is None or outcomes.groups is None or len(validation.splits) != len(names):
        return None, {}
    if (
        metric != "inliers"
        and pd.Series(outcomes.truth).groupby(outcomes.groups).nunique().min() < 2
    ):
        metric = "mae" if outcomes.classes is None else "accuracy"
    parts = (outcomes.take(outcomes.groups == code) for code in range(len(names)))
    return metric, dict(zip(names, (part.score(metric) for part in parts), strict=True))
